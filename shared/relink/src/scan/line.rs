//! The CVE ids on one line, each with its form.

use std::sync::LazyLock;

use advisory::{CveId, Year};
use regex::Regex;

use super::{
    Form, Hit, label, remark,
    text::{content_start, spelled_out},
};

/// A scan outlives the year in which it is made, so it keeps any year that could come.
const ANY_YEAR: Year = Year(2098);

/// `['CVE', '2020-1234']`, `%w[CVE 2020-1234]`, and an external module's `{'type': 'cve', 'ref': '2020-1234'}`.
static METASPLOIT_PAIR: LazyLock<Regex> = LazyLock::new(|| {
    let opening = r#"\[ *['"]cve['"] *, *['"] *|%w[\[({] *cve +|['"]type['"] *: *['"]cve['"] *, *['"]ref['"] *: *['"]"#;
    Regex::new(&format!(r#"(?i-u)(?:{opening})(?:(?:cve|can)-)?([0-9]{{4}}-[0-9]+) *['"\])}}]"#))
        .expect("a valid pattern")
});

/// `above` is the nearest earlier line that has words.
pub(super) fn find_cves(line: &str, above: &str, is_in_comment: bool, keep: &mut impl FnMut(Hit)) {
    let mut keep_if_valid = |hit: Hit| {
        if CveId::canonical(&hit.id, ANY_YEAR).is_ok() {
            keep(hit);
        }
    };
    let comment_start = if is_in_comment {
        Some(0)
    } else {
        line.find('#').into_iter().chain(line_comment(line)).min()
    };
    for pair in METASPLOIT_PAIR.captures_iter(line) {
        let span = pair.get_match().range();
        let form = if comment_start.is_some_and(|start| start <= span.start) {
            Form::CommentedOut
        } else if comment_start.is_some_and(|start| remark::has_doubt(&line[start..])) {
            Form::Hedged
        } else {
            Form::MetasploitPair
        };
        keep_if_valid(Hit { id: format!("CVE-{}", &pair[1]), form, span });
    }
    let content = content_start(line);
    for mut hit in label::find(line, content) {
        if content > content_start(above)
            && above.trim_end().ends_with(':')
            && remark::has_doubt(above)
        {
            hit.form = Form::Hedged;
        }
        keep_if_valid(hit);
    }

    // A question mark or a strike-through is a doubt, not decoration.
    let is_bare =
        |text: &str| !text.contains(|c: char| c.is_alphanumeric() || c == '?' || c == '~');
    for mut hit in spelled_out(line) {
        if hit.span.start == content
            && is_bare(&line[hit.span.end..])
            && !is_quoted_in_code(line, &hit)
        {
            hit.form = if remark::is_safe_above(above) { Form::Alone } else { Form::Hedged };
        }
        keep_if_valid(hit);
    }
}

fn line_comment(line: &str) -> Option<usize> {
    line.trim_start().starts_with("//").then_some(0)
}

/// `"CVE-2020-1234",` is an item of some list, and `cve_2020_1234()` a call.
fn is_quoted_in_code(line: &str, hit: &Hit) -> bool {
    let after = line[hit.span.end..].trim_start_matches(['"', '\'']);
    after.starts_with([',', '(']) || line[hit.span.clone()].contains('_')
}
