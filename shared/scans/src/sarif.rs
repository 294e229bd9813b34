//! SARIF 2.1. A result's CVE is its rule's id.

use std::{collections::HashMap, sync::LazyLock};

use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use crate::{
    Collector, Format, Place, ReportError,
    json::{Identified, List, Nullable, Text},
    report::{field, labelled},
};

/// As in "CVE-2020-11022-jquery" and "BDSA-2020-1001 (CVE-2020-11022)". Some tools use a sentence
/// as an id, and a CVE elsewhere in it is only a mention.
static RULE_CVE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)^(?:[a-z0-9_:-]+ ?[(/])?(CVE-[0-9]{4}-[0-9]{4,})").expect("a valid pattern")
});

#[derive(Deserialize)]
pub(crate) struct Run {
    tool: Tool,
    /// Absent where the tool did not run.
    results: Option<Vec<Outcome>>,
    #[serde(default)]
    invocations: List<Invocation>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tool {
    driver: Driver,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Driver {
    rules: List<Rule>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Rule {
    id: Text,
    /// Where OSV-Scanner puts the aliases.
    deprecated_ids: List<String>,
    help: Nullable<Message>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Invocation {
    execution_successful: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Outcome {
    rule_id: Text,
    rule_index: Option<i64>,
    rule: Nullable<Identified>,
    kind: Text,
    baseline_state: Text,
    suppressions: List<Suppression>,
    message: Message,
    locations: List<Location>,
    properties: Nullable<Properties>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Suppression {
    status: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    text: Text,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Location {
    physical_location: PhysicalLocation,
    logical_locations: List<LogicalLocation>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PhysicalLocation {
    artifact_location: ArtifactLocation,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ArtifactLocation {
    uri: Text,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct LogicalLocation {
    fully_qualified_name: Text,
}

/// Each tool puts what it likes here. These are Black Duck's.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Properties {
    component: Value,
    component_version: Value,
}

pub(crate) fn read(runs: Vec<Run>, found: &mut Collector) -> Result<Format, ReportError> {
    let unfinished = || ReportError::Unusable("it says that its scanner did not finish".to_owned());
    for Run { tool, results, invocations } in runs {
        if invocations.iter().any(|it| it.execution_successful == Some(false)) {
            return Err(unfinished());
        }
        let rules = &tool.driver.rules;
        let by_id = HashMap::<_, _>::from_iter(rules.iter().map(|rule| (rule.id.as_str(), rule)));
        let blank = Rule::default();
        for it in results.ok_or_else(unfinished)? {
            if it.is_dismissed() {
                found.dismiss(1);
                continue;
            }
            let indexed = it.rule_index.and_then(|index| rules.get(usize::try_from(index).ok()?));
            let ids = [&it.rule_id, &it.rule.id, &indexed.unwrap_or(&blank).id];
            let id = ids.into_iter().find(|id| !id.is_empty()).map_or("", |id| id.as_str());
            let rule = by_id.get(id).copied().unwrap_or(&blank);
            let cve = RULE_CVE.captures(id).map_or("", |parts| parts.extract::<1>().1[0]);
            found.add_aliased(cve, rule.deprecated_ids.iter().map(String::as_str), it.place(rule));
        }
    }
    Ok(Format::Sarif)
}

impl Outcome {
    fn is_dismissed(&self) -> bool {
        let is_accepted = |it: &Suppression| matches!(it.status.as_str(), "" | "accepted");
        matches!(self.kind.as_str(), "pass" | "notApplicable")
            || *self.baseline_state == "absent"
            || !self.suppressions.is_empty() && self.suppressions.iter().all(is_accepted)
    }

    /// Trivy labels the package in the message. Grype has a rule for each package, and labels it there.
    fn place(&self, rule: &Rule) -> Place {
        let is_own_rule = labelled(&rule.help.text, &["Version"]).is_some();
        let labels = if is_own_rule { &rule.help.text } else { &self.message.text };
        let property = |value: &Value| field(value.as_str()?);
        let location = self.locations.first();
        let logical = || field(&location?.logical_locations.first()?.fully_qualified_name);
        Place {
            target: location.and_then(|it| field(&it.physical_location.artifact_location.uri)),
            package: labelled(labels, &["Package"])
                .or_else(|| property(&self.properties.component))
                .or_else(logical),
            installed_version: labelled(labels, &["Installed Version", "Version"])
                .or_else(|| property(&self.properties.component_version)),
            fixed_version: labelled(labels, &["Fixed Version", "Fix Version"]),
            ..Place::default()
        }
    }
}
