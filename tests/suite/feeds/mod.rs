//! The importers.

mod catalogues;
mod corrections;
mod epss;
mod every_kind;
mod honeypot;
mod reported_faults;
mod revisions;
mod rule_files;
mod side_by_side;
mod statements;

use feeds::Kind;

use crate::support::{Db, path};

/// The made-up sample's file of this kind.
pub fn sample(kind: Kind) -> String {
    let mut files = std::fs::read_dir(path(&format!("fixtures/sample/feeds/{kind}"))).unwrap();
    std::fs::read_to_string(files.next().unwrap().unwrap().path()).unwrap()
}

/// The sample, with each text replaced. Each must be there.
fn edited(kind: Kind, edits: &[(&str, &str)]) -> String {
    edits.iter().fold(sample(kind), |text, (old, new)| {
        assert!(text.contains(old), "{old} is not in the {kind} sample");
        text.replace(old, new)
    })
}

/// What the platform's tables hold, whenever it was written.
async fn contents(db: &Db) -> Vec<String> {
    let rows = db.rows_of("NOT LIKE 'kevctl%'").await;
    let mut rows =
        Vec::from_iter(rows.iter().map(|row| row.splitn(3, '|').step_by(2).collect::<String>()));
    rows.sort_unstable();
    rows
}

async fn contents_after(kind: Kind, files: &[&[u8]]) -> Vec<String> {
    let db = Db::empty().await;
    for file in files {
        assert_eq!(db.import(kind, file).await.problems, [], "{kind}");
    }
    let rows = contents(&db).await;
    db.discard().await;
    rows
}
