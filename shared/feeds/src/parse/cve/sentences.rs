//! Sentences that say that this flaw is or was exploited. The list of forms is closed, and a
//! sentence that is in any doubt is not one of them.

use std::sync::LazyLock;

use advisory::{CveId, cve_mentions};
use regex::{Regex, RegexBuilder};

use crate::read::{Text, date};

/// A long sentence is quoted from this far before its claim.
const MAX_LEAD_IN: usize = 200;
const MAX_QUOTED: usize = 500;

const ABBREVIATIONS: [&str; 7] = [" Inc.", " Ltd.", " Corp.", " Co.", "e.g.", "i.e.", " vs."];

/// The words that the patterns below share.
const TERMS: [(&str, &str); 8] = [
    (
        "{flaw}",
        r"(?:(?:this|these|the) (?:security )?(?:vulnerabilit(?:y|ies)|issues?|flaws?|bugs?|weakness|cve)|{own id})",
    ),
    (
        "{is}",
        r"(?:(?:is|are|was|were|has|have|had|continue[sd]?)(?: {how})*(?: (?:been|being|to be|to have been|known|observed|seen|reported|confirmed|found)(?: {how})*)*)",
    ),
    (
        "{how}",
        r"(?:actively|already|also|currently|first|maliciously|now|originally|previously|publicly|recently|reportedly|successfully|widely|commonly|initially)",
    ),
    (
        "{real}",
        r"(?:active|actual|attempted|limited|targeted|malicious|ongoing|widespread|in-the-wild|real-world)",
    ),
    (
        "{knows}",
        r"(?:(?:is|are|was|were|became|become|made) aware|(?:has|have) (?:had|received|observed|seen|detected|confirmed|identified|learned)|observed|there (?:is|are|have been|has been) (?:\w+ )?(?:reports?|evidence|indications?))",
    ),
    ("{wild}", r"in[- ]the[- ]wild"),
    ("{own id}", r"cve-\d{4}-\d{4,}"),
    (
        "{month}",
        r"(?:January|February|March|April|May|June|July|August|September|October|November|December)",
    ),
];

/// Forms that stand at the end of a description of the flaw, whatever it says before them.
static CLOSING_FORMS: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        r"\bas (?:{how} )*(?:exploited|demonstrated)(?: \w+){0,6}? {wild}",
        // Ordinary bugs are seen in the wild too, but only attacks are given a date.
        r"\bas (?:{how} )*(?:used|discovered|seen|observed) {wild} (?:in|on|since) (?:\d{1,2} )?{month}",
        r", and (?:{how} )*exploited {wild}",
        r"\bas (?:{how} )*exploited by [^,;]*?(?:\b(?:worms?|malware|virus|botnets?|ransomware|exploit kits?|backdoor)\b|\btrojan[.:])",
        r"\bas (?:{how} )*exploited (?:in|on|since) (?:\d{1,2} )?{month}",
    ])
});

/// Forms that are a clause of their own, which nothing in that clause may deny or doubt.
static CLAUSE_FORMS: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        // "This vulnerability has been exploited in the wild."
        r"(?:\b{flaw}|\bthis|^it|\bthat it) {is} (?:exploited|abused|attacked)(?: \w+){0,6}? {wild}",
        r"(?:\b{flaw}|\bthis|^it|\bthat it) {is} (?:actively (?:being )?exploited|under (?:{real},? )+(?:exploitation|attack))",
        r"\b{flaw} (?:has|have) (?:{how} )*been exploited (?:by (?:attackers|threat actors|malicious actors)|in (?:{real} )+attacks)",
        r"\b{flaw} (?:was|were) (?:{how} )*exploited (?:by (?:threat|malicious) actors|in (?:{real} )+attacks|as a zero-day)",
        r"\band {is} exploited {wild}",
        r"\b(?:continue[sd]?|known) to be (?:{how} )*exploited {wild}",
        // "Attackers actively exploited this vulnerability in the wild."
        r"\b(?:attackers|actors) (?:(?:are|were|have|have been) )?(?:{how} )*exploit(?:ed|ing) {flaw} {wild}",
        r"\b(?:attackers|actors) (?:(?:are|were|have|have been) )?actively exploit(?:ed|ing) {flaw}",
        // "We are aware of attacks in the wild abusing this flaw."
        r"\b{knows}\b[^;]*?\b(?:exploit\w*|attacks?|abus\w+)\b[^;]*?\b{wild}",
        r"\b{knows}\b[^;]*?\b(?:{real},? )+(?:exploitation|use)\b(?: attempts)? of {flaw}",
        r"\b{knows} (?:of )?(?:{real},? )+exploitation(?:[.,]|$| (?:in|on|since|against) )",
        r"\b{knows}\b[^;]*?\b(?:attacks?|threat activity)(?: \w+){0,2}? (?:leverag|exploit|abus)\w+ (?:the exploitation of )?{flaw}",
        r"\b(?:aware of (?:a )?reports?|aware|has confirmed|have confirmed) that {flaw} (?:has|have) been (?:{how} )*exploited",
        // "An exploit for this issue exists in the wild."
        r"\bexploits? (?:for|of|built on|targeting) {flaw} (?:exists?|{is}(?: (?:discovered|detected|used))?) {wild}",
        r"\bexploitation (?:attempts |evidence )?(?:of {flaw} )?(?:was|were|has been|have been) (?:{how} )*(?:observed|detected|seen|reported|confirmed) {wild}",
        r"\b(?:(?:{real} )+exploitation|exploitation evidence) (?:of {flaw} )?(?:was|has been) (?:{how} )*(?:observed|detected|confirmed)",
        // Notes with no subject: "Actively used in the wild." With no full stop, it may be a heading.
        r"^(?:{how} )*(?:exploited|used|exploit (?:found|seen|observed|detected)) {wild}(?:[ ,].*)?\.",
        r"^actively exploited\.",
    ])
});

