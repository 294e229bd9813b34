//! One line for an error and its causes.

use std::error::Error;

/// Joins an error's causes, leaving out any that the text already quotes.
pub fn describe(error: &(dyn Error + 'static)) -> String {
    let mut text = String::new();
    for cause in std::iter::successors(Some(error), |&cause| cause.source()) {
        // sqlx appends the line of Postgres's own source code, which reads like a line of input.
        let said = match cause.downcast_ref::<sqlx::Error>() {
            Some(sqlx::Error::Database(refusal)) => return joined(text, refusal.message()),
            _ => cause.to_string(),
        };
        text = joined(text, &said);
    }
    text
}

fn joined(text: String, cause: &str) -> String {
    if text.is_empty() {
        cause.to_owned()
    } else if text.contains(cause) {
        text
    } else {
        format!("{text}: {cause}")
    }
}

/// The end of what a program said, on one line.
pub(crate) fn last_lines(text: &str) -> String {
    let lines: Vec<&str> = text.lines().collect();
    lines[lines.len().saturating_sub(3)..].join(" ")
}
