//! What the sources have said, before any of it is judged.

use serde::Serialize;

use crate::{PossibleDates, Source};

/// One thing that one source said about one CVE, or a summary of many. Times are Unix seconds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Observation {
    /// The feed, and the kind of evidence from it.
    pub source: Source,
    /// It says the opposite: not exploited, a false positive, a disabled rule.
    pub is_denial: bool,
    /// A number of addresses or of rows.
    pub measure: Option<i64>,
    /// The days with attacks, where it sums up a series.
    pub days: Vec<i64>,
    /// When it was first so.
    pub first: Option<i64>,
    /// When it was last so, if that is known and later.
    pub last: Option<i64>,
    /// The publisher's id for it.
    pub id: Option<String>,
    /// Its own words: a title, a sentence or a field's value.
    pub words: Option<String>,
    /// Who wrote or submitted it.
    pub author: Option<String>,
    /// Where it points. A sighting's may be any text, and tells who observed it first.
    pub link: Option<String>,
}

impl Observation {
    /// A bare assertion.
    pub fn by(source: Source) -> Self {
        Self {
            source,
            is_denial: false,
            measure: None,
            days: Vec::new(),
            first: None,
            last: None,
            id: None,
            words: None,
            author: None,
            link: None,
        }
    }

    /// The latest of its times that is possible.
    pub fn latest(&self, possible: PossibleDates) -> Option<i64> {
        let times = self.days.iter().copied().chain(self.first).chain(self.last);
        times.filter_map(|time| possible.keep(time)).max()
    }
}

/// All that the rule is given of one CVE.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Evidence {
    /// The id as it is stored. Another program may have stored one that no CVE can have.
    pub cve: String,
    /// The CVE Program has rejected it.
    pub rejected: bool,
    /// The greatest CVSS score.
    pub score: Option<f64>,
    /// In no order.
    pub observations: Vec<Observation>,
}
