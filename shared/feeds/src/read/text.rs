//! Field types that absorb the ways in which feeds say "nothing".

use std::ops::Deref;

use serde::{Deserialize, Deserializer, Serialize};

/// Trimmed text that Postgres can store. Null, blank and `???` are all empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub(crate) struct Text(Option<String>);

impl Text {
    pub(crate) fn new(text: &str) -> Self {
        text.to_owned().into()
    }

    pub(crate) fn get(&self) -> Option<&str> {
        self.0.as_deref()
    }

    pub(crate) fn or(self, other: Self) -> Self {
        Self(self.0.or(other.0))
    }

    /// The text of a field that a record cannot do without.
    pub(crate) fn required(&self, name: &str) -> Result<&str, super::Unreadable> {
        self.get().ok_or_else(|| super::Unreadable::missing(name))
    }
}

impl From<String> for Text {
    fn from(mut text: String) -> Self {
        if text.contains('\0') {
            text = text.replace('\0', "");
        }
        if text.trim().len() < text.len() {
            text = text.trim().to_owned();
        }
        Self(Some(text).filter(|text| text.bytes().any(|byte| byte != b'?')))
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        self.get().unwrap_or_default()
    }
}

impl AsRef<str> for Text {
    fn as_ref(&self) -> &str {
        self
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = Option::<String>::deserialize(deserializer)?;
        Ok(text.map(Self::from).unwrap_or_default())
    }
}

/// An array, where null is an empty one.
#[derive(Clone, Debug)]
pub(crate) struct List<T>(pub(crate) Vec<T>);

impl<T> Default for List<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Deref for List<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(Option::deserialize(deserializer)?.unwrap_or_default()))
    }
}
