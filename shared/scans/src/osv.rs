//! OSV-Scanner's JSON.

use serde::Deserialize;

use crate::{
    Collector, Place,
    json::{List, Nullable, Text},
};

/// A lock file, an SBOM or an image.
#[derive(Deserialize)]
pub(crate) struct Scanned {
    source: Source,
    packages: List<Checked>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Source {
    path: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Checked {
    package: Package,
    vulnerabilities: List<Vulnerability>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Package {
    name: Text,
    version: Text,
    ecosystem: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Vulnerability {
    id: Text,
    aliases: List<String>,
    /// The flaws that a distribution's advisory fixes.
    upstream: List<String>,
    withdrawn: Text,
    affected: List<Affected>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Affected {
    package: Nullable<Package>,
    ranges: List<Range>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Range {
    #[serde(rename = "type")]
    kind: Text,
    events: List<Event>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event {
    fixed: Option<String>,
}

pub(crate) fn read(results: Vec<Scanned>, found: &mut Collector) {
    for Scanned { source, packages } in results {
        for Checked { package, vulnerabilities } in packages.0 {
            // Several databases may each have an advisory for one CVE, and that is one finding.
            let mut seen = Vec::<&String>::new();
            for it in vulnerabilities.iter() {
                if !it.withdrawn.is_empty() {
                    found.dismiss(1);
                    continue;
                }
                let ids = [&*it.id].into_iter().chain(&*it.aliases).chain(&*it.upstream);
                let (old, new): (Vec<_>, Vec<_>) =
                    ids.filter(|id| found.is_cve(id)).partition(|id| seen.contains(id));
                if old.is_empty() || !new.is_empty() {
                    let fixed = fixed_versions(it, &package).join(", ");
                    let (name, version) = (&package.name, &package.version);
                    found.add(&new, Place::in_package(&source.path, name, version, &fixed));
                }
                seen.extend(new);
            }
        }
    }
}

/// Those of this package that are later than the installed one.
fn fixed_versions<'a>(vulnerability: &'a Vulnerability, package: &Package) -> Vec<&'a str> {
    let is_same = |other: &Package| {
        other.name.eq_ignore_ascii_case(&package.name)
            && other.ecosystem.starts_with(&*package.ecosystem)
    };
    let affected = vulnerability.affected.iter().filter(|it| is_same(&it.package));
    let ranges = affected.flat_map(|it| it.ranges.iter()).filter(|range| *range.kind != "GIT");
    let fixes = ranges.flat_map(|range| range.events.iter()).filter_map(|it| it.fixed.as_deref());
    let installed = advisory::version_numbers(&package.version);
    let mut fixes = Vec::from_iter(fixes.filter(|fix| advisory::version_numbers(fix) >= installed));
    advisory::sort_versions(&mut fixes);
    fixes
}
