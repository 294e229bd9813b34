//! Telling the JSON reports apart, in one pass that keeps only the fields that are read.

use std::{
    io::{self, BufReader, Read},
    ops::Deref,
};

use files::FileError;
use serde::{
    Deserialize, Deserializer,
    de::{DeserializeOwned, IgnoredAny},
};
use serde_json::error::Category;

use crate::{Collector, Format, ReportError, cyclonedx, grype, osv, sarif, trivy};

/// A field that may be null, which is read as its default.
#[derive(Default)]
pub(crate) struct Nullable<T>(pub(crate) T);

pub(crate) type List<T> = Nullable<Vec<T>>;
pub(crate) type Text = Nullable<String>;

impl<'de, T: Deserialize<'de> + Default> Deserialize<'de> for Nullable<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(Option::deserialize(deserializer)?.unwrap_or_default()))
    }
}

impl<T> Deref for Nullable<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// An object of which only the id is read.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Identified {
    pub(crate) id: Text,
}

/// The top-level fields of every format. No two formats use one name.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Document {
    #[serde(rename = "SchemaVersion")]
    trivy_schema: Option<IgnoredAny>,
    #[serde(rename = "Results")]
    trivy_results: List<trivy::Target>,
    #[serde(rename = "Resources", alias = "Findings")]
    trivy_cluster: Option<Vec<trivy::Resource>>,
    #[serde(rename = "ClusterName")]
    trivy_cluster_name: Option<IgnoredAny>,
    matches: Option<Vec<grype::Match>>,
    ignored_matches: List<IgnoredAny>,
    source: grype::Source,
    results: Option<List<osv::Scanned>>,
    /// Other tools have `results` too, and these beside them.
    errors: Option<IgnoredAny>,
    #[serde(rename = "experimental_config")]
    osv_config: Option<IgnoredAny>,
    bom_format: Option<IgnoredAny>,
    metadata: cyclonedx::Metadata,
    components: List<cyclonedx::Component>,
    vulnerabilities: Option<Vec<cyclonedx::Vulnerability>>,
    runs: Option<Vec<sarif::Run>>,
}

pub(crate) fn read_object(
    text: BufReader<impl Read>,
    found: &mut Collector,
) -> Result<Format, ReportError> {
    let it: Document = parse(text)?;
    if it.bom_format.is_some() {
        cyclonedx::read(&it.metadata, &it.components, it.vulnerabilities.as_deref(), found)
    } else if it.trivy_schema.is_some() || it.trivy_cluster_name.is_some() {
        trivy::read("", it.trivy_results.0, found);
        trivy::read_cluster(it.trivy_cluster.unwrap_or_default(), found)?;
        Ok(Format::Trivy)
    } else if let Some(matches) = it.matches {
        found.dismiss(it.ignored_matches.len());
        grype::read(&it.source, matches, found);
        Ok(Format::Grype)
    } else if let Some(runs) = it.runs {
        sarif::read(runs, found)
    } else if it.errors.is_none() && (it.results.is_some() || it.osv_config.is_some()) {
        osv::read(it.results.unwrap_or_default().0, found);
        Ok(Format::Osv)
    } else {
        Err(ReportError::Unrecognised("it is JSON of another kind".to_owned()))
    }
}

/// Trivy's first layout is the only one that is an array.
pub(crate) fn read_array(
    text: BufReader<impl Read>,
    found: &mut Collector,
) -> Result<Format, ReportError> {
    trivy::read("", parse(text)?, found);
    Ok(Format::Trivy)
}

fn parse<T: DeserializeOwned>(text: BufReader<impl Read>) -> Result<T, ReportError> {
    serde_json::from_reader(text).map_err(|error| match error.classify() {
        Category::Io => io::Error::from(error).into(),
        Category::Eof => FileError::CutShort("its JSON stops before its end".to_owned()).into(),
        Category::Syntax => FileError::Malformed(error.to_string()).into(),
        Category::Data => ReportError::Unrecognised(format!(
            "it is JSON of another kind ({:.200})",
            error.to_string()
        )),
    })
}
