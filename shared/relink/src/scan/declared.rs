//! What a body declares, as against what it only mentions.

use advisory::{CveId, Year};

use super::{Form, FoundId, Scan};

/// A body that declares more is an advisory for a batch of bugs, and may exploit only one.
pub const MAX_DECLARED: usize = 10;

/// What may be linked without a reviewer.
#[derive(Debug, PartialEq, Eq)]
pub enum Declared<'a> {
    /// These CVEs.
    Cves(Vec<&'a FoundId>),
    /// Whatever this Exploit-DB entry names, if that is one advisory and the body has no other.
    ExploitDbEntry(&'a FoundId),
    /// More than [`MAX_DECLARED`] CVEs, so none.
    TooMany,
    /// Nothing.
    Nothing,
}

impl FoundId {
    /// Whether it is a CVE id, plausible or not.
    pub fn is_cve(&self) -> bool {
        !matches!(self.form, Form::ExploitDbLine | Form::Cited)
    }

    /// The entry's number, if it is an Exploit-DB id.
    pub fn exploit_db_number(&self) -> Option<&str> {
        self.id.strip_prefix("EDB-")
    }
}

impl Scan {
    /// Everything found but CVE ids that cannot exist.
    pub fn identifiers(&self, now: Year) -> impl Iterator<Item = &FoundId> {
        self.found
            .iter()
            .filter(move |found| !found.is_cve() || CveId::canonical(&found.id, now).is_ok())
    }

    /// Applies the policy: labelled lines and Metasploit pairs; failing both, the only CVE, alone on
    /// a line; failing that, the only `EDB-ID:` line.
    pub fn declared(&self, now: Year) -> Declared<'_> {
        let with = |wanted: fn(&FoundId) -> bool| {
            Vec::from_iter(self.identifiers(now).filter(|found| wanted(found)))
        };
        let stated = with(|found| matches!(found.form, Form::LabelledLine | Form::MetasploitPair));
        let (cves, entries) =
            (with(FoundId::is_cve), with(|found| found.form == Form::ExploitDbLine));
        match (stated.len(), cves.as_slice(), entries.as_slice()) {
            (1..=MAX_DECLARED, ..) => Declared::Cves(stated),
            (1.., ..) => Declared::TooMany,
            (_, [only], _) if only.form == Form::Alone => Declared::Cves(cves),
            (_, [] | [_], [entry]) => Declared::ExploitDbEntry(entry),
            _ => Declared::Nothing,
        }
    }
}
