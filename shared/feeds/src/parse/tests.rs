//! Seeded properties of the parsers. What they store is tested on Postgres, in `tests/suite/feeds`.

use std::{cell::RefCell, collections::BTreeSet, rc::Rc};

use chrono::DateTime;
use proptest::{collection::vec, prelude::*, sample::select};
use serde_json::json;

use super::*;
use crate::{
    FileError, Input,
    load::{FeedRecord, details::Detail},
    read::Sink,
};

type Parser<R> = fn(&Input, &mut Sink<R>) -> Result<(), FileError>;

fn parsed<R: FeedRecord>(parse: Parser<R>, bytes: impl AsRef<[u8]>) -> Result<Vec<R>, FileError> {
    parsed_from(parse, &Input::Bytes("sample".into(), bytes.as_ref().into()))
}

fn parsed_from<R: FeedRecord>(parse: Parser<R>, input: &Input) -> Result<Vec<R>, FileError> {
    let records = Rc::new(RefCell::new(Vec::new()));
    let kept = Rc::clone(&records);
    let now = DateTime::from_timestamp_secs(1_798_761_600).unwrap();
    let mut sink = Sink::new(
        now,
        Box::new(move |batch| {
            kept.borrow_mut().extend(batch.records);
            true
        }),
    );
    parse(input, &mut sink)?;
    sink.finish()?;
    Ok(records.take())
}

/// Cut anywhere, a file never gives a record that the whole file does not. Spliced anywhere, it
/// never panics.
fn survives_damage<R: FeedRecord>(parse: Parser<R>, file: &str, at: f64, noise: &[u8]) {
    let path = format!("{}/../../tests/fixtures/sample/feeds/{file}", env!("CARGO_MANIFEST_DIR"));
    let whole = std::fs::read(path).unwrap();
    let (start, end) = whole.split_at((whole.len() as f64 * at) as usize);
    let claims = |records: Vec<R>| {
        BTreeSet::from_iter(records.iter().map(|record| (record.key().to_owned(), record.parts())))
    };
    let of_part = claims(parsed(parse, start).unwrap_or_default());
    assert!(of_part.is_subset(&claims(parsed(parse, &whole).unwrap())), "{file}: {of_part:?}");
    let _ = parsed(parse, [start, noise, end].concat());
}

#[test]
fn a_rule_copied_from_a_web_page_is_the_same_rule() {
    let rule = r#" # alert tcp any any -> any any (msg:"a b"; reference:cve, 2021-1234; sid: 5;) "#;
    let rules = parsed(snort::parse, rule.replace(' ', "\u{a0}")).unwrap();
    assert_eq!((rules[0].parts(), &*rules[0].message), (vec!["CVE-2021-1234".to_owned()], "a b"));
    assert!(rules[0].is_disabled);
}

#[test]
fn a_script_is_read_whatever_its_line_endings_and_the_case_of_its_extension() {
    let script = "-- A comment\rcategories = {'vuln'}\raction = function() end";
    let input = Input::Bytes("Made-up.NSE".into(), script.as_bytes().into());
    assert_eq!(parsed_from(nmap::parse, &input).unwrap()[0].id, "Made-up");
}

#[test]
fn a_script_past_the_limit_is_refused() {
    assert!(parsed(nmap::parse, "()".repeat(2 << 20)).unwrap_err().to_string().contains("2 MiB"));
}

