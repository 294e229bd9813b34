//! Each export of the sample, byte for byte.

use std::{env, fs};

use feeds::Kind;
use kev::{
    catalogue::{Authority, Search},
    export::{Export, Format},
};
use serde_json::Value;
use strum::{VariantArray, VariantNames};

use crate::{
    feeds::sample,
    support::{Db, facts::Fact::*, path},
};

async fn export(db: &Db, format: Format, include: &[Authority]) -> String {
    let search = Search { sources: Authority::with_ours(include), ..Search::default() };
    let export = Export::read(db.pool(), search, format).await.unwrap();
    String::from_utf8(export.render(db.clock.now()).unwrap()).unwrap()
}

async fn sample_catalogue() -> Db {
    let db = Db::empty().await;
    for &kind in <Kind as VariantArray>::VARIANTS {
        db.import(kind, sample(kind)).await;
    }
    db.run().await;
    db
}

#[tokio::test]
async fn each_format_matches_its_snapshot() {
    let db = sample_catalogue().await;
    let own = Format::VARIANTS.iter().map(|&name| (name, name.parse().unwrap(), &[][..]));
    let combined = ("combined", Format::CisaJson, &[Authority::Cisa, Authority::Enisa][..]);
    for (name, format, include) in own.chain([combined]) {
        let (file, text) =
            (path(&format!("fixtures/exports/{name}.snap")), export(&db, format, include).await);
        if env::var_os("UPDATE_SNAPSHOTS").is_some() {
            fs::write(&file, &text).unwrap();
        }
        assert_eq!(text, fs::read_to_string(file).unwrap(), "{name}");
    }
}

#[tokio::test]
async fn the_version_and_release_date_move_with_the_contents_and_only_then() {
    let db = sample_catalogue().await;
    let stamps = async || {
        let file: Value = serde_json::from_str(&export(&db, Format::CisaJson, &[]).await).unwrap();
        [file["catalogVersion"].clone(), file["dateReleased"].clone()]
    };
    let mut last = stamps().await;
    db.run().await;
    assert_eq!(stamps().await, last);
    for step in ["add", "suppress", "remove"] {
        db.clock.advance(60);
        match step {
            "add" => db.give("CVE-2026-1000", &[Msrc(true)]).await,
            "suppress" => db.suppress("CVE-2026-9000001").await,
            _ => db.retract([0]).await,
        }
        db.run().await;
        let now = stamps().await;
        assert!(now[0] != last[0] && now[1].as_str() > last[1].as_str(), "{step}: {now:?}");
        last = now;
    }
}
