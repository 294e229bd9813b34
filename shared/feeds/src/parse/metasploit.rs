//! Metasploit's `db/modules_metadata_base.json`.

use rule::platform::exploit_source;
use serde::Deserialize;

use crate::{
    FileError, Input,
    load::exploits::{Exploit, advisories_among},
    read::{
        List, Sink, Text, date,
        json::{self, Layout},
    },
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Module {
    fullname: Text,
    name: Text,
    #[serde(rename = "type")]
    kind: Text,
    path: Text,
    references: List<Text>,
    disclosure_date: Text,
    mod_time: Text,
}

pub(crate) fn parse(input: &Input, sink: &mut Sink<Exploit>) -> Result<(), FileError> {
    let year = sink.year;
    json::records(input, sink, Layout::Values, |module: Module| {
        let id = module.fullname.required("fullname")?;
        let named = advisories_among(module.references.iter().map(AsRef::as_ref), year);
        // These exploit nothing, and would only fill the review queue.
        if ["payload", "encoder", "nop"].contains(&&*module.kind) && named.plausible.is_empty() {
            return Ok(Vec::new());
        }
        let url = module.path.get().map(|path| {
            format!("https://github.com/rapid7/metasploit-framework/blob/master{path}")
        });
        Ok(vec![Exploit {
            title: module.name.clone(),
            url: Text::new(&url.unwrap_or_default()),
            published: date::field("disclosure_date", &module.disclosure_date)?,
            revised_at: date::field("mod_time", &module.mod_time)?,
            ..Exploit::new(exploit_source::METASPLOIT, id, named)
        }])
    })
    .map(drop)
}