#[test]
fn a_score_may_be_text() {
    let metrics = [json!({"cvssV3_1": {"baseScore": "9.8"}})];
    let record = json!({"cveMetadata": {"cveId": "CVE-2026-1000", "state": "PUBLISHED"}, "containers": {"cna": {"metrics": metrics}}});
    let records = parsed(cve::parse, record.to_string()).unwrap();
    assert!(matches!(
        records[0].program.details[..],
        [(_, Detail::Metric { score: Some(9.8), .. })]
    ));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(9), ..Default::default() })]

    #[test]
    fn damage_invents_nothing(at in 0.0..1.0, noise in vec(select(b"\"\\{}[]<>(),;:/*\n\0\xff\xc3 9".as_slice()), 0..6)) {
        survives_damage(circl::parse, "circl/sightings.json", at, &noise);
        survives_damage(cisa::parse, "cisa/catalogue.csv", at, &noise);
        survives_damage(crowdsec::parse, "crowdsec/addresses.jsonl", at, &noise);
        survives_damage(cve::parse, "cve/records.jsonl", at, &noise);
        survives_damage(enisa::parse, "enisa/eukev.json", at, &noise);
        survives_damage(epss::parse, "epss/scores.csv", at, &noise);
        survives_damage(exploitdb::parse, "exploitdb/files_exploits.csv", at, &noise);
        survives_damage(metasploit::parse, "metasploit/modules_metadata_base.json", at, &noise);
        survives_damage(msrc::parse, "msrc/cvrf.xml", at, &noise);
        survives_damage(nmap::parse, "nmap/http-vuln-made-up.nse", at, &noise);
        survives_damage(nuclei::parse, "nuclei/cves.json", at, &noise);
        survives_damage(project_zero::parse, "project-zero/in-the-wild.csv", at, &noise);
        survives_damage(shadowserver::parse, "shadowserver/honeypot.jsonl", at, &noise);
        survives_damage(snort::parse, "snort/made-up.rules", at, &noise);
        survives_damage(vulncheck::parse, "vulncheck/entries.jsonl", at, &noise);
        survives_damage(yara::parse, "yara/made-up.yar", at, &noise);
    }

    #[test]
    fn a_cell_survives_any_separator(vendor in "[A-Z][a-zé ,;|\t\n\"]{0,12}[a-z]", separator in select(b",;\t|".as_slice())) {
        let mut csv = csv::WriterBuilder::new().delimiter(separator).from_writer(Vec::new());
        csv.write_record(["cveID", "vendorProject", "dateAdded"]).unwrap();
        csv.write_record(["CVE-2026-1000", &vendor, "2026-01-01"]).unwrap();
        let listings = parsed(cisa::parse, csv.into_inner().unwrap()).unwrap();
        prop_assert_eq!(&*listings[0].vendor, vendor);
    }

    #[test]
    fn json_records_are_the_same_however_they_are_packed(sources in vec("\\PC{0,12}", 1..5), packing in 0..5) {
        let sighting = |(uuid, source): (usize, _)| json!({"uuid": uuid.to_string(), "type": "seen", "vulnerability": "x", "source": source});
        let records = Vec::from_iter(sources.iter().enumerate().map(sighting));
        let text = match packing {
            0 => json!(records).to_string(),
            1 => format!("{:#}", json!({"data": records, "metadata": {}})),
            2 => records.iter().map(|record| format!("{record}\n")).collect(),
            3 => records.iter().map(|record| format!("{record:#}")).collect(),
            _ => records.iter().map(|record| format!("{}\n", json!({"data": [record]}))).collect(),
        };
        let ids = parsed(circl::parse, text).unwrap().into_iter().map(|exploit| exploit.id);
        prop_assert!(ids.eq((0..sources.len()).map(|number| number.to_string())));
    }

    #[test]
    fn a_snort_rule_cites_only_its_references(
        content in r#"([a-z ()#]|\\"|\\;|;|reference:cve,2020-9999|sid:7){0,8}"#,
        spelling in select(["2021-1234", "CVE-2021-1234", " cve-2021-1234", "CAN-2021-1234", "CVE_2021_1234"].as_slice()),
        comment in select(["", "#", "# "].as_slice()),
    ) {
        let text = format!(r#"{comment}alert tcp any any -> any any (msg:"m"; content:"{content}"; reference:cve,{spelling}; sid:5;)"#);
        let rules = parsed(snort::parse, text).unwrap();
        prop_assert_eq!((rules[0].key(), rules[0].parts()), ("5", vec!["CVE-2021-1234".to_owned()]));
        prop_assert_eq!(rules[0].is_disabled, !comment.is_empty());
    }

    #[test]
    fn a_yara_rule_names_only_what_its_name_and_meta_do(text in r#"([a-z {}]|\\"|meta:|rule x|CVE-2020-9999){1,8}"#) {
        let rule = format!("rule a {{ meta: x = \"CVE-2021-1234\" /* {text} */ strings: $a = \"{text}\" $b = /{text}/ // {text}\n condition: $a }}");
        let rules = parsed(yara::parse, rule).unwrap();
        prop_assert_eq!(Vec::from_iter(rules.iter().flat_map(FeedRecord::parts)), ["CVE-2021-1234"]);
    }
}
