//! Made-up records, in the forms that real ones use.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;

fn remedy(texts: Value) -> Remedy {
    let cve = CveId::canonical("CVE-2024-1000", advisory::Year(2027)).unwrap();
    Remedy::of(&cve, &serde_json::from_value(texts).unwrap(), false, &Policy::default())
}

fn said(texts: Value) -> String {
    let Fix { status, versions, .. } = remedy(texts).fix;
    format!("{status} {}", versions.join("|")).trim().to_owned()
}

fn row(container: &str, ranges: Value) -> Value {
    json!([container, "cve.org", "Acme", "Gate", null, ranges])
}

fn of_ranges(ranges: Value) -> String {
    said(json!({"affected": [row("cna", ranges)]}))
}

#[test]
fn only_a_plain_exclusive_bound_is_a_fix() {
    assert_eq!(of_ranges(json!([["0", "affected", "18.12.16", null]])), "fixed 18.12.16");
    assert_eq!(of_ranges(json!([["2.0", "affected", "2.0", null]])), "fixed 2.0");
    assert_eq!(of_ranges(json!([["0", "affected", null, "3.1"]])), "affected_through 3.1");
    for word in
        ["latest", "unspecified", "None", "5.1*", "*", "5.x", "publication", "https://a.example/1"]
    {
        assert_eq!(of_ranges(json!([["0", "affected", word, null]])), "unknown", "{word}");
    }
    let adjoining = json!([["1.0", "affected", "2.0", null], ["2.0", "affected", "2.5", null]]);
    assert_eq!(of_ranges(adjoining), "fixed 2.5");
}

#[test]
fn an_unaffected_version_is_a_fix_only_after_an_affected_one() {
    let affected = json!(["2.0", "affected", null, "2.4"]);
    assert_eq!(of_ranges(json!([affected, ["2.5", "unaffected", null, null]])), "fixed 2.5");
    assert_eq!(
        of_ranges(json!([affected, ["1.0", "unaffected", null, null]])),
        "affected_through 2.4"
    );
    assert_eq!(
        of_ranges(json!([["*", "affected", null, null], ["1.0", "unaffected", "2.0", null]])),
        "unknown"
    );
}

#[test]
fn a_version_field_may_hold_words() {
    for (version, expected) in [
        ("< 2.13.0", "fixed 2.13.0"),
        (">= 1.0, < 1.4.2", "fixed 1.4.2"),
        ("prior to 7.4.1", "fixed 7.4.1"),
        ("Fixed in 1.9.17", "fixed 1.9.17"),
        ("<= 2.1", "affected_through 2.1"),
        ("2.1 and earlier", "affected_through 2.1"),
        ("2.0 to 2.3.1", "affected_through 2.3.1"),
        ("2.1", "unknown"),
    ] {
        assert_eq!(of_ranges(json!([[version, "affected", null, null]])), expected, "{version}");
    }
}

#[test]
fn a_description_is_read_only_where_it_is_plain() {
    for (text, expected) in [
        ("Gate before 2.4.1 allows attacks.", "fixed 2.4.1"),
        (
            "Gate before 7.58, 8.x before 8.3.9, and 8.4 before 8.4.6 leaks.",
            "fixed 7.58|8.3.9|8.4.6",
        ),
        (
            "Gate prior to versions 2.1.3 (12.1.3), 3.0.2, and 4.0.1 leaks.",
            "fixed 2.1.3|3.0.2|4.0.1",
        ),
        ("Gate before 2.4.5 and 2.5.0 leaks.", "fixed 2.4.5"),
        ("Gate before 6.2 Hotfix 1 leaks.", "fixed 6.2 Hotfix 1"),
        ("Gate before build 7060 leaks.", "fixed 7060"),
        ("Gate prior to V5.17(ABCD.1)C0 leaks.", "fixed 5.17(ABCD.1)C0"),
        ("It is fixed in gateOS 14.4 and Gate Pro 11.2.", "fixed 11.2|14.4"),
        ("Users should upgrade to version 3.1.2, which fixes it.", "fixed 3.1.2"),
        ("It is addressed in version 1.20.20 lts and 2.7.1.", "fixed 1.20.20|2.7.1"),
        ("Version 1.8.3 contains a patch.", "fixed 1.8.3"),
        ("Gate up to, and including, 3.3 leaks.", "affected_through 3.3"),
        ("Gate prior to and including 3.3 leaks.", "affected_through 3.3"),
        ("Gate up to 3.1.16 leaks. The vendor did not respond.", "affected_through 3.1.16"),
        ("Gate 4.2 and earlier leaks.", "affected_through 4.2"),
        ("It was partially fixed in 2.0.1.", "unknown"),
        ("It is not fixed in 2.0.1.", "unknown"),
        ("Versions before 2.0 are not affected.", "unknown"),
        ("Gate before 7.20.x leaks.", "unknown"),
        ("Gate before 2022-07-27 leaks through 2 ports.", "unknown"),
        ("libgate, as used in Rocket before 3.2, leaks.", "unknown"),
        ("Gate before 2.6.4 leaks. This is related to libgate before 2.0.1.", "fixed 2.6.4"),
        ("Acme HWL-2511-SS v1.05 and below leaks.", "affected_through 1.05"),
        ("V100 1.1 through 2.9 and V2804RGW 1.1 through 2.9 leak.", "affected_through 2.9"),
        ("Versions before 2.0.19, 2.1.13, 3.0.6 are vulnerable.", "fixed 2.0.19|2.1.13|3.0.6"),
        ("Gate 1.6.9 for Shop 1.4.0 through 1.6.1 leaks.", "unknown"),
        (
            "It is in all versions of Gate, including 5.10. Setup 5.5.0 and earlier adds it.",
            "unknown",
        ),
        ("Gate 10.12 before RP2 and Gate before 10.9 RP5 leak.", "fixed 10.9 RP5|10.12 RP2"),
        ("Gate prior to R8 V3.4.0.1 leaks.", "fixed R8 V3.4.0.1"),
        ("All versions not earlier than 2.0 are affected.", "unknown"),
        ("Gate runs code through log4j2.xml files, or through 127.0.0.1.", "unknown"),
        ("Gate before 2.1, when used with PHP before 5.3.4, leaks.", "fixed 2.1"),
        ("After upgrading to 2.1, Gate leaks.", "unknown"),
    ] {
        assert_eq!(said(json!({"descriptions": [["en", text]]})), expected, "{text}");
    }
}

