//! What a review is of, and what counts as a change to it.

use advisory::NamedIds;
use serde::Serialize;
use sha2::{Digest, Sha256};

/// The parts of a record that a reviewer's decision rests on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Basis {
    /// Sorted and normalised.
    pub(crate) ids: Vec<String>,
    pub(crate) body_sha256: Option<String>,
}

impl Basis {
    pub(crate) fn new(named: &NamedIds, body_sha256: Option<&str>) -> Self {
        let ids = named.spellings().into_iter().map(str::to_owned).collect();
        Self { ids, body_sha256: body_sha256.map(str::to_ascii_lowercase) }
    }

    /// A change is a known value becoming a different known value.
    pub(crate) fn differs_from(&self, earlier: &Self) -> bool {
        self.ids != earlier.ids
            || self
                .body_sha256
                .as_ref()
                .zip(earlier.body_sha256.as_ref())
                .is_some_and(|(now, then)| now != then)
    }

    /// Not knowing the body's hash today is no reason to forget it.
    pub(crate) fn remembering(self, earlier: Option<&Self>) -> Self {
        Self { body_sha256: self.body_sha256.or_else(|| earlier?.body_sha256.clone()), ..self }
    }

    /// The review's `recordHash`.
    pub(crate) fn hash(&self) -> String {
        digest(&serde_json::json!([self.ids, self.body_sha256]))
    }
}

pub(crate) fn digest(value: &serde_json::Value) -> String {
    hex::encode(Sha256::digest(value.to_string()))
}
