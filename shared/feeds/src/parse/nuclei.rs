//! The `cves.json` index of ProjectDiscovery's Nuclei templates.

use advisory::NamedIds;
use rule::platform::exploit_source;
use serde::Deserialize;

use crate::{
    FileError, Input,
    load::exploits::Exploit,
    read::{
        Sink, Text,
        json::{self, Layout},
    },
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Template {
    #[serde(rename = "ID")]
    id: Text,
    #[serde(rename = "Info")]
    info: Option<Info>,
    file_path: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Info {
    #[serde(rename = "Name")]
    name: Text,
}

pub(crate) fn parse(input: &Input, sink: &mut Sink<Exploit>) -> Result<(), FileError> {
    let year = sink.year;
    json::records(input, sink, Layout::Under("templates"), |template: Template| {
        let (id, path) = (
            advisory::normalise(template.id.required("ID")?),
            template.file_path.required("file_path")?,
        );
        Ok(vec![Exploit {
            title: template.info.unwrap_or_default().name,
            url: Text::new(&format!(
                "https://github.com/projectdiscovery/nuclei-templates/blob/main/{path}"
            )),
            ..Exploit::new(exploit_source::NUCLEI, &id, NamedIds::from_spellings([&id], year))
        }])
    })
    .map(drop)
}
