//! Every report here is made up.

use std::{collections::BTreeSet, fs};

use proptest::prelude::*;

use super::*;

const NOW: Year = Year(2027);
const FOUND: [&str; 3] = ["CVE-2026-9000001", "CVE-2026-9000005", "CVE-2026-9000006"];

/// Each with its format, and how many results it marks as not affected.
const SAMPLES: [(&str, Format, usize); 13] = [
    ("trivy.json", Format::Trivy, 1),
    ("grype.json", Format::Grype, 1),
    ("osv.json", Format::Osv, 1),
    ("cyclonedx.json", Format::CycloneDx, 1),
    ("cyclonedx.xml", Format::CycloneDx, 1),
    ("report.sarif", Format::Sarif, 1),
    ("scan.nessus", Format::Nessus, 0),
    ("nessus.csv", Format::Nessus, 0),
    ("qualys.csv", Format::Qualys, 1),
    ("qualys.xml", Format::Qualys, 1),
    ("openvas.csv", Format::OpenVas, 1),
    ("openvas.xml", Format::OpenVas, 1),
    ("ids.txt", Format::List, 0),
];

fn sample(name: &str) -> String {
    fs::read_to_string(format!(
        "{}/../../tests/fixtures/sample/scans/{name}",
        env!("CARGO_MANIFEST_DIR")
    ))
    .unwrap()
}

fn ids(report: &Report) -> Vec<&str> {
    report.findings.iter().map(|finding| finding.cve.as_str()).collect()
}

#[test]
fn each_format_gives_its_findings_also_as_windows_saves_it() {
    for (name, format, dismissed) in SAMPLES {
        let windows = format!("\u{feff}{}", sample(name).replace('\n', "\r\n"));
        let utf16 = Vec::from_iter(windows.encode_utf16().flat_map(u16::to_le_bytes));
        for bytes in [sample(name).into_bytes(), windows.into_bytes(), utf16] {
            let report = read(bytes.as_slice(), NOW).unwrap();
            assert_eq!(ids(&report), FOUND, "{name}");
            assert_eq!(
                (report.format, report.without_cve, report.dismissed),
                (format, 1, dismissed),
                "{name}"
            );
        }
    }
}

#[test]
fn a_finding_has_its_place_and_versions() {
    for name in ["trivy.json", "grype.json", "osv.json", "scan.nessus", "nessus.csv"] {
        let place = read(sample(name).as_bytes(), NOW).unwrap().findings.remove(0).place;
        assert!(matches!(place.name(), Some("edge-gateway" | "192.0.2.10")), "{name}");
        let versions = [&place.installed_version, &place.fixed_version].map(Option::as_deref);
        assert_eq!(versions, [Some("4.1.0"), Some("4.2.1")], "{name}");
    }
}

#[test]
fn what_is_no_report_never_looks_like_a_clean_one() {
    for (text, cause) in [
        (" \n", "empty"),
        ("{}", "another kind"),
        (r#"{"errors": [], "results": []}"#, "another kind"),
        (r#"{"bomFormat": "CycloneDX", "components": []}"#, "scan it first"),
        (r#"{"runs": [{"tool": {}}]}"#, "did not finish"),
        ("<html><body>Sign in</body></html>", "<html>"),
        ("<NessusClientData_v2/>", "no host"),
        ("Plugin ID,Host\n1,a\n", "CVE column"),
        ("We are not affected by CVE-2026-9000001.", "line 1"),
        ("CVE-2026-9000001\nCVE-2026-1", "line 2"),
    ] {
        let said = read(text.as_bytes(), NOW).unwrap_err().to_string();
        assert!(said.contains(cause), "{text}: {said}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(15), ..Default::default() })]

    #[test]
    fn json_or_xml_that_is_cut_short_is_refused(sample_at in 0..SAMPLES.len(), cut: prop::sample::Index) {
        let text = sample(SAMPLES[sample_at].0);
        if text.starts_with(['{', '<']) {
            prop_assert!(read(&text.as_bytes()[..cut.index(text.trim_end().len())], NOW).is_err());
        }
    }

    #[test]
    fn a_list_gives_exactly_its_ids(numbers in prop::collection::vec(1000..99999u32, 1..20), separator in "\n| # a note\r|\r\n|, |;|\t| ") {
        let given = Vec::from_iter(numbers.iter().map(|number| format!("CVE-2024-{number}")));
        let report = read(given.join(&separator).to_lowercase().as_bytes(), NOW).unwrap();
        prop_assert_eq!(BTreeSet::from_iter(ids(&report)), given.iter().map(String::as_str).collect());
    }
}
