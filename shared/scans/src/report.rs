//! What every reader gives.

use std::{collections::HashSet, sync::Arc};

use advisory::{CveId, Year};
use serde::Serialize;

const MAX_FIELD_CHARS: usize = 300;

/// Whose report it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the names of scanners and standards")]
pub enum Format {
    Trivy,
    Grype,
    #[strum(to_string = "OSV-Scanner")]
    Osv,
    #[strum(to_string = "CycloneDX")]
    CycloneDx,
    #[strum(to_string = "SARIF")]
    Sarif,
    Nessus,
    Qualys,
    #[strum(to_string = "OpenVAS")]
    OpenVas,
    #[strum(to_string = "a list of ids")]
    List,
}

/// Where a vulnerability was found, as far as the report says.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Place {
    /// A machine's name or address.
    pub host: Option<String>,
    /// An image, a lock file or another path.
    pub target: Option<String>,
    /// A package's name.
    pub package: Option<String>,
    /// The title of a network scanner's test.
    pub test: Option<String>,
    /// The version that was found.
    pub installed_version: Option<String>,
    /// The version that the scanner says fixes it.
    pub fixed_version: Option<String>,
}

impl Place {
    /// The host, the package or else the target.
    pub fn name(&self) -> Option<&str> {
        [&self.host, &self.package, &self.target].into_iter().find_map(Option::as_deref)
    }

    /// With the versions that a test's output labels as such.
    pub(crate) fn on_host(host: &str, test: &str, output: &str) -> Self {
        Self {
            host: field(host),
            test: field(test),
            installed_version: labelled(output, &["Installed version", "Remote package installed"]),
            fixed_version: labelled(output, &["Fixed version", "Should be"]),
            ..Self::default()
        }
    }

    pub(crate) fn in_package(target: &str, package: &str, installed: &str, fixed: &str) -> Self {
        Self {
            target: field(target),
            package: field(package),
            installed_version: field(installed),
            fixed_version: field(fixed),
            ..Self::default()
        }
    }
}

/// Trimmed and capped, unless it is blank.
pub(crate) fn field(text: &str) -> Option<String> {
    Some(format!("{:.MAX_FIELD_CHARS$}", text.trim())).filter(|text| !text.is_empty())
}

/// The value of the first line such as "Fixed version : 5.2.1".
pub(crate) fn labelled(text: &str, labels: &[&str]) -> Option<String> {
    let mut pairs = text.lines().filter_map(|line| line.split_once(':'));
    let is_wanted = |name: &str| labels.iter().any(|label| name.trim().eq_ignore_ascii_case(label));
    field(pairs.find(|(name, _)| is_wanted(name))?.1)
}

/// The ids in a field that lists several.
pub(crate) fn listed_ids(list: &str) -> impl Iterator<Item = &str> {
    list.split(|c: char| c.is_whitespace() || ",;|[]\"'".contains(c)).filter(|id| !id.is_empty())
}

/// One CVE in one place.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Finding {
    /// The CVE that the scanner reported.
    pub cve: CveId,
    /// Shared by the CVEs of one result.
    pub place: Arc<Place>,
}

/// One report.
#[derive(Clone, Debug)]
pub struct Report {
    /// The scanner or standard whose layout the file has.
    pub format: Format,
    /// Distinct, and sorted by CVE and place.
    pub findings: Vec<Finding>,
    /// How many of its results name no CVE.
    pub without_cve: usize,
    /// How many it marks as not affected, fixed, suppressed or false.
    pub dismissed: usize,
}

/// Gathers a report's results.
pub(crate) struct Collector {
    pub(crate) year: Year,
    findings: HashSet<Finding>,
    without_cve: usize,
    dismissed: usize,
}

impl Collector {
    pub(crate) fn new(year: Year) -> Self {
        Self { year, findings: HashSet::new(), without_cve: 0, dismissed: 0 }
    }

    pub(crate) fn is_cve(&self, id: &str) -> bool {
        CveId::parse(id, self.year).is_ok()
    }

    /// Takes one result, with all of its ids.
    pub(crate) fn add(&mut self, ids: impl IntoIterator<Item: AsRef<str>>, place: Place) {
        let (place, mut has_cve) = (Arc::new(place), false);
        for cve in ids.into_iter().filter_map(|id| CveId::parse(id.as_ref(), self.year).ok()) {
            self.findings.insert(Finding { cve, place: Arc::clone(&place) });
            has_cve = true;
        }
        self.without_cve += usize::from(!has_cve);
    }

    /// Takes a result whose other ids count only if its own is no CVE. Beside a CVE, they are
    /// related flaws and not other names for this one.
    pub(crate) fn add_aliased<'a>(
        &mut self,
        id: &str,
        others: impl IntoIterator<Item = &'a str>,
        place: Place,
    ) {
        if self.is_cve(id) { self.add([id], place) } else { self.add(others, place) }
    }

    pub(crate) fn dismiss(&mut self, count: usize) {
        self.dismissed += count;
    }

    pub(crate) fn finish(self, format: Format) -> Report {
        let mut findings = Vec::from_iter(self.findings);
        findings.sort_unstable_by(|a, b| (&a.cve, &a.place).cmp(&(&b.cve, &b.place)));
        Report { format, findings, without_cve: self.without_cve, dismissed: self.dismissed }
    }
}
