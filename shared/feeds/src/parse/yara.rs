//! YARA rules, through YARA-X's parser. A rule is about the CVEs in its name and its `meta:` section:
//! one that appears only in what the rule searches for, or in a comment, does not count.
//!
//! Nothing after the `meta:` section is read, so a rule need not compile: dialects differ there.

use std::{collections::HashMap, io::BufRead};

use advisory::{CveId, Year, cve_mentions, plain_characters};
use uuid::Uuid;
use yara_x_parser::{
    Parser,
    cst::{CSTStream, Event, SyntaxKind, SyntaxKind::*},
};

use crate::{
    FileError, Input,
    load::{annotations::Annotation, rules::YaraRule},
    read::{Meter, Sink, Text, Unreadable, date},
};

/// The parser needs the whole file in memory. The largest public collection is about 20 MiB.
const MAX_MIB: usize = 128;

#[derive(Clone, Copy)]
struct Token<'a> {
    kind: SyntaxKind,
    text: &'a str,
    line: usize,
}

pub(crate) fn parse(input: &Input, sink: &mut Sink<YaraRule>) -> Result<(), FileError> {
    let text = read(input, &sink.meter)?;
    // Rule sets share names, so a rule is known by its file too.
    let file = Uuid::new_v5(
        &Uuid::NAMESPACE_URL,
        std::path::absolute(input.to_string())?.as_os_str().as_encoded_bytes(),
    );
    let (mut rule, mut depth) = (Vec::<Token>::new(), 0);
    let (mut has_declarations, mut uses) = (false, HashMap::<String, usize>::new());
    for token in tokens(&text) {
        let token = token?;
        match (token.kind, rule.first()) {
            (RULE_KW, start) => {
                if let Some(start) = start {
                    sink.take(
                        format_args!("line {}", start.line),
                        Err(Unreadable::missing("closing brace")),
                    )?;
                }
                (rule, depth, has_declarations) = (vec![token], 0, true);
            }
            (IMPORT_KW | INCLUDE_KW | PRIVATE_KW | GLOBAL_KW, None) => has_declarations = true,
            (STRING_LIT, None) if has_declarations => {}
            (_, None) if has_declarations => {
                return Err(FileError::Malformed(format!(
                    "line {} is outside any rule",
                    token.line
                )));
            }
            (_, None) => {
                return Err(FileError::WrongKind(format!("line {} is not YARA", token.line)));
            }
            (R_BRACE, Some(start)) if depth <= 1 => {
                let parsed = convert(&rule, sink.year).map(|mut found| {
                    let count =
                        uses.entry(found.key.clone()).and_modify(|count| *count += 1).or_default();
                    found.key = format!("{} {file} {count}", found.key);
                    vec![found]
                });
                sink.take(format_args!("line {}", start.line), parsed)?;
                rule.clear();
            }
            (kind, Some(_)) => {
                depth += i32::from(kind == L_BRACE) - i32::from(kind == R_BRACE);
                rule.push(token);
            }
        }
    }
    match rule.first() {
        Some(start) => Err(FileError::CutShort(format!(
            "it stops in the middle of the rule at line {}",
            start.line
        ))),
        None if !has_declarations => Err(FileError::WrongKind("it has no YARA rule".to_owned())),
        None => Ok(()),
    }
}

fn read(input: &Input, meter: &Meter) -> Result<String, FileError> {
    let (mut reader, mut bytes) = (input.open(meter)?, Vec::new());
    while reader.read_until(b'\n', &mut bytes)? > 0 {
        meter.end_record();
        if bytes.len() > MAX_MIB << 20 {
            return Err(FileError::Malformed(format!(
                "it is past the limit of {MAX_MIB} MiB: split it"
            )));
        }
    }
    Ok(String::from_utf8_lossy(&bytes).replace("\r\n", "\n").replace('\r', "\n"))
}

/// Without spaces and comments.
fn tokens(source: &str) -> impl Iterator<Item = Result<Token<'_>, FileError>> {
    let mut events =
        CSTStream::from(Parser::new(source.as_bytes())).filter_map(|event| match event {
            Event::Token { kind, span } => Some((kind, span.range())),
            _ => None,
        });
    let (mut line, mut end) = (1, 0);
    std::iter::from_fn(move || {
        for (kind, span) in events.by_ref() {
            let (start, text) = (line, source.get(span.clone()).unwrap_or_default());
            (line, end) = (line + text.matches('\n').count(), span.end);
            match kind {
                WHITESPACE | NEWLINE | COMMENT => {}
                _ if source.as_bytes()[span.start..].starts_with(b"/*") => {
                    return Some(Err(FileError::CutShort(format!(
                        "the comment at line {start} has no end"
                    ))));
                }
                _ => return Some(Ok(Token { kind, text, line: start })),
            }
        }
        (end < source.len())
            .then(|| Err(FileError::Malformed(format!("line {line} is too intricate to parse"))))
    })
}

/// From `rule` to the last token before its closing brace. The key is only its name so far.
fn convert(tokens: &[Token], year: Year) -> Result<YaraRule, Unreadable> {
    let name = tokens
        .get(1)
        .filter(|name| name.kind == IDENT)
        .ok_or_else(|| Unreadable::missing("name"))?
        .text;
    let meta = tokens.iter().skip_while(|token| token.kind != L_BRACE).skip(1);
    let meta =
        Vec::from_iter(meta.take_while(|token| !matches!(token.kind, STRINGS_KW | CONDITION_KW)));
    let fields = meta.windows(3).filter_map(|field| match field {
        [key, equals, value] if equals.kind == EQUAL && value.kind == STRING_LIT => {
            Some((key.text, value.text.trim_matches('"')))
        }
        _ => None,
    });
    let values = |wanted: &'static [&str]| {
        fields
            .clone()
            .filter(|(key, _)| wanted.iter().any(|one| key.eq_ignore_ascii_case(one)))
            .map(|(_, value)| value)
    };
    let day = |keys| values(keys).find_map(|value| date::side_field(&Text::new(value)));
    let link = values(&["source_url", "reference", "url", "ref"])
        .find(|value| advisory::web_address(value).is_some());
    let texts = meta.iter().map(|token| token.text).chain([name]).map(plain_characters);
    let ids = texts.flat_map(|text| Vec::from_iter(cve_mentions(&text).map(|mention| mention.id)));
    Ok(YaraRule {
        key: name.to_owned(),
        cves: ids.filter_map(|id| CveId::canonical(&id, year).ok()).collect(),
        annotation: Annotation {
            title: Text::new(name),
            link: Text::new(link.unwrap_or_default()),
            first: day(&["date", "created", "creation_date"]),
            last: day(&["modified", "last_modified", "updated"]),
            ..Annotation::default()
        },
    })
}
