//! Snort 2, Snort 3 and Suricata rules. A rule that is commented out is disabled.

use std::sync::LazyLock;

use advisory::{CveId, Year};
use regex::Regex;

use crate::{
    FileError, Input,
    load::{annotations::Annotation, rules::SnortRule},
    read::{Parsed, Sink, Text, Unreadable, date, lines},
};

/// The signature ids reserved for Emerging Threats.
const EMERGING_THREATS: std::ops::Range<u64> = 2_000_000..3_000_000;

static RULE_START: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:alert|block|drop|log|pass|react|reject[a-z]*|rewrite|sdrop)(?:\s|\(|$)")
        .expect("a valid pattern")
});

/// One `name:value;`. A semicolon inside a value is either escaped or quoted.
static OPTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"([A-Za-z0-9_.-]+)\s*(?::\s*(!?\s*"(?:[^"\\]|\\.)*"(?:[^;\\]|\\.)*|(?:[^;\\]|\\.)*))?(?:;|$)"#).expect("a valid pattern")
});

/// A rule whose closing bracket has not been read yet.
struct Unclosed {
    line: usize,
    is_disabled: bool,
    text: String,
}

pub(crate) fn parse(input: &Input, sink: &mut Sink<SnortRule>) -> Result<(), FileError> {
    let mut open: Option<Unclosed> = None;
    let mut is_last_line_ended = true;
    lines::for_each(input.open(&sink.meter)?, |line| {
        is_last_line_ended = line.is_ended;
        // Rules that were copied from a web page have no-break spaces.
        let text = String::from_utf8_lossy(line.bytes).replace('\u{a0}', " ");
        let text = text.trim();
        let (is_comment, body) = (text.starts_with('#'), text.trim_start_matches(['#', ' ', '\t']));
        if RULE_START.is_match(body) {
            let next = Unclosed { line: line.number, is_disabled: is_comment, text: String::new() };
            if let Some(broken) = open.replace(next).filter(|rule| !rule.is_disabled) {
                sink.take(
                    format_args!("line {}", broken.line),
                    Err(Unreadable::missing("closing bracket")),
                )?;
            }
        }
        match &mut open {
            Some(rule) if rule.is_disabled == is_comment => {
                rule.text.extend([body.trim_end_matches('\\'), " "])
            }
            _ if is_comment || body.is_empty() => {}
            _ => {
                return sink.take(
                    format_args!("line {}", line.number),
                    Err(Unreadable("it is not a rule".to_owned())),
                );
            }
        }
        let is_closed = |rule: &mut Unclosed| {
            rule.text.trim_end().ends_with(')')
                || rule.text.contains("sid:") && has_trailing_comment(&rule.text)
        };
        match open.take_if(is_closed) {
            // Prose in a comment can begin like a rule.
            Some(rule) if rule.is_disabled && !rule.text.contains("sid") => Ok(()),
            Some(rule) => sink.take(format_args!("line {}", rule.line), convert(&rule, sink.year)),
            None => Ok(()),
        }
    })?;
    match open {
        Some(rule) if !rule.is_disabled || !is_last_line_ended && rule.text.contains("msg:") => {
            Err(FileError::CutShort(format!(
                "it stops in the middle of the rule at line {}",
                rule.line
            )))
        }
        _ if sink.tally.records + sink.tally.unreadable == 0 && sink.meter.text_bytes() == 0 => {
            Err(FileError::WrongKind("it is empty".to_owned()))
        }
        _ => Ok(()),
    }
}

fn has_trailing_comment(text: &str) -> bool {
    text.rsplit_once(';').is_some_and(|(_, rest)| {
        rest.trim_start().strip_prefix(')').is_some_and(|rest| rest.trim_start().starts_with('#'))
    })
}

fn convert(rule: &Unclosed, year: Year) -> Parsed<SnortRule> {
    let options = rule
        .text
        .split_once('(')
        .and_then(|(_, rest)| rest.rsplit_once(')'))
        .map_or("", |(options, _)| options);
    let (mut sid, mut gid, mut revision, mut message, mut cves) =
        (None, 1, 0, Text::default(), Vec::new());
    let mut annotation = Annotation::default();
    for option in OPTION.captures_iter(options) {
        let (name, value) = (&option[1], option.get(2).map_or("", |value| value.as_str().trim()));
        let number =
            || value.parse::<u32>().map_err(|_| Unreadable::field(name, value, "not a number"));
        match name.to_ascii_lowercase().as_str() {
            "sid" => sid = Some(number()?),
            "gid" => gid = number()?,
            "rev" => revision = number()?,
            "msg" => message = unquoted(value),
            "reference" => cves.extend(cited_cve(value, year)),
            "metadata" => {
                for (key, value) in value.split(',').filter_map(|pair| pair.trim().split_once(' '))
                {
                    let day = || date::side_field(&Text::new(&value.replace('_', "-")));
                    match key.to_ascii_lowercase().as_str() {
                        "cve" => cves.extend(cve_id(value, year)),
                        "created_at" => annotation.first = day(),
                        "updated_at" => annotation.last = day(),
                        _ => {}
                    }
                }
            }
            _ => {}
        }
    }
    let sid = sid.ok_or_else(|| Unreadable::missing("sid"))?;
    Ok(vec![SnortRule {
        source: if EMERGING_THREATS.contains(&sid.into()) { "emergingthreats" } else { "snort" },
        id: if gid == 1 { sid.to_string() } else { format!("{gid}:{sid}") },
        revision,
        message,
        is_disabled: rule.is_disabled,
        annotation,
        cves: cves.into_iter().collect(),
    }])
}

fn unquoted(value: &str) -> Text {
    let inside = value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(value);
    Text::new(
        &inside.replace("\\;", ";").replace("\\\"", "\"").replace("\\:", ":").replace("\\\\", "\\"),
    )
}

fn cited_cve(reference: &str, year: Year) -> Option<CveId> {
    let (_, id) = reference
        .split_once(',')
        .filter(|(scheme, _)| scheme.trim().eq_ignore_ascii_case("cve"))?;
    cve_id(id, year)
}

/// With or without its prefix.
fn cve_id(id: &str, year: Year) -> Option<CveId> {
    CveId::parse(&format!("CVE-{}", id.trim()), year).ok()
}
