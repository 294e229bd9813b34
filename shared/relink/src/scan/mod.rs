//! Reading an exploit's body for identifiers, in time linear in its size.

mod cited;
mod declared;
mod label;
mod line;
mod remark;
mod text;

use std::{collections::BTreeMap, ops::Range, sync::LazyLock};

pub use declared::{Declared, MAX_DECLARED};
use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

/// Raise this with any change to what is found, so that stored scans are made again.
pub const SCANNER_VERSION: i32 = 2;

/// Of each form. A body with more is a list of other people's bugs.
const MAX_KEPT: usize = 40;
const EXCERPT_MARGIN: usize = 100;

/// Lines without any of these are not looked at.
static WORTH_READING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)cve|can(?:-|\xE2)|bid|bugtraq|osvdb|edb|exploit-?db|milw0rm|ms[0-9]{2}|ghsa|zdi|vu\b|cert\.org|packetstorm")
        .expect("a valid pattern")
});

/// How a body gives an id, strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    /// A CVE on an unhedged line labelled as such.
    LabelledLine,
    /// A CVE in a Metasploit reference that is not commented out.
    MetasploitPair,
    /// A CVE with nothing else on its line.
    Alone,
    /// An Exploit-DB id on an `EDB-ID:` line.
    ExploitDbLine,
    /// A CVE that would be declared, but for the words around it.
    Hedged,
    /// A CVE in a Metasploit reference that is commented out.
    CommentedOut,
    /// A CVE in prose, code or a URL.
    Mentioned,
    /// Another database's id.
    Cited,
}

/// An id in a body.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FoundId {
    /// Canonically spelled. A CVE's year is judged later, since what is plausible moves with time.
    pub id: String,
    /// The strongest form that it has anywhere in the body.
    pub form: Form,
    /// Where it first has that form, from 1.
    pub line_number: usize,
    /// That line, or the part of it around the id.
    pub line: String,
}

/// Every id in a body, strongest form first and then in order of appearance.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scan {
    /// Each id once.
    pub found: Vec<FoundId>,
}

/// An id within one line.
struct Hit {
    id: String,
    form: Form,
    span: Range<usize>,
}

/// Scans a body. Bytes that are not UTF-8 are passed over.
pub fn scan(body: &[u8]) -> Scan {
    let mut by_form: BTreeMap<Form, Vec<FoundId>> = BTreeMap::new();
    let (mut is_in_ruby_comment, mut denies_having_one, mut worded) = (false, false, &[][..]);
    let lines = body
        .split(|&byte| byte == b'\n')
        .flat_map(|line| line.trim_ascii_end().split(|&byte| byte == b'\r'));
    for (index, bytes) in lines.enumerate() {
        is_in_ruby_comment =
            bytes.starts_with(b"=begin") || is_in_ruby_comment && !bytes.starts_with(b"=end");
        let above = &worded[worded.len().saturating_sub(2 * EXCERPT_MARGIN)..];
        if bytes.iter().any(u8::is_ascii_alphabetic) {
            worded = bytes;
        }
        if bytes.len() < 5 || !WORTH_READING.is_match(bytes) {
            continue;
        }
        let text = advisory::plain_characters(&String::from_utf8_lossy(bytes));
        let mut keep = |Hit { id, form, span }| {
            let kept = by_form.entry(form).or_default();
            if kept.len() < MAX_KEPT && kept.iter().all(|found| found.id != id) {
                kept.push(FoundId { id, form, line_number: index + 1, line: excerpt(&text, span) });
            }
        };
        denies_having_one |= label::denies(&text);
        line::find_cves(&text, &String::from_utf8_lossy(above), is_in_ruby_comment, &mut keep);
        cited::find(&text, &mut keep);
    }
    let mut found: Vec<FoundId> = Vec::new();
    for mut one in by_form.into_values().flatten() {
        if denies_having_one && one.form == Form::Alone {
            one.form = Form::Hedged;
        }
        if found.iter().all(|stronger| stronger.id != one.id) {
            found.push(one);
        }
    }
    Scan { found }
}

fn excerpt(line: &str, id: Range<usize>) -> String {
    let start = line.floor_char_boundary(id.start.saturating_sub(EXCERPT_MARGIN));
    let end = line.ceil_char_boundary(id.end.min(id.start + EXCERPT_MARGIN) + EXCERPT_MARGIN);
    line[start..end].replace(char::is_control, "\u{FFFD}").trim().to_owned()
}

#[cfg(test)]
mod tests;
