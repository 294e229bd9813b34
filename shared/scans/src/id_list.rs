//! A plain list of ids. Any other text is refused, since an id in a sentence is no finding.

use std::io::BufRead;

use advisory::{AdvisoryId, CveId, plain_characters};

use crate::{Collector, Format, Place, ReportError, report::listed_ids};

/// A title and a heading, as a spreadsheet has them.
const MAX_LINES_ABOVE: usize = 3;

pub(crate) fn read(text: impl BufRead, found: &mut Collector) -> Result<Format, ReportError> {
    let (mut has_id, mut lines_above) = (false, 0);
    for (number, line) in (1..).zip(text.lines()) {
        let line = line?;
        // A comment ends at a bare carriage return too, with which a Mac's Excel ends its lines.
        let uncommented = line.split('\r').filter_map(|part| part.split('#').next());
        let line = Vec::from_iter(uncommented).join(" ");
        let line = plain_characters(&line);
        let line = line.trim().trim_start_matches(['-', '*', '•']);
        let words = Vec::from_iter(listed_ids(line).map(|word| word.trim_end_matches('.')));
        let is_id = |word: &str| AdvisoryId::parse(word, found.year).is_ok();
        // One id may be spelled with spaces.
        let words = if found.is_cve(line) { vec![line] } else { words };
        match words.iter().find(|word| !is_id(word)) {
            None => {
                has_id |= !words.is_empty();
                words.iter().for_each(|id| found.add([id], Place::default()));
            }
            Some(_) if !has_id && lines_above < MAX_LINES_ABOVE && !mentions_cve(line) => {
                lines_above += 1
            }
            Some(word) => {
                let why = CveId::parse(word, found.year).err().filter(|_| mentions_cve(word));
                let why = why.map_or("not an id".to_owned(), |why| format!("no CVE id ({why})"));
                return Err(ReportError::Unrecognised(format!(
                    "line {number} has {:?}, which is {why}",
                    format!("{word:.60}")
                )));
            }
        }
    }
    let no_id = || ReportError::Unrecognised("it is text with no id".to_owned());
    has_id.then_some(Format::List).ok_or_else(no_id)
}

fn mentions_cve(text: &str) -> bool {
    text.to_uppercase().contains("CVE-") && text.contains(|c: char| c.is_ascii_digit())
}