/// Apple's and Android's words for a confirmed attack. Their "may" is no doubt.
static SET_PHRASES: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        r"\b(?:is|was|are) aware of (?:a )?reports? that {flaw} may have been (?:actively )?exploited",
        r"\bthere are indications that {flaw} may be under limited,? targeted exploitation",
    ])
});

/// A sensor's one day, which is not a statement.
static SHADOWSERVER_DAY: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        r"\bexploitation (?:evidence )?(?:was|has been) (?:{how} )*observed by (?:the )?shadowserver",
    ])
});

/// Denials, conditions and talk of other flaws.
static DOUBT: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        r"\b(?:no|not|never|none|neither|nor|without|unaware|unknown|unclear|unconfirmed|cannot|yet to|disputes?|denie[sd]|false(?:ly)?|incorrectly|erroneously|mistakenly)\b|n['’]t\b",
        r"\b(?:if|whether|unless|when|once|until|before it|in case|in the event|can|could|might|would|should|will|may (?:be|have)|possibl[ey]|potential(?:ly)?|(?:un)?likel\w+|expect\w*|suspect\w*|risk|chances?|prevent\w*|monitor\w*)\b",
        r"\b(?:original|another|other|previous|earlier|related|similar|different|separate|underlying|upstream) (?:\w+ )?(?:vulnerabilit(?:y|ies)|issues?|flaws?|bugs?|cves?)\b",
        r"\bthat (?:vulnerability|issue|flaw|bug)\b",
    ])
});

/// What takes back a claim that has been made.
static RETRACTION: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[r"\b(?:no|not|never|false|disputed|unconfirmed|unlikely|if|only)\b|n['’]t\b"])
});

/// What undoes a closing form from anywhere before it. A description's other "not"s are the flaw's.
static DENIAL: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        r"\b(?:no (?:\w+ )?(?:evidence|reports?|indications?)|unaware|neither)\b",
        r"(?:\bnot|n['’]t|\bnever) (?:yet |been )*(?:aware|known|observed|seen|reported|confirmed)\b",
        r"\b(?:fix|patch|regression|variant|bypass) (?:for|of) cve-\d{4}-\d{4,}\)?,? ?$",
    ])
});

/// Exploits that attacked nobody.
static NOT_AN_ATTACK: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        r"\b(?:proofs?[- ]of[- ]concept|pocs?|exploit code|pwn2own|pwnium|ctf|contest|competition|penetration test\w*)\b",
    ])
});

/// Nearly every text fails this, and is looked at no further.
static ANY_CUE: LazyLock<Regex> =
    LazyLock::new(|| any_of(&[r"{wild}|exploit(?:ed|ation|ing)|aware"]));

/// Descriptions often have no space, or a stray character, after a full stop.
static SENTENCE_END: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[.!?][)\x22]?Â?\s+[A-Z]|[a-z)]\.[A-Z][a-z]* [a-z]|\n\s*\n")
        .expect("a valid pattern")
});

/// The start of the first time that a preposition leads to. "July and August 2009" is July 2009.
static WHEN: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[concat!(
        r"\b(?:in|on|since|from|as of|as early as|during)(?: (?:at least|approximately|around|about|early|late|an?|\(for example\)))* (?:mid-)?",
        r"(?:(?<iso>\d{4}-\d\d-\d\d)|(?:(?<day>\d{1,2}) )?(?<month>{month})(?: (?<day_after>\d{1,2})\b)?(?:,? (?:(?:and|or|through|to) )?{month})*,? (?<of>\d{4})|(?<year>(?:199|20\d)\d))(?:$|[^\d.]|\.(?:$|\D))",
    )])
});

