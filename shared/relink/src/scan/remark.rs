//! Whether the words around an id leave its author's claim whole.

use std::sync::LazyLock;

use regex::Regex;

use super::text::content_start;

static DOUBT: LazyLock<Regex> = LazyLock::new(|| {
    let words = "possibl[ey]|may ?be|might|perhaps|probabl[ey]|(?:un)?likely|presumably|apparently|seems?|think|guess|believe|\
        unsure|unconfirmed|(?:un)?related|similar|variant|variation|regression|incomplete|duplicate|dupe?|not|no|none|n/a|\
        different|instead|formerly|previous(?:ly)?|original|old(?:er)?|rejected|wrong|incorrect|or|kind of|sort of|\
        same as|based on|see|cf|inspired|(?:patch|fix) bypass|bypass (?:of|for)|fix (?:of|for)";
    Regex::new(&format!(r"(?i)\?|~~|\b(?:{words})\b|^\W*bypass\W*$")).expect("a valid pattern")
});

/// Words that may stand in a label, or between it and its ids, without weakening it.
const NEUTRAL: [&str; 19] = [
    "assigned",
    "mitre",
    "nvd",
    "nist",
    "vulnerability",
    "vuln",
    "exploit",
    "exploited",
    "official",
    "reserved",
    "cve",
    "id",
    "osvdb",
    "bid",
    "cwe",
    "edb",
    "advisory",
    "reference",
    "references",
];

/// Kinds of flaw. A remark that names one describes the exploit, and may name a product too.
const FLAWS: &str = "bof csrf corruption disclosure dos enumeration escalation execution forgery inclusion injection leak lfi \
    lpe overflow rce redirect rfi scripting sqli ssrf traversal upload xsrf xss xxe";

/// The other words that a safe remark may have.
const SAFE: &str = "a access aka and arbitrary assignment auth authenticated authentication authorization base based blind buffer \
    by bypass code command credentials critical cross cves cvss cvssv denial deserialization details directory elevation file for free \
    after hardcoded heap high identifier ids in info information integer link links local low medium moderate name null number of os path \
    pending persistent poc pointer privilege privileges read reflected remote request requested score server service severity side \
    site sql stack stored through to unauthenticated url use vulnerabilities write";

/// A line that ends in one of these runs on into the next.
const LEADING_ON: &str = "about also as at but by for from in is like of on than to was with";

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed.eq_ignore_ascii_case(word))
}

pub(super) fn has_doubt(text: &str) -> bool {
    DOUBT.is_match(text)
}

/// A remark is safe only if every word of it is known to be. Versions and other ids are not words.
pub(super) fn is_safe(remark: &str) -> bool {
    let tokens = remark.split(|c: char| c.is_whitespace() || "()[],;".contains(c));
    let all = Vec::from_iter(
        tokens.filter(|it| !it.contains(|c: char| c.is_ascii_digit())).flat_map(words),
    );
    let names_flaw = all.iter().any(|word| is_among(FLAWS, word));
    let is_known = |word: &&str| {
        is_neutral(word)
            || is_among(SAFE, word)
            || is_among(FLAWS, word)
            || names_flaw && word.starts_with(char::is_uppercase)
    };
    !has_doubt(remark) && all.iter().all(is_known)
}

/// Whether an id that stands alone under this line is the author's own.
pub(super) fn is_safe_above(line: &str) -> bool {
    let text = line[content_start(line)..]
        .trim_end_matches(|c: char| !c.is_alphanumeric() && !":,?".contains(c));
    let leads_on = text.ends_with([':', ','])
        || text.rsplit(' ').next().is_some_and(|last| is_among(LEADING_ON, last));
    match text.contains(':') {
        _ if leads_on => is_safe(text),
        // Another field of the header, such as "Patch: none".
        true => true,
        false => !has_doubt(text),
    }
}

pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty())
}

pub(super) fn is_neutral(word: &str) -> bool {
    NEUTRAL.iter().any(|neutral| word.eq_ignore_ascii_case(neutral))
}
