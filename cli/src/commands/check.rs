//! `kevctl check`.

use std::{
    collections::{BTreeSet, HashMap},
    path::PathBuf,
    sync::LazyLock,
};

use anyhow::bail;
use chrono::{NaiveDate, Utc};
use clap::Args;
use entry::FixStatus;
use kev::{
    exploited::{self, Exploitation},
    freshness::{self, Gap},
};
use rule::counted;
use scans::{Format, Place, Report};
use serde::Serialize;

use super::reports;
use crate::{
    exit::Exit,
    output::{Output, Page, or_blank, shortened},
    session::Session,
};

static UNLISTED: LazyLock<Exploitation> = LazyLock::new(Exploitation::default);

#[derive(Args)]
pub(crate) struct Check {
    /// Reports from Trivy, Grype, OSV-Scanner, Nessus, Qualys or OpenVAS, in CycloneDX or SARIF, or
    /// lists of ids. Without any, standard input
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Print every CVE that was read, exploited or not
    #[arg(long)]
    all: bool,
    /// Exit with 4 if any finding is exploited
    #[arg(long)]
    fail: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Checked<'a> {
    /// Most urgent first.
    findings: Vec<Finding<'a>>,
    exploited_cves: usize,
    cves_read: usize,
    only_vulncheck: BTreeSet<&'a str>,
    reports: Vec<Counts<'a>>,
    /// Why the answer may be out of date.
    warnings: Vec<String>,
    attributions: &'a [&'static str],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Finding<'a> {
    cve_id: &'a str,
    #[serde(flatten)]
    place: &'a Place,
    #[serde(flatten)]
    known: &'a Exploitation,
    report: &'a str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Counts<'a> {
    name: &'a str,
    format: Format,
    findings: usize,
    without_cve: usize,
    dismissed: usize,
}

impl Check {
    pub(super) async fn run(self, output: &Output) -> anyhow::Result<Exit> {
        let (reports, session) =
            tokio::try_join!(reports::read(self.files), Session::open(output))?;
        let now = Utc::now();
        let gaps = freshness::gaps(session.pool(), now).await?;
        if [Gap::NoRun, Gap::NoList("CISA")].iter().all(|gap| gaps.contains(gap)) {
            bail!("there is no catalogue to check against: run `kevctl update` first");
        }
        let findings = reports.iter().flat_map(|(_, report)| &report.findings);
        let cves = BTreeSet::from_iter(findings.map(|finding| finding.cve.as_str()));
        let ids = cves.iter().map(|&cve| cve.to_owned()).collect();
        let known = exploited::look_up(session.pool(), ids, now).await?;

        let of = |cve: &str| known.by_cve.get(cve).unwrap_or(&UNLISTED);
        let is_only_vulncheck = |cve: &&str| !of(cve).exploited && !of(cve).listed_by.is_empty();
        let checked = Checked {
            findings: by_urgency(&reports, &known.by_cve, self.all, now.date_naive()),
            exploited_cves: cves.iter().filter(|cve| of(cve).exploited).count(),
            cves_read: cves.len(),
            only_vulncheck: cves.iter().copied().filter(is_only_vulncheck).collect(),
            reports: Vec::from_iter(reports.iter().map(|(name, report)| Counts {
                name,
                format: report.format,
                findings: report.findings.len(),
                without_cve: report.without_cve,
                dismissed: report.dismissed,
            })),
            warnings: gaps.iter().map(Gap::to_string).collect(),
            attributions: &known.attributions,
        };
        output.result(&checked, |page| checked.write(page))?;
        for warning in checked.warnings.iter().filter(|_| output.is_json()) {
            output.note(format_args!("warning: {warning}"));
        }
        Ok(match self.fail && checked.exploited_cves > 0 {
            true => Exit::Exploited,
            false => Exit::amber_if(!gaps.is_empty()),
        })
    }
}

fn by_urgency<'a>(
    reports: &'a [(String, Report)],
    known: &'a HashMap<String, Exploitation>,
    wants_all: bool,
    today: NaiveDate,
) -> Vec<Finding<'a>> {
    let findings = reports.iter().flat_map(|(name, report)| {
        report.findings.iter().map(move |finding| Finding {
            cve_id: finding.cve.as_str(),
            place: &finding.place,
            known: known.get(finding.cve.as_str()).unwrap_or(&UNLISTED),
            report: name,
        })
    });
    let mut findings = Vec::from_iter(findings.filter(|it| wants_all || it.known.exploited));
    findings.sort_by(|a, b| a.known.compare(b.known, today).then_with(|| a.cve_id.cmp(b.cve_id)));
    findings
}

impl Checked<'_> {
    fn write(&self, page: &mut Page) {
        page.table(
            ["CVE", "Where", "Installed", "Fixed in", "Listed by", "Last seen", "EPSS", "Name"],
            self.findings.iter().map(Finding::row),
        );
        for Counts { name, format, findings, without_cve, dismissed } in &self.reports {
            let mut parts = vec![counted(*findings as i64, "finding", "findings") + " with a CVE"];
            parts.extend(
                (*without_cve > 0).then(|| format!("{without_cve} with no CVE and so not checked")),
            );
            parts.extend((*dismissed > 0).then(|| {
                format!("{dismissed} that it marks as fixed, suppressed or not affected")
            }));
            page.line(format_args!("{name} ({format}): {}.", parts.join(", ")));
        }
        let read = counted(self.cves_read as i64, "CVE", "CVEs");
        page.line(match self.exploited_cves {
            0 if self.warnings.is_empty() => format!("Of {read}, none is known to be exploited."),
            0 => format!("Of {read}, none is on the stored lists, but those cannot be relied on."),
            1 => format!("Of {read}, 1 is exploited."),
            count => format!("Of {read}, {count} are exploited."),
        });
        if !self.only_vulncheck.is_empty() {
            let cves = Vec::from_iter(self.only_vulncheck.iter().copied()).join(", ");
            page.line(format_args!("Only VulnCheck lists these, so they are not counted: {cves}."));
        }
        self.warnings.iter().for_each(|warning| page.line(format_args!("warning: {warning}")));
        self.attributions.iter().for_each(|credit| page.line(credit));
    }
}

impl Finding<'_> {
    fn row(&self) -> [String; 8] {
        let Self { place, known, .. } = self;
        // A package's own versions may not be the vendor's, so the source is marked.
        let fix = known.fix.as_ref().filter(|fix| fix.status == FixStatus::Fixed);
        let vendor_s = fix.map(|fix| match fix.versions.as_slice() {
            few @ ([_] | [_, _] | [_, _, _]) => format!("{} (vendor)", few.join(", ")),
            many => format!("{} versions: see kev explain", many.len()),
        });
        let cell = |text: Option<&str>, longest| shortened(text.unwrap_or_default(), longest);
        let host_and_package = place.host.as_ref().zip(place.package.as_ref());
        let both = host_and_package.map(|(host, package)| format!("{host} {package}"));
        [
            self.cve_id.to_owned(),
            cell(both.as_deref().or(place.name()), 60),
            cell(place.installed_version.as_deref(), 40),
            cell(place.fixed_version.as_deref().or(vendor_s.as_deref()), 50),
            known.listed_by.join(" "),
            or_blank(known.last_seen),
            or_blank(known.epss.epss),
            cell(known.vulnerability_name.as_deref(), 70),
        ]
    }
}