fn any_of(forms: &[&str]) -> Regex {
    let pattern =
        TERMS.iter().fold(forms.join("|"), |pattern, (term, words)| pattern.replace(term, words));
    RegexBuilder::new(&pattern).case_insensitive(true).build().expect("a valid pattern")
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Claim {
    Exploited,
    ShadowserverDay,
}

#[derive(Debug)]
pub(super) struct Sentence {
    pub(super) claim: Claim,
    pub(super) words: String,
    pub(super) date: Option<i64>,
}

/// The sentences of a text that say that this CVE is or was exploited.
pub(super) fn in_text(text: &str, cve: &CveId) -> Vec<Sentence> {
    if !ANY_CUE.is_match(text) {
        return Vec::new();
    }
    let names_another = |text: &str| cve_mentions(text).any(|mention| mention.id != cve.as_str());
    let (mut found, mut follows_another) = (Vec::new(), false);
    for sentence in
        split(text).map(|sentence| Vec::from_iter(sentence.split_whitespace()).join(" "))
    {
        if let Some((claim, at)) = claim_in(&sentence, follows_another, names_another) {
            // The date of "In January 2018, attackers …" comes before the claim.
            let opens_with_time = WHEN.find(&sentence).is_some_and(|when| when.start() == 0);
            let dated = time_in(&sentence[if opens_with_time { 0 } else { at }..]);
            let start = sentence.ceil_char_boundary(at.saturating_sub(MAX_LEAD_IN));
            let words =
                format!("{}{:.MAX_QUOTED$}", if start > 0 { "…" } else { "" }, &sentence[start..]);
            found.push(Sentence { claim, words, date: dated });
        }
        follows_another =
            names_another(&sentence) || follows_another && !sentence.starts_with("This ");
    }
    found
}

fn split(text: &str) -> impl Iterator<Item = &str> {
    let ends = SENTENCE_END
        .find_iter(text)
        .map(|found| found.start() + found.as_str().find(['.', '!', '?']).map_or(0, |at| at + 1));
    let ends = ends.filter(|&end| !ABBREVIATIONS.iter().any(|short| text[..end].ends_with(short)));
    let mut start = 0;
    ends.chain([text.len()]).map(move |end| {
        text[std::mem::replace(&mut start, end)..end].trim_start_matches([')', '"', 'Â'])
    })
}

/// What a sentence claims, and where the claim starts.
fn claim_in(
    sentence: &str,
    follows_another: bool,
    names_another: impl Fn(&str) -> bool,
) -> Option<(Claim, usize)> {
    if sentence.ends_with('?') {
        return None;
    }
    if let Some(form) = CLOSING_FORMS.find(sentence) {
        // Only its own part of the sentence can speak of another flaw, or deny it.
        let own_start = sentence[..form.start()].rfind([',', '(', ';']).map_or(0, |at| at + 1);
        let lead_in = &sentence
            [if form.as_str().starts_with(',') { form.start() } else { own_start }..form.start()];
        let rest = sentence[form.start() + 1..].split([',', ';']).next().unwrap_or_default();
        let last_words = Vec::from_iter(lead_in.split(' ').rev().take(5)).join(" ");
        let is_doubtful = names_another(lead_in)
            || DOUBT.is_match(&last_words)
            || DENIAL.is_match(&sentence[..form.start()])
            || NOT_AN_ATTACK.is_match(rest);
        return (!is_doubtful).then_some((Claim::Exploited, form.start()));
    }
    let mut start = 0;
    sentence.split_inclusive([';', ':']).find_map(|whole| {
        let (at, clause) = (start, whole.trim_start());
        start += whole.len();
        let (claim, form, is_set_phrase) = (SHADOWSERVER_DAY
            .find(clause)
            .map(|form| (Claim::ShadowserverDay, form, false)))
        .or_else(|| SET_PHRASES.find(clause).map(|form| (Claim::Exploited, form, true)))
        .or_else(|| CLAUSE_FORMS.find(clause).map(|form| (Claim::Exploited, form, false)))?;
        let said = form.as_str().to_lowercase();
        // After another CVE, "it" and "the vulnerability" may be that one.
        let is_vague = (follows_another || names_another(&sentence[..at]))
            && !said.contains("this ")
            && !said.contains("cve-")
            && claim == Claim::Exploited;
        // "Exploited in the wild: no" is a label, and what follows a label is no better than the label.
        let is_labelled_false = whole.ends_with(':') && form.end() + 1 >= clause.len()
            || at > 0 && sentence[..at].ends_with(':') && DOUBT.is_match(&sentence[..at]);
        let is_doubted = DOUBT
            .is_match(&clause[..if is_set_phrase { form.start() } else { form.end() }])
            || RETRACTION.is_match(&clause[form.end()..]);
        let is_doubtful = is_vague
            || is_labelled_false
            || is_doubted
            || names_another(clause)
            || NOT_AN_ATTACK.is_match(clause);
        (!is_doubtful).then_some((claim, at + whole.len() - clause.len() + form.start()))
    })
}

fn time_in(text: &str) -> Option<i64> {
    let when = WHEN.captures(text)?;
    let part = |name| when.name(name).map(|found| found.as_str());
    let spelled = match (part("iso"), part("month").zip(part("of"))) {
        (Some(day), _) => day.to_owned(),
        (_, Some((month, year))) => {
            format!("{} {month} {year}", part("day").or(part("day_after")).unwrap_or("1"))
        }
        _ => format!("{}-01-01", part("year")?),
    };
    date::side_field(&Text::new(&spelled))
}

#[cfg(test)]
mod tests;
