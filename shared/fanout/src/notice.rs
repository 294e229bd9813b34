//! What operators are told. All of it is plain text: the notifier escapes it for its channel.

use serde::{Deserialize, Serialize};

use crate::RunId;

/// What happened, by the name that subscribers filter on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
pub enum NoticeEvent {
    /// A run was planned.
    #[strum(to_string = "task.started")]
    Started,
    /// A run ended, other than by its deadline.
    #[strum(to_string = "task.completed")]
    Completed,
    /// The deadline closed a run.
    #[strum(to_string = "task.overtime")]
    Overtime,
    /// Planning or finalising failed, or a shard failed its last try.
    #[strum(to_string = "task.errored")]
    Errored,
}

/// How much attention a notice needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Tone {
    /// None.
    Green,
    /// There are warnings.
    Amber,
    /// Something failed.
    Red,
}

/// One announcement.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Notice {
    /// The step in the run's life that subscribers can filter on.
    pub event: NoticeEvent,
    /// How much it matters.
    pub tone: Tone,
    /// The job's name.
    pub job: String,
    /// Absent when planning failed.
    pub run: Option<RunId>,
    /// A few words.
    pub title: String,
    /// The rest, most important first.
    pub lines: Vec<String>,
}

/// Slack and Teams share no escape syntax, so whatever could mention, link or format is replaced by
/// a look-alike, and addresses are defanged.
pub fn inert_in_chat(text: &str) -> String {
    let mut safe = String::new();
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '<' | '>' | '@' | '&' | '[' | ']' | '*' | '`' | '~' | '#' => {
                const TO_FULL_WIDTH: u32 = 0xFEE0;
                safe.extend(char::from_u32(u32::from(character) + TO_FULL_WIDTH));
            }
            ':' if characters
                .peek()
                .is_some_and(|next| !next.is_whitespace() && !next.is_ascii_digit()) =>
            {
                safe.push('：')
            }
            '.' if characters.peek().is_some_and(|next| next.is_alphabetic()) => {
                safe.push_str("(.)")
            }
            control if control.is_control() => safe.push(' '),
            plain => safe.push(plain),
        }
    }
    safe
}
