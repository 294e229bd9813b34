//! What an advisory says that the platform's tables have no place for.

use serde::{Deserialize, Serialize};

/// One feed's additions on one CVE. It is stored as JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Supplement {
    /// The vendor's name for the flaw.
    pub title: Option<String>,
    /// As plain text.
    pub description: Option<String>,
    /// Its greatest CVSS base score.
    pub score: Option<f64>,
    /// Each affected product, with the builds that fix it.
    pub products: Vec<(String, Vec<String>)>,
    /// The CNA's own words on what to do.
    pub solutions: Vec<String>,
    /// The product was out of support when the CVE was assigned.
    pub is_unsupported: bool,
}
