//! Grype's JSON.

use serde::Deserialize;
use serde_json::Value;

use crate::{
    Collector, Place,
    json::{Identified, List, Nullable, Text},
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Match {
    vulnerability: Vulnerability,
    #[serde(default)]
    related_vulnerabilities: List<Identified>,
    artifact: Artifact,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Vulnerability {
    id: Text,
    fix: Nullable<Fix>,
    /// Early versions' name for the fix.
    fixed_in_version: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fix {
    versions: List<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Artifact {
    name: Text,
    version: Text,
}

/// What was scanned: its `target` is a path, or an object for an image.
#[derive(Default, Deserialize)]
pub(crate) struct Source(Value);

pub(crate) fn read(Source(source): &Source, matches: Vec<Match>, found: &mut Collector) {
    let target = &source["target"];
    let target = target.as_str().or(target["userInput"].as_str()).unwrap_or_default();
    for Match { vulnerability, related_vulnerabilities: related, artifact } in matches {
        let fixed = vulnerability.fix.versions.join(", ") + &vulnerability.fixed_in_version;
        let place = Place::in_package(target, &artifact.name, &artifact.version, &fixed);
        found.add_aliased(&vulnerability.id, related.iter().map(|it| it.id.as_str()), place);
    }
}
