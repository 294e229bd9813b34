//! Other databases' ids on one line.

use std::sync::LazyLock;

use regex::Regex;

use super::{Form, Hit, text::content_start};

/// What can stand between a scheme's name and its number: a label's punctuation, or the middle of
/// a Metasploit pair.
const BETWEEN: &str = r#"(?:[ _-]?id)?(?:['"] *, *['"]|[ :#=*.\[-]{1,20})"#;

/// Each scheme's prefix, and a pattern whose only group is the rest of the id.
static SCHEMES: LazyLock<Vec<(&str, Regex)>> = LazyLock::new(|| {
    [
        ("BID-", format!(r"(?:securityfocus\.com/bid/|\bbid{BETWEEN}|\bbugtraq[ _-]?id{BETWEEN})([0-9]{{2,7}})\b")),
        ("OSVDB-", format!(r"(?:osvdb\.org/(?:show/osvdb/|displayvuln\.php\?osvdb_id=)?|\bosvdb{BETWEEN})([0-9]{{2,7}})\b")),
        (
            "EDB-",
            format!(
                r"(?:(?:exploit-db|milw0rm)\.com/(?:exploits/|download/|raw/|sploits/|id\.php\?id=)|bin-sploits/(?:[a-z/-]{{0,30}}/)?|\bedb{BETWEEN})([0-9]{{1,7}})\b"
            ),
        ),
        ("MS", r"\bms([0-9]{2}-[0-9]{3})\b".to_owned()),
        ("GHSA-", r#"\bghsa(?:-|['"] *, *['"])([0-9a-z]{4}-[0-9a-z]{4}-[0-9a-z]{4})\b"#.to_owned()),
        ("ZDI-CAN-", r"\bzdi-can-([0-9]{1,6})\b".to_owned()),
        ("ZDI-", r#"\bzdi(?:-|['"] *, *['"])([0-9]{2}-[0-9]{3,5})\b"#.to_owned()),
        ("VU#", r#"(?:\bvu ?[\#-] ?|kb\.cert\.org/vuls/id/|us-cert-vu['"] *, *['"])([0-9]{5,7})\b"#.to_owned()),
        (
            "PACKETSTORM-",
            r#"(?:packetstorm(?:security)?\.(?:com|org|net|news)/files/(?:id/|download/)?|packetstorm['"] *, *['"])([0-9]{2,7})\b"#.to_owned(),
        ),
    ]
    .map(|(prefix, pattern)| (prefix, Regex::new(&format!("(?i-u){pattern}")).expect("a valid pattern")))
    .into()
});

/// The whole of a line's content, so that "EDB-ID: 123 is similar" declares nothing.
static EXPLOIT_DB_LINE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)^edb[ _-]?id[ *.\]]*:[ *\[#]*[0-9]+[^\w?]*$").expect("a valid pattern")
});

pub(super) fn find(line: &str, keep: &mut impl FnMut(Hit)) {
    let form = if EXPLOIT_DB_LINE.is_match(&line[content_start(line)..]) {
        Form::ExploitDbLine
    } else {
        Form::Cited
    };
    for (prefix, pattern) in SCHEMES.iter() {
        for found in pattern.captures_iter(line) {
            keep(Hit {
                id: format!("{prefix}{}", found[1].to_ascii_lowercase()),
                form,
                span: found.get_match().range(),
            });
        }
    }
}
