//! Every parser, with good input for a fuzzer to start from.

use std::{fs, path::Path};

use advisory::{CveId, NamedIds, Year};
use chrono::Utc;
use feeds::{Input, Kind};
use rule::Policy;
use serde_json::json;

const NOW: Year = Year(2027);

/// Says whether it accepted the input.
pub type Parse = Box<dyn Fn(&[u8]) -> bool + Send + Sync>;

pub struct Parser {
    pub name: &'static str,
    pub seeds: Vec<Vec<u8>>,
    pub parse: Parse,
}

impl Parser {
    fn of_text(name: &'static str, seed: &str, parse: fn(&str) -> bool) -> Self {
        let parse = Box::new(move |bytes: &[u8]| parse(&String::from_utf8_lossy(bytes)));
        Self { name, seeds: vec![seed.into()], parse }
    }
}

pub fn all() -> Vec<Parser> {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures");
    let files = |folder: &str| {
        let entries = fs::read_dir(fixtures.join("sample").join(folder)).unwrap();
        let mut all = Vec::from_iter(entries.map(|it| fs::read(it.unwrap().path()).unwrap()));
        all.sort();
        all
    };
    let spellings = fs::read_to_string(fixtures.join("spellings.tsv")).unwrap();
    let headers = spellings.split(['\n', '\t']).filter(|cell| cell.contains(' '));
    let feeds = <Kind as strum::VariantArray>::VARIANTS.iter().map(|&kind| Parser {
        name: kind.into(),
        seeds: files(&format!("feeds/{kind}")),
        parse: Box::new(move |bytes| {
            feeds::check(kind, &Input::Bytes("sample".into(), bytes.into()), Utc::now()).is_ok()
        }),
    });
    let others = [
        Parser {
            name: "reports",
            seeds: files("scans"),
            parse: Box::new(|bytes| scans::read(bytes, NOW).is_ok()),
        },
        Parser {
            name: "bodies",
            seeds: vec![Vec::from_iter(headers).join("\n").into()],
            parse: Box::new(|body| relink::scan::scan(body) != relink::scan::scan(b"")),
        },
        Parser::of_text(
            "ids",
            r#"["cve 2020-1234", "GHSA-2c3f-4g5h-6j7m", "GCVE-110-XPL-2026-1"]"#,
            ids,
        ),
        Parser::of_text(
            "advice",
            "[GHSA-2c3f-4g5h-6j7m] Acme, Inc. Gate before 2.4.1 runs commands (e.g. ls). More follows.",
            advice,
        ),
        Parser::of_text("policies", &Policy::default().to_commented_toml(), |text| {
            Policy::from_toml(text).is_ok()
        }),
    ];
    feeds.chain(others).collect()
}

fn ids(text: &str) -> bool {
    text.split('"').for_each(|part| drop(relink::review::GcveBody::parse(part, NOW)));
    !NamedIds::from_column(Some(text), NOW).plausible.is_empty()
        | !advisory::cves_in(text, NOW).is_empty()
}

/// The text is a record's description, and its first words are also its names and versions.
fn advice(text: &str) -> bool {
    let mut words = text.splitn(5, ' ');
    let [vendor, product, bound, last, version] =
        [(); 5].map(|()| words.next().unwrap_or_default());
    let ranges = json!([
        [version, "affected", null, null],
        ["0", "affected", bound, null],
        [last, "unaffected", null, last]
    ]);
    let texts = json!({
        "descriptions": [["en", text]],
        "records": [["cve.org", version, vendor, product]],
        "affected": [["adp", "cisa_adp", vendor, product, null, ranges]],
    });
    let (texts, policy) = (serde_json::from_value(texts).unwrap(), Policy::default());
    let cve = CveId::canonical("CVE-2026-1000", NOW).unwrap();
    entry::Remedy::of(&cve, &texts, false, &policy);
    entry::choose_title(&cve, &texts, &Default::default(), &policy).text.contains(' ')
}
