//! EPSS is shown and sorted by, and lists nothing.

use feeds::Kind;
use kev::catalogue::{self, Search, Sort};

use crate::support::{
    Db,
    facts::{Fact::*, cve},
};

fn scores(model: &str, day: &str, rows: &[(usize, &str)]) -> String {
    let rows = rows.iter().map(|(number, score)| format!("{},{score},0.5\n", cve(*number)));
    format!(
        "#model_version:{model},score_date:{day}T00:00:00+0000\ncve,epss,percentile\n{}",
        String::from_iter(rows)
    )
}

async fn by_score(db: &Db) -> Vec<(String, Option<f64>)> {
    let found = catalogue::search(db.pool(), &Search { sort: Sort::Epss, ..Search::default() })
        .await
        .unwrap();
    assert!(found.attributions.concat().contains("FIRST"));
    found.entries.into_iter().map(|entry| (entry.cve_id, entry.epss.epss)).collect()
}

#[tokio::test]
async fn the_newest_scores_of_one_model_order_the_list() {
    let db = Db::new().await;
    db.give_all(0..3, &[Reported]).await;
    db.give(&cve(3), &[Surge]).await;
    let imported = db
        .import(
            Kind::Epss,
            scores("v1", "2026-02-01", &[(1, "0.1"), (2, "0.2"), (3, "0.99"), (4, "7")]),
        )
        .await;
    assert!(imported.problems[0].why.contains("from 0 to 1"));
    db.run().await;
    let first = [(cve(2), Some(0.2)), (cve(1), Some(0.1)), (cve(0), None)];
    assert_eq!(by_score(&db).await, first);
    assert_eq!(db.explain(&cve(3)).await.epss.epss, Some(0.99));

    assert_eq!(db.import(Kind::Epss, scores("v1", "2026-01-01", &[(1, "0.9")])).await.outdated, 1);
    assert_eq!(by_score(&db).await, first);
    db.import(Kind::Epss, scores("v2", "2026-03-01", &[(0, "0.3")])).await;
    assert_eq!(by_score(&db).await, [(cve(0), Some(0.3)), (cve(1), None), (cve(2), None)]);
}
