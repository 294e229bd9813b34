//! CycloneDX's JSON and XML, with the extension that held vulnerabilities before version 1.4.

use std::{collections::HashMap, io::BufRead};

use files::{Element, Xml};
use serde::Deserialize;
use serde_json::Value;

use crate::{
    Collector, Format, Place, ReportError,
    json::{Identified, List, Nullable, Text},
};

/// The states of an analysis in which nothing is left to patch.
const DISMISSED: [&str; 4] =
    ["not_affected", "false_positive", "resolved", "resolved_with_pedigree"];

/// Tools that leave `vulnerabilities` out when they find none.
const SCANNERS: [&str; 3] = ["grype", "osv-scanner", "dependency-track"];

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Metadata {
    tools: Value,
    component: Nullable<Component>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Component {
    #[serde(rename = "bom-ref")]
    reference: Text,
    name: Text,
    version: Text,
    components: List<Component>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Vulnerability {
    id: Text,
    references: List<Identified>,
    analysis: Nullable<Analysis>,
    affects: List<Affects>,
    recommendation: Text,
    properties: List<Property>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Analysis {
    state: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Affects {
    #[serde(rename = "ref")]
    reference: Text,
    versions: List<Version>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Version {
    status: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Property {
    name: Text,
    value: Text,
}

pub(crate) fn read(
    metadata: &Metadata,
    components: &[Component],
    vulnerabilities: Option<&[Vulnerability]>,
    found: &mut Collector,
) -> Result<Format, ReportError> {
    let tools = metadata.tools.to_string().to_lowercase();
    if vulnerabilities.is_none() && !SCANNERS.iter().any(|name| tools.contains(name)) {
        let why = "it is a bill of materials with no section of vulnerabilities: scan it first, say with Grype or Trivy";
        return Err(ReportError::Unusable(why.to_owned()));
    }
    let mut by_reference = HashMap::new();
    let mut waiting = Vec::from_iter(components.iter().chain([&*metadata.component]));
    while let Some(component) = waiting.pop() {
        by_reference.insert(component.reference.as_str(), component);
        waiting.extend(component.components.iter());
    }
    by_reference.remove("");
    let nothing_named = [Affects::default()];
    for it in vulnerabilities.unwrap_or_default() {
        for affects in if it.affects.is_empty() { &nothing_named } else { it.affects.as_slice() } {
            let is_unaffected = !affects.versions.is_empty()
                && affects.versions.iter().all(|version| *version.status == "unaffected");
            if is_unaffected || DISMISSED.contains(&it.analysis.state.to_lowercase().as_str()) {
                found.dismiss(1);
                continue;
            }
            let (name, version) = match by_reference.get(affects.reference.as_str()) {
                Some(component) => (component.name.as_str(), component.version.as_str()),
                None => (affects.reference.as_str(), ""),
            };
            let place = Place::in_package(&metadata.component.name, name, version, it.fix(name));
            found.add_aliased(&it.id, it.references.iter().map(|it| it.id.as_str()), place);
        }
    }
    Ok(Format::CycloneDx)
}

impl Vulnerability {
    /// From Grype's property, or from Trivy's "Upgrade a to version 1; Upgrade b to version 2".
    fn fix(&self, package: &str) -> &str {
        let property = self.properties.iter().find(|it| *it.name == "grype:fixed_versions");
        let mut steps =
            self.recommendation.split("; ").filter_map(|it| it.split_once(" to version "));
        let recommended = steps.find(|(name, _)| name.ends_with(package)).map(|step| step.1);
        property.map(|it| it.value.as_str()).or(recommended).unwrap_or_default()
    }
}

pub(crate) fn read_xml(
    xml: &mut Xml<impl BufRead>,
    found: &mut Collector,
) -> Result<Format, ReportError> {
    const KEPT: &[&str] = &[
        "tools",
        "tool",
        "components",
        "component",
        "name",
        "version",
        "vulnerabilities",
        "vulnerability",
        "id",
        "references",
        "reference",
        "analysis",
        "state",
        "affects",
        "target",
        "ref",
        "versions",
        "status",
        "recommendation",
        "properties",
        "property",
    ];
    let (mut metadata, mut components) = (Metadata::default(), Vec::new());
    let mut vulnerabilities = None::<Vec<_>>;
    while let Some(element) = xml.next(&["metadata", "component", "vulnerabilities"], KEPT)? {
        match element.name {
            "metadata" => {
                let tools = ["tools/tool/name", "tools/components/component/name"];
                metadata.tools = tools.into_iter().flat_map(|path| element.texts(path)).collect();
                metadata.component.0.name = text(&element, "component/name");
            }
            "component" => add_component(&element, &mut components, &mut vulnerabilities),
            _ => (vulnerabilities.get_or_insert_default())
                .extend(element.all("vulnerability").into_iter().map(vulnerability)),
        }
    }
    read(&metadata, &components, vulnerabilities.as_deref(), found)
}

fn add_component(
    element: &Element,
    components: &mut Vec<Component>,
    vulnerabilities: &mut Option<Vec<Vulnerability>>,
) {
    let reference = match element.attribute("bom-ref") {
        "" => format!("component {}", components.len()),
        reference => reference.to_owned(),
    };
    for nested in element.all("vulnerabilities/vulnerability") {
        let affects =
            vec![Affects { reference: Nullable(reference.clone()), ..Affects::default() }];
        let it = Vulnerability { affects: Nullable(affects), ..vulnerability(nested) };
        vulnerabilities.get_or_insert_default().push(it);
    }
    components.push(Component {
        reference: Nullable(reference),
        name: text(element, "name"),
        version: text(element, "version"),
        ..Component::default()
    });
    for part in element.all("components/component") {
        add_component(part, components, vulnerabilities);
    }
}

fn vulnerability(element: &Element) -> Vulnerability {
    let mut affects = list(element, "affects/target", |target| Affects {
        reference: text(target, "ref"),
        versions: list(target, "versions/version", |it| Version { status: text(it, "status") }),
    });
    if !element.attribute("ref").is_empty() {
        let reference = Nullable(element.attribute("ref").to_owned());
        affects.0.push(Affects { reference, ..Affects::default() });
    }
    Vulnerability {
        id: text(element, "id"),
        references: list(element, "references/reference", |it| Identified { id: text(it, "id") }),
        analysis: Nullable(Analysis { state: text(element, "analysis/state") }),
        affects,
        recommendation: text(element, "recommendation"),
        properties: list(element, "properties/property", |it| Property {
            name: Nullable(it.attribute("name").to_owned()),
            value: text(it, ""),
        }),
    }
}

fn text(element: &Element, path: &str) -> Text {
    Nullable(element.text(path).to_owned())
}

fn list<T>(element: &Element, path: &str, convert: impl Fn(&Element) -> T) -> List<T> {
    Nullable(element.all(path).into_iter().map(convert).collect())
}
