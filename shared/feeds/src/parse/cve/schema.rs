//! The parts of CVE JSON 5 that are read.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use crate::read::{List, Text};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Document {
    pub(super) cve_metadata: Metadata,
    #[serde(default)]
    pub(super) data_version: Text,
    #[serde(default)]
    pub(super) containers: Containers,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Metadata {
    pub(super) cve_id: Text,
    pub(super) state: Text,
    pub(super) assigner_short_name: Text,
    pub(super) date_published: Text,
    pub(super) date_updated: Text,
    pub(super) date_reserved: Text,
    pub(super) date_rejected: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Containers {
    pub(super) cna: Container,
    pub(super) adp: List<Container>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Container {
    pub(super) provider_metadata: Provider,
    pub(super) title: Text,
    pub(super) descriptions: List<Description>,
    pub(super) exploits: List<Description>,
    pub(super) solutions: List<Description>,
    pub(super) tags: List<Text>,
    pub(super) problem_types: List<ProblemType>,
    pub(super) metrics: List<BTreeMap<String, Value>>,
    pub(super) affected: List<Product>,
    pub(super) references: List<Reference>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Provider {
    pub(super) short_name: Text,
    pub(super) date_updated: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct ProblemType {
    pub(super) descriptions: List<Description>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Description {
    pub(super) lang: Text,
    #[serde(alias = "description")]
    pub(super) value: Text,
    pub(super) cwe_id: Text,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Product {
    pub(super) vendor: Text,
    pub(super) product: Text,
    pub(super) package_name: Text,
    pub(super) default_status: Text,
    pub(super) versions: List<Range>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Range {
    #[serde(alias = "at")]
    pub(super) version: Text,
    pub(super) status: Text,
    pub(super) less_than: Text,
    pub(super) less_than_or_equal: Text,
    /// Points within the range where the status changes.
    pub(super) changes: List<Range>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Reference {
    pub(super) url: Text,
    pub(super) name: Text,
    pub(super) tags: List<Text>,
}

impl Container {
    pub(super) fn is_cisa_s(&self) -> bool {
        self.provider_metadata.short_name.eq_ignore_ascii_case("CISA-ADP")
    }
}

impl Product {
    fn statuses(&self) -> impl Iterator<Item = &Text> {
        let ranges = self.versions.iter().flat_map(|it| [it].into_iter().chain(it.changes.iter()));
        ranges.map(|range| &range.status)
    }

    pub(super) fn lists_affected(&self) -> bool {
        self.statuses().any(|status| status.eq_ignore_ascii_case("affected"))
    }

    /// Whether it is named only to say that it is safe.
    pub(super) fn is_unaffected(&self) -> bool {
        self.default_status.eq_ignore_ascii_case("unaffected") && !self.lists_affected()
    }
}
