//! Numbers, which feeds give as JSON numbers and as strings.

use serde_json::Value;

use super::{Text, Unreadable};

const HIGHEST_CVSS_SCORE: f64 = 10.0;

/// A count, or an average of counts.
pub(crate) fn field(name: &str, value: &Value) -> Result<Option<f64>, Unreadable> {
    let text = match value {
        Value::Null => Text::default(),
        Value::String(text) => Text::new(text),
        other => Text::new(&other.to_string()),
    };
    let read = |text: &str| {
        let number = text.parse().ok().filter(|number: &f64| number.is_finite() && *number >= 0.0);
        number.ok_or_else(|| Unreadable::field(name, text, "not a count"))
    };
    text.get().map(read).transpose()
}

/// Severity is not evidence, so a score that cannot be read does not cost its record.
pub(crate) fn cvss_score(value: &Value) -> Option<f64> {
    field("", value).ok()?.filter(|&score| score <= HIGHEST_CVSS_SCORE)
}