#[test]
fn an_enricher_cannot_call_fixed_what_the_cna_calls_affected() {
    let cna = row("cna", json!([["3.1.16", "affected", null, null]]));
    let adp = row("adp", json!([["0", "affected", "3.1.16", null]]));
    assert_eq!(said(json!({"affected": [cna, adp]})), "unknown");
    assert_eq!(said(json!({"affected": [adp]})), "fixed 3.1.16");
    let nameless =
        json!(["cna", "cve.org", "n/a", "n/a", null, [["3.1.16", "affected", null, null]]]);
    assert!(remedy(json!({"affected": [nameless, adp]})).products[0].fixed_in.is_empty());
    let descriptions = json!([["en", "It affects Anvil through 2.0, and Gate 3.1.16."]]);
    assert_eq!(
        said(json!({"affected": [adp], "descriptions": descriptions})),
        "affected_through 2.0"
    );
}

#[test]
fn later_versions_are_not_called_safe_where_the_description_names_one() {
    let descriptions = json!([["en", "Gate below 5.2.6, 6.0.N and 6.1.N leaks."]]);
    let action = remedy(json!({"descriptions": descriptions})).action;
    assert_eq!(action, "Update to the fixed version for your product and release: 5.2.6.");
    for text in ["Gate 2020.05, and 10.10 and earlier, leak.", "Gate: through 1.8.1, >1.8.1."] {
        let action = remedy(json!({"descriptions": [["en", text]]})).action;
        assert!(action.contains("later ones may be too"), "{action}");
    }
}

#[test]
fn of_several_advisories_the_one_about_this_flaw_is_linked() {
    let references = ["dos", "gate-traversal"]
        .map(|name| json!(["web", null, null, format!("https://a.example/advisory/{name}")]));
    let texts =
        json!({"descriptions": [["en", "A path traversal in Gate."]], "references": references});
    assert!(remedy(texts).fix.url.unwrap().ends_with("traversal"));
}

#[test]
fn the_advice_follows_the_fix() {
    let fixed = row("cna", json!([["0", "affected", "1.9", null]]));
    let references = json!([
        ["exploit", null, null, "https://a.example/advisory"],
        ["patch", null, null, "https://b.example/1"]
    ]);
    let action = |texts| remedy(texts).action;
    assert_eq!(
        action(json!({"affected": [fixed], "references": references})),
        "Update to 1.9 or later. See https://b.example/1"
    );
    let partly =
        row("cna", json!([["0", "affected", "1.9", null], ["2.0", "affected", null, "2.3"]]));
    assert_eq!(
        action(json!({"affected": [partly]})),
        "Update to the fixed version for your product and release: 1.9. Versions through 2.3 are affected too."
    );
    assert_eq!(action(json!({})), "No fixed version is on record. Check with the vendor.");
    assert!(action(json!({"cna": {"isUnsupported": true}})).contains("end of life"));
}

#[test]
fn microsoft_s_builds_are_fixes_for_each_product() {
    let products = json!([
        ["Windows 11 for ARM", ["10.0.2.5"]],
        ["Windows 11 for x64", ["10.0.2.5"]],
        ["Windows Server", ["10.0.1.9"]]
    ]);
    let Remedy { fix, products, .. } = remedy(json!({"microsoft": {"products": products}}));
    assert_eq!(fix.versions, ["10.0.1.9", "10.0.2.5"]);
    assert!(fix.url.unwrap().ends_with("/CVE-2024-1000"));
    assert_eq!((products.len(), products[0].product.as_str()), (2, "Windows 11"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(7), ..Default::default() })]

    #[test]
    fn every_version_that_is_named_is_in_the_text(
        text in "(before |through |fixed in |and |, |<|=|\\. |version |[0-9]\\.[0-9x]{1,2} |Gate |é|\\PC){0,30}"
    ) {
        let spaced = Vec::from_iter(text.split_whitespace()).join(" ").replace('–', "-");
        for version in remedy(json!({"descriptions": [["en", text]]})).fix.versions {
            prop_assert!(spaced.contains(&version) && !version.ends_with(".x"));
        }
    }
}
