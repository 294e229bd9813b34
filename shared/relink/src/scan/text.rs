//! What the readers of a line share.

use std::sync::LazyLock;

use advisory::cve_mentions;
use regex::Regex;

use super::{Form, Hit};

/// Look-up addresses that give the number without its prefix.
static LOOKUP_URL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?i-u)(?:cvename\.cgi\?name=|vuln/detail\?vulnid=|cvedetails\.com/cve/)([0-9]{4}-[0-9]+)",
    )
    .expect("a valid pattern")
});

/// Comment marks and list markers made of letters or digits.
static WORDY_MARKER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)^(?:rem |dnl |[0-9]{1,2}[.)] |[a-z]\] ?|(?:br|li|p|b)>)")
        .expect("a valid pattern")
});

/// Every id that is marked as a CVE by its own spelling or by the address that it is in.
pub(super) fn spelled_out(text: &str) -> impl Iterator<Item = Hit> {
    let looked_up = LOOKUP_URL
        .captures_iter(text)
        .map(|url| (format!("CVE-{}", &url[1]), url.get_match().range()));
    let mentioned = cve_mentions(text).map(|mention| (mention.id, mention.span));
    mentioned.chain(looked_up).map(|(id, span)| Hit { id, form: Form::Mentioned, span })
}

/// Where the line's own words begin, after comment marks, bullets and box drawing.
pub(super) fn content_start(line: &str) -> usize {
    let skip_marks =
        |from: usize| line[from..].find(char::is_alphanumeric).map_or(line.len(), |at| from + at);
    let start = skip_marks(0);
    WORDY_MARKER.find(&line[start..]).map_or(start, |marker| skip_marks(start + marker.end()))
}
