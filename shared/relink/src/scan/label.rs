//! Lines such as `# CVE : CVE-2020-1234`, on which an author says what the exploit is for.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    Form, Hit,
    remark::{self, is_neutral, words},
    text::{content_start, spelled_out},
};

/// A longer line is a paragraph or minified code, whatever it starts with.
const MAX_LINE_BYTES: usize = 2000;

/// Up to three words may stand before "CVE". They decide whether the label is hedged.
static LABEL: LazyLock<Regex> = LazyLock::new(|| {
    let noun = r"ids?|identifiers?|names?|numbers?|nums?|nos?|nr|references?|refs?|entry|entries|codes?|links?|urls?|assigned|info|information|details";
    let plural = r"(?:\(s\)|'?s)?";
    Regex::new(&format!(
        r#"(?i-u)^((?:[a-z]+[ /_-]){{0,3}}?)(cve){plural}((?:[ /_-]?(?:{noun}){plural}){{0,2}})([ *_`'"\])\#.]*(?::|=>|=|\||-+>?)[ .:=>-]*|[ *_`\]\#.]{{2,}}|[ \#])"#
    ))
    .expect("a valid pattern")
});

static BARE_NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)\b([0-9]{4}) ?- ?([0-9]{4,})\b(-[0-9])?").expect("a valid pattern")
});

static ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)(?:https?://|www\.)[^ ,;)\]>]+").expect("a valid pattern"));

static NO_ID: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)^\W*(?:n ?/? ?a|none|no|not|unassigned|unknown|pending|requested|tb[acd])\b")
        .expect("a valid pattern")
});

const JOINERS: [&str; 4] = ["and", "to", "through", "aka"];

/// Whether it is a label that says there is no CVE, as in "CVE: N/A".
pub(super) fn denies(line: &str) -> bool {
    let text = &line[content_start(line)..];
    LABEL.captures(text).is_some_and(|label| {
        words(&label[1]).all(is_neutral) && NO_ID.is_match(&text[label.get_match().end()..])
    })
}

/// The ids that the line is labelled with. `content` is where its words begin.
pub(super) fn find(line: &str, content: usize) -> Vec<Hit> {
    let Some(label) = LABEL.captures(&line[content..]).filter(|_| line.len() <= MAX_LINE_BYTES)
    else {
        return Vec::new();
    };
    let (before, has_noun, separator) = (&label[1], !label[3].is_empty(), &label[4]);
    let value_start = content + label.get_match().end();
    let value = &line[value_start..];
    // `cve = "…"` is a variable, which a scanner may set to many things.
    if separator.contains('=') && !separator.contains(':') && &label[2] != "CVE" {
        return Vec::new();
    }
    let is_punctuated = separator.contains([':', '=', '|']) || separator.contains("..");
    // "CVE-2020-1234" and "CVE 2020-1234" are an id, not a label and its value.
    let mut hits = ids_in(value, has_noun || is_punctuated);
    let is_sentence = !is_punctuated && !before.is_empty();
    if is_sentence {
        return Vec::new();
    }
    let is_hedged = !words(before).all(is_neutral) || is_doubtful(value, &hits);
    for hit in &mut hits {
        hit.form = if is_hedged { Form::Hedged } else { Form::LabelledLine };
        hit.span = hit.span.start + value_start..hit.span.end + value_start;
    }
    hits
}

/// In order. A number without a prefix counts only while nothing but ids has come before it: after
/// that it may be a range of years or another scheme's.
fn ids_in(value: &str, may_be_bare: bool) -> Vec<Hit> {
    let mut hits: Vec<Hit> = spelled_out(value).collect();
    for number in
        BARE_NUMBER.captures_iter(value).filter(|number| may_be_bare && number.get(3).is_none())
    {
        let span = number.get_match().range();
        if hits.iter().any(|hit| hit.span.contains(&span.start)) {
            continue;
        }
        let previous_end =
            hits.iter().map(|hit| hit.span.end).filter(|&end| end <= span.start).max().unwrap_or(0);
        if !words(&value[previous_end..span.start]).all(|word| word.eq_ignore_ascii_case("and")) {
            break;
        }
        hits.push(Hit {
            id: format!("CVE-{}-{}", &number[1], &number[2]),
            form: Form::Mentioned,
            span,
        });
    }
    hits.sort_by_key(|hit| hit.span.start);
    hits
}

fn is_doubtful(value: &str, hits: &[Hit]) -> bool {
    // Addresses are full of words and question marks that the author did not choose.
    let mut text = value.to_owned();
    let spans = ADDRESS
        .find_iter(value)
        .map(|address| address.range())
        .chain(hits.iter().map(|hit| hit.span.clone()));
    for span in spans {
        text.replace_range(span.clone(), &" ".repeat(span.len()));
    }
    let Some(first) = hits.first() else { return false };
    // "… is caused by CVE-2019-1234": an id that a word leads into is part of a sentence.
    let follows_a_word = |hit: &Hit| {
        let lead = text[..hit.span.start].trim_end();
        let word = &lead[lead.trim_end_matches(|c: char| c.is_ascii_alphabetic()).len()..];
        word.starts_with(char::is_lowercase) && !JOINERS.contains(&word) && !is_neutral(word)
    };
    !words(&text[..first.span.start]).all(is_neutral)
        || !remark::is_safe(&text)
        || hits.iter().any(follows_a_word)
}
