//! Sightings from CIRCL's Vulnerability-Lookup.

use advisory::NamedIds;
use rule::platform::{SightingType, exploit_source};
use serde::Deserialize;
use serde_json::Value;

use crate::{
    FileError, Input,
    load::{annotations::Annotation, exploits::Exploit},
    read::{
        Sink, Text, date,
        json::{self, Layout},
    },
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Sighting {
    uuid: Text,
    #[serde(rename = "type")]
    kind: Text,
    vulnerability: Text,
    source: Text,
    creation_timestamp: Text,
    author: Value,
}

pub(crate) fn parse(input: &Input, sink: &mut Sink<Exploit>) -> Result<(), FileError> {
    let year = sink.year;
    json::records(input, sink, Layout::Under("data"), |sighting: Sighting| {
        let id = sighting.uuid.required("uuid")?.to_ascii_lowercase();
        let (kind, about) =
            (sighting.kind.required("type")?, sighting.vulnerability.required("vulnerability")?);
        Ok(vec![Exploit {
            title: Text::new(&format!("CIRCL sighting ({kind}): {}", advisory::normalise(about))),
            category: Some(SightingType::named(kind).category()),
            published: date::field("creation_timestamp", &sighting.creation_timestamp)?,
            annotation: Annotation { author: submitter(&sighting.author), ..Annotation::default() },
            url: sighting.source.clone(),
            ..Exploit::new(exploit_source::CIRCL, &id, NamedIds::from_spellings([about], year))
        }])
    })
    .map(drop)
}

/// An account's login, or only its id where the server does not expand it.
fn submitter(author: &Value) -> Text {
    let name = [&author["login"], &author["name"], author].into_iter().find_map(Value::as_str);
    Text::new(name.unwrap_or_default())
}
