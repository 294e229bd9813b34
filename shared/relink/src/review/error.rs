//! Why an action was refused. Nothing has changed in any of these cases.

use super::Holder;

/// Why a reviewer's action was not taken.
#[derive(Debug, thiserror::Error)]
pub enum ReviewError {
    /// There is no such record.
    #[error("there is no exploit {0}")]
    NoSuchExploit(String),
    /// The record is not what the reviewer saw.
    #[error(
        "the exploit has changed since it was shown: look at it again, and act on its new version"
    )]
    Changed,
    /// Someone else got there first.
    #[error(
        "{by} has already decided this exploit: look at it, and give its version to overrule them"
    )]
    AlreadyDecided {
        /// The reviewer who decided it first.
        by: String,
    },
    /// Minting and dismissing are for exploits that have no advisory.
    #[error("the exploit is linked to {}: unlink that first", .0.join(", "))]
    StillLinked(Vec<String>),
    /// An id cannot be one.
    #[error("{id:?} is refused: {why}")]
    BadId {
        /// As given.
        id: String,
        /// What is wrong with its spelling.
        why: advisory::IdError,
    },
    /// The CVE Program has withdrawn these.
    #[error("nothing was attached, because the CVE Program has rejected {}", .0.join(", "))]
    Rejected(Vec<String>),
    /// There is no decision to take back.
    #[error("the exploit is not dismissed, so there is nothing to reopen")]
    NotDismissed,
    /// No bulk dismissal has this id.
    #[error("there is no bulk action {0}")]
    NoSuchBulkAction(String),
    /// No advisory has these ids, and nothing says that they are right.
    #[error("nothing was attached, because no source holds {}", .0.join(", "))]
    NotInCorpus(Vec<String>),
    /// There is no such link to remove.
    #[error("the exploit is not linked to {0}")]
    NotLinked(String),
    /// The id to mint is in use.
    #[error("{id} {held_by}; the next free sequence is {next_sequence}")]
    Taken {
        /// As given.
        id: String,
        /// The kind of record that already has that id.
        held_by: Holder,
        /// For that label and year.
        next_sequence: i64,
    },
    /// A field is blank or too long.
    #[error("the {name} must be from 1 to {longest} characters")]
    BadText {
        /// The name of the field whose text was refused.
        name: &'static str,
        /// The most characters that the field may have.
        longest: usize,
    },
    /// No id was given.
    #[error("give from 1 to {0} advisory ids")]
    IdCount(usize),
    /// The items that a filter matches are not those that were counted.
    #[error(
        "nothing was dismissed, because the queue has changed since it was counted: {0} items match now"
    )]
    QueueChanged(usize),
    /// A query or the connection failed.
    #[error("the database did not answer")]
    Database(#[from] sqlx::Error),
}

impl ReviewError {
    pub(super) fn unless_text<'a>(
        name: &'static str,
        text: &'a str,
        longest: usize,
    ) -> Result<&'a str, Self> {
        let text = text.trim();
        let fits = (1..=longest).contains(&text.chars().count()) && !text.contains('\0');
        if fits { Ok(text) } else { Err(Self::BadText { name, longest }) }
    }
}
