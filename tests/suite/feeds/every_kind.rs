//! What must hold for every importer.

use std::io::Write;

use feeds::Kind;
use flate2::{Compression, write::GzEncoder};
use strum::VariantArray;

use super::{contents, contents_after, edited, sample};
use crate::support::{Db, assert_refused};

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[tokio::test]
async fn the_sample_gives_its_catalogue_in_either_order() {
    for kinds in [Kind::VARIANTS.to_vec(), Kind::VARIANTS.iter().rev().copied().collect()] {
        let db = Db::empty().await;
        for kind in kinds {
            assert_eq!(db.import(kind, sample(kind)).await.problems, [], "{kind}");
        }
        db.run().await;
        let entries = "SELECT right(cve_id, 2), array_to_string(reasons, ' ') FROM kevctl_served_kev ORDER BY 1";
        assert_eq!(
            db.sql(entries).await,
            [
                "01|shadowserver_sighting snort_rule nuclei_template critical_cvss",
                "02|vendor_exploited",
                "03|zero_day_itw",
                "04|crowdsec_sighting misp_sighting multi_source_sighting critical_cvss",
                "08|misp_sighting exploitdb_verified",
                "09|misp_sighting yara_rule",
            ]
        );
    }
}

#[tokio::test]
async fn importing_again_rewrites_no_row() {
    let db = Db::empty().await;
    for &kind in Kind::VARIANTS {
        assert!(db.import(kind, sample(kind)).await.rows_changed > 0, "{kind}");
        let before = db.everything().await;
        db.clock.advance(60);
        assert_eq!(db.import(kind, sample(kind)).await.rows_changed, 0, "{kind}");
        assert_eq!(db.everything().await, before, "{kind}");
    }
}

#[tokio::test]
async fn two_imports_at_once_give_what_one_does() {
    let (alone, together) = (Db::empty().await, Db::empty().await);
    for &kind in Kind::VARIANTS {
        alone.import(kind, sample(kind)).await;
        tokio::join!(together.import(kind, sample(kind)), together.import(kind, sample(kind)));
        assert_eq!(contents(&together).await, contents(&alone).await, "{kind}");
    }
}

#[tokio::test]
async fn a_file_as_people_save_it_gives_the_same_rows() {
    for &kind in Kind::VARIANTS {
        let clean = sample(kind);
        let saved = format!(
            "\u{feff}{}\r\n\r\n",
            clean.replace('\n', "\r\n").replace("CVE-2026-", "cve-2026-")
        );
        let expected = contents_after(kind, &[clean.as_bytes()]).await;
        let rows = contents_after(kind, &[&gzipped(saved.as_bytes())]).await;
        // A template's path holds its id, and keeps its case.
        assert_eq!(rows.concat().replace("/cve-2026", "/CVE-2026"), expected.concat(), "{kind}");
    }
}

#[tokio::test]
async fn rules_with_old_mac_line_endings_give_the_same_rows() {
    let (kind, clean) = (Kind::Snort, sample(Kind::Snort));
    let rows = contents_after(kind, &[clean.replace('\n', "\r").as_bytes()]).await;
    assert_eq!(rows, contents_after(kind, &[clean.as_bytes()]).await);
}

#[tokio::test]
async fn a_spreadsheet_s_csv_gives_the_same_rows() {
    let kind = Kind::ProjectZero;
    let edits = [
        (",", ";"),
        ("Date Patched", "DATE PATCHED "),
        ("2026-05-19", "19.05.2026"),
        ("2026-05-26", "26 May 2026"),
    ];
    let saved = format!("Zero-days;;\n\n{};;;;;;;;;;\n", edited(kind, &edits));
    assert_eq!(
        contents_after(kind, &[saved.as_bytes()]).await,
        contents_after(kind, &[sample(kind).as_bytes()]).await
    );

    let doubtful = edited(kind, &[("2026-05-19", "03/04/2026")]);
    assert_refused(Db::empty().await.try_import(kind, doubtful, false).await, "day and month");
}

#[tokio::test]
async fn a_file_of_another_kind_or_cut_short_changes_nothing() {
    let db = Db::empty().await;
    let error_page = "<!DOCTYPE html>\n<html><body><h1>Service unavailable</h1></body></html>\n";
    for &kind in Kind::VARIANTS {
        for &other in Kind::VARIANTS.iter().filter(|&&other| other != kind) {
            assert!(db.try_import(kind, sample(other), false).await.is_err(), "{other} as {kind}");
        }
        for wrong in [error_page, ""] {
            assert_refused(db.try_import(kind, wrong, false).await, "not a feed of this kind");
        }
        let whole = gzipped(sample(kind).as_bytes());
        assert_refused(db.try_import(kind, &whole[..whole.len() - 12], false).await, "cut short");
        let text = sample(kind);
        assert_refused(db.try_import(kind, &text[..text.len() - 30], false).await, "cut short");
    }
    assert_eq!(contents(&db).await, [""; 0]);
}

#[tokio::test]
async fn a_bomb_an_entity_and_deep_nesting_are_refused() {
    let db = Db::empty().await;
    let bomb = gzipped(&[b' '; 1 << 20]).repeat(2000);
    for (kind, start) in [
        (Kind::Circl, "["),
        (Kind::Cisa, "cveID,vendorProject,dateAdded\n"),
        (Kind::Msrc, "<cvrfdoc>"),
        (Kind::Snort, ""),
    ] {
        let file = [gzipped(start.as_bytes()), bomb.clone()].concat();
        assert_refused(db.try_import(kind, file, false).await, "16 MiB");
    }
    let entity = r#"<!DOCTYPE d [<!ENTITY x SYSTEM "made-up.txt">]><cvrfdoc>&x;</cvrfdoc>"#;
    assert_refused(db.try_import(Kind::Msrc, entity, false).await, "are never expanded");
    assert_refused(
        db.try_import(Kind::Msrc, format!("<cvrfdoc>{}", "<a>".repeat(99)), false).await,
        "limit of 64",
    );
    assert!(db.try_import(Kind::Circl, "[".repeat(100_000), false).await.is_err());
    assert_eq!(contents(&db).await, [""; 0]);
}

#[tokio::test]
async fn an_unreadable_record_is_reported_with_its_place_and_the_rest_are_stored() {
    let db = Db::empty().await;
    let file = edited(
        Kind::Cve,
        &[("CVE-2026-9000002", "CVE-26"), (r#""dataType""#, r#""new": {"x": [1]}, "dataType""#)],
    );
    let imported = db.import(Kind::Cve, file).await;
    assert_eq!(
        (imported.records, imported.unreadable, imported.problems[0].place.as_str()),
        (9, 1, "line 2")
    );
}
