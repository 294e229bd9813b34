//! One Nmap script. Only the ids in its name or in an `IDS` table are what it is for: the rest of
//! its text quotes others as examples.

use std::{io::Read, sync::LazyLock};

use advisory::{NamedIds, cve_mentions};
use regex::Regex;
use rule::platform::exploit_source;

use crate::{
    FileError, Input,
    load::exploits::Exploit,
    read::{Sink, Text},
};

/// Twenty times the largest of Nmap's own. A script is held whole, as tokens many times its size.
const MAX_DOWNLOAD_MIB: u64 = 2;

/// The opening of a long bracket, a comment, a quoted string, a word, or any other character.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r#"(?:--)?\[=*\[|--[^\r\n]*|"(?s:\\.|[^"\\])*"|'(?s:\\.|[^'\\])*'|[A-Za-z0-9_]+|\S"#;
    Regex::new(pattern).expect("a valid pattern")
});

pub(crate) fn parse(input: &Input, sink: &mut Sink<Exploit>) -> Result<(), FileError> {
    let mut bytes = Vec::new();
    if input.open(&sink.meter)?.take(MAX_DOWNLOAD_MIB << 20).read_to_end(&mut bytes)? as u64
        == MAX_DOWNLOAD_MIB << 20
    {
        return Err(FileError::WrongKind(format!(
            "it reaches the limit of {MAX_DOWNLOAD_MIB} MiB for a script"
        )));
    }
    let source = String::from_utf8_lossy(&bytes);
    let (tokens, is_closed) = tokens(&source);
    if !tokens.windows(3).any(|three| three == ["categories", "=", "{"]) {
        return Err(FileError::WrongKind("it is not an Nmap script with categories".to_owned()));
    }
    let depth = tokens.iter().map(|&token| match token {
        "function" | "if" | "do" | "repeat" | "{" | "(" => 1,
        "end" | "until" | "}" | ")" => -1,
        _ => 0,
    });
    // An action is a function, or what a call returns.
    let mut from_action = tokens.iter().skip_while(|&&token| token != "action");
    let has_action = from_action.any(|&token| token == "end" || token == ")");
    if !is_closed || depth.sum::<i64>() != 0 || !has_action {
        return Err(FileError::CutShort("its Lua does not come to an end".to_owned()));
    }

    let file = input.file_name();
    let name =
        &file[..file.to_ascii_lowercase().trim_end_matches(".gz").trim_end_matches(".nse").len()];
    let mut ids = Vec::from_iter(cve_mentions(name).map(|mention| mention.id));
    let (mut in_table, mut scheme) = (false, "");
    for (at, &token) in tokens.iter().enumerate() {
        in_table = (in_table || tokens[..=at].ends_with(&["IDS", "=", "{"])) && token != "}";
        if in_table && token.starts_with(['"', '\'']) {
            // `CVE = '2012-1823'` leaves the scheme to its key.
            let spelled = format!("{scheme}-{}", token.trim_matches(['"', '\'']));
            ids.extend(cve_mentions(&spelled).map(|mention| mention.id));
        } else if token != "=" {
            scheme = token;
        }
    }
    let exploit = Exploit {
        title: Text::new(&format!("Nmap script {name}")),
        url: Text::new(&format!("https://nmap.org/nsedoc/scripts/{name}.html")),
        needs_an_id: true,
        ..Exploit::new(exploit_source::NMAP, name, NamedIds::from_spellings(ids, sink.year))
    };
    sink.take(name, Ok(vec![exploit]))
}

/// Lua without its comments and long strings, and whether every one of those was closed.
fn tokens(source: &str) -> (Vec<&str>, bool) {
    let (mut tokens, mut at) = (Vec::new(), 0);
    while let Some(found) = TOKEN.find_at(source, at) {
        at = found.end();
        let token = found.as_str();
        let long = token.strip_prefix("--").unwrap_or(token).strip_prefix('[');
        match long.and_then(|rest| rest.strip_suffix('[')).filter(|l| l.bytes().all(|b| b == b'='))
        {
            Some(level) => match source[at..].find(&format!("]{level}]")) {
                Some(length) => at += length + level.len() + 2,
                None => return (tokens, false),
            },
            None if token == "\"" || token == "'" => return (tokens, false),
            None if token.starts_with("--") => {}
            None => tokens.push(token),
        }
    }
    (tokens, true)
}
