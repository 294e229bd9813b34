//! What reviewers do, alone, against each other and against a sweep.

use std::sync::Arc;

use async_trait::async_trait;
use fanout::BoxError;
use feeds::Kind;
use futures::future::join_all;
use relink::{
    BodyReader, BodyStore, RelinkJob, RelinkRequest,
    review::{self, Acting, Filter, GcveBody, Holder, NewAdvisory, ReviewError, Subject},
};
use tokio::sync::Barrier;

use super::review_of;
use crate::{
    feeds::sample,
    support::{
        Bodies, Db, assert_refused,
        facts::{Fact::*, cve},
        here, size,
    },
};

fn acting(db: &Db) -> Acting<'static> {
    Acting { reviewer: "reviewer", why: None, now: db.clock.now() }
}

fn on(uuid: &str) -> Subject<'_> {
    Subject { uuid, version: None }
}

async fn mint(db: &Db, uuid: &str, id: &str) -> Result<(), ReviewError> {
    let body = GcveBody::parse(id, db.clock.now().into()).unwrap();
    let new = NewAdvisory { body: &body, title: "A flaw", description: "Made up." };
    review::mint(db.pool(), on(uuid), new, acting(db)).await
}

async fn queue_of(names: &[&str]) -> Db {
    let db = Db::new().await;
    db.give(&cve(1), &[Record("cve.org", "PUBLISHED")]).await;
    for name in names {
        db.orphan(name, "exploitdb", None, None).await;
    }
    db.sweep().await;
    db
}

#[tokio::test]
async fn one_absent_id_refuses_an_attach_whole() {
    let db = queue_of(&["1"]).await;
    let before = db.everything().await;
    assert_refused(
        review::attach(db.pool(), on("1"), &[cve(1), cve(2)], false, acting(&db)).await,
        &cve(2),
    );
    assert_eq!(db.everything().await, before);

    review::attach(db.pool(), on("1"), &[cve(1).to_lowercase()], false, acting(&db)).await.unwrap();
    assert_eq!(review_of(&db, "1").await, "reviewed human_edited");
    assert_eq!(db.one("SELECT method, made_by FROM kevctl_link_origin").await, "attached|reviewer");
}

#[tokio::test]
async fn an_action_on_a_record_that_has_changed_is_refused() {
    let db = queue_of(&["1", "2"]).await;
    let shown = review::show(&mut db.pool().acquire().await.unwrap(), "1", db.clock.now().into())
        .await
        .unwrap();
    db.sql(r#"UPDATE "Exploit" SET "cveIds" = 'something else' WHERE uuid = '1'"#).await;
    for version in [Some(shown.version.as_str()), None] {
        assert_refused(
            review::dismiss(db.pool(), Subject { uuid: "1", version }, acting(&db)).await,
            "has changed",
        );
    }
    review::dismiss(db.pool(), on("2"), acting(&db)).await.unwrap();
    assert_refused(mint(&db, "2", "XPL-2026-1").await, "already decided");
}

/// Holds each fetch until the test has had its turn.
struct Held(Arc<Bodies>, Barrier);

#[async_trait]
impl BodyStore for Held {
    async fn open(&self, key: &str) -> Result<Option<BodyReader>, BoxError> {
        self.1.wait().await;
        self.1.wait().await;
        self.0.open(key).await
    }
}

#[tokio::test]
async fn a_reviewer_who_acts_during_a_sweep_wins() {
    for attaches in [false, true] {
        let db = queue_of(&[]).await;
        db.orphan("1", "exploitdb", None, Some("# CVE: CVE-2026-1002")).await;
        let held = Arc::new(Held(db.bodies.clone(), Barrier::new(2)));
        let runner = db.runner(RelinkJob::new(db.pool().clone(), Some(held.clone()), size(1)));
        let reviewer = async {
            held.1.wait().await;
            match attaches {
                true => drop(
                    review::attach(db.pool(), on("1"), &[cve(1)], false, acting(&db))
                        .await
                        .unwrap(),
                ),
                false => review::dismiss(db.pool(), on("1"), acting(&db)).await.unwrap(),
            }
            held.1.wait().await;
        };
        let (sweep, ()) =
            tokio::join!(runner.run_here(RelinkRequest::default(), false, here(1)), reviewer);
        assert_eq!(sweep.unwrap().details.recovered, 0);
        db.sweep().await;
        assert_eq!(db.links().await, Vec::from_iter(attaches.then_some("1 CVE-2026-1001 cve.org")));
        assert!(review_of(&db, "1").await.starts_with("reviewed human"));
    }
}

#[tokio::test]
async fn a_removed_link_stays_removed_until_it_is_attached() {
    let db = Db::new().await;
    db.import(Kind::Exploitdb, sample(Kind::Exploitdb)).await;
    db.bodies.put("exploits/990002.txt", "# CVE: CVE-2026-9000012");
    db.sweep().await;
    let mut removed = Vec::new();
    for (name, id) in
        [("exploitdb:990001", "CVE-2026-9000008"), ("exploitdb:990002", "CVE-2026-9000012")]
    {
        let uuid = review::find(&mut db.pool().acquire().await.unwrap(), name).await.unwrap();
        assert!(review::unlink(db.pool(), on(&uuid), id, acting(&db)).await.unwrap());
        db.give(id, &[Record("nist-nvd", "PUBLISHED")]).await;
        removed.push((uuid, id));
    }
    db.import(Kind::Exploitdb, sample(Kind::Exploitdb)).await;
    db.sweep_with(RelinkRequest { rescan: true, ..RelinkRequest::default() }).await;
    assert!(db.links().await.is_empty());
    assert_eq!(
        db.one(r#"SELECT count(*) FROM "CVEMetadataReferences""#).await,
        "0",
        "nor its verified mark"
    );

    for (uuid, id) in removed {
        assert_eq!(review_of(&db, &uuid).await, "pending");
        review::attach(db.pool(), on(&uuid), &[id.to_owned()], false, acting(&db)).await.unwrap();
    }
    assert_eq!(db.links().await.len(), 4);
}

#[tokio::test]
async fn of_racing_mints_exactly_one_succeeds() {
    let db = queue_of(&["1", "2", "3", "4"]).await;
    let attempts =
        [("1", "XPL-2026-7"), ("2", "XPL-2026-7"), ("3", "XPL-2026-000007"), ("4", "XPL-2026-07")];
    let results = join_all(attempts.map(|(uuid, id)| mint(&db, uuid, id))).await;
    let refusals = results
        .iter()
        .filter(|one| matches!(one, Err(ReviewError::Taken { next_sequence: 8, .. })));
    assert_eq!(refusals.count(), 3);

    let (uuid, id) = attempts[results.iter().position(Result::is_ok).unwrap()];
    assert_eq!(db.links().await, [format!("{uuid} {id} vulnetix")]);
    assert_eq!(db.one(r#"SELECT "gcveId" FROM "GcveIssuance""#).await, format!("GCVE-110-{id}"));
}

#[tokio::test]
async fn the_dictionary_names_the_holder_and_the_next_sequence() {
    let db = queue_of(&["1"]).await;
    mint(&db, "1", "XPL-2027-9").await.unwrap();
    db.give("VULN-PYPI-2026-000499", &[Record("vulnetix", "PUBLISHED")]).await;
    let (mut connection, year) = (db.pool().acquire().await.unwrap(), db.clock.now().into());
    for (id, holder, next) in [
        ("XPL-2027-09", Some(Holder::GcveIssuance), 10),
        ("VULN-PYPI-2026-499", Some(Holder::CveMetadata), 500),
        ("VULN-2026-499", None, 1),
    ] {
        let found =
            review::dictionary(&mut connection, &GcveBody::parse(id, year).unwrap()).await.unwrap();
        assert_eq!(
            (found.free, found.held_by, found.next_sequence),
            (holder.is_none(), holder, next),
            "{id}"
        );
    }
    assert_eq!(review::offer(&mut connection, year).await.unwrap(), "XPL-2027-10");
}

#[tokio::test]
async fn the_queue_is_filtered_and_paged() {
    let db = queue_of(&["7", "8"]).await;
    db.orphan("seen", "circl-sighting", Some("GHSA-2c3f-4g5h-6j7m"), None).await;
    db.orphan("9", "exploitdb", None, None).await;
    review::dismiss(db.pool(), on("9"), acting(&db)).await.unwrap();
    db.sweep().await;
    for (source, text, offset, total, expected) in [
        (None, Some("made-up"), 0, 3, "7 8"),
        (None, Some("made-up"), 1, 3, "8 seen"),
        (None, Some("made-up"), 2, 3, "seen"),
        (None, Some("made-up"), 3, 3, ""),
        (None, Some("ghsa-2C3F"), 0, 1, "seen"),
        (Some("Exploit-DB"), None, 0, 2, "7 8"),
        (None, Some("EDB-8"), 0, 1, "8"),
        (None, Some("EDB-ID: 8"), 0, 1, "8"),
        (None, Some(&*format!("{} absent", "made ".repeat(30))), 0, 0, ""),
        (None, Some("exploitdb 7 made"), 0, 1, "7"),
        (Some("circl-sighting"), Some("exploitdb 7"), 0, 0, ""),
    ] {
        let filter = Filter {
            source: source.map(Into::into),
            text: text.map(Into::into),
            ..Filter::default()
        };
        let page = review::list(db.pool(), &filter, 2, offset).await.unwrap();
        let uuids = Vec::from_iter(page.items.into_iter().map(|item| item.uuid)).join(" ");
        assert_eq!((page.total, uuids.as_str()), (total, expected));
    }
}

#[tokio::test]
async fn a_search_follows_new_titles_and_finds_another_program_s_reviews() {
    let db = Db::new().await;
    let found = async |text: &str| {
        let filter = Filter { text: Some(text.into()), ..Filter::default() };
        review::list(db.pool(), &filter, 10, 0).await.unwrap().total
    };
    let index =
        |title: &str| format!("id,file,description,verified,codes\n1,exploits/1.txt,{title},0,\n");
    db.import(Kind::Exploitdb, index("Anvil overflow")).await;
    db.sweep().await;
    db.import(Kind::Exploitdb, index("Rocket overflow")).await;
    assert_eq!([found("anvil").await, found("rocket").await], [0, 1]);

    db.sql(r#"UPDATE "Exploit" SET title = 'Magnet overflow'"#).await;
    db.sweep().await;
    assert_eq!([found("rocket").await, found("magnet").await], [0, 1]);

    db.orphan("inherited", "packetstorm", None, None).await;
    db.inherit_review("inherited", "'pending', NULL").await;
    assert_eq!(found("packetstorm inherited").await, 1);
}

#[tokio::test]
async fn the_queue_puts_suggestions_first_and_is_dismissed_as_counted() {
    let db = queue_of(&["100%"]).await;
    db.orphan("shell-1", "packetstorm", None, Some("shellcode")).await;
    db.orphan("z", "packetstorm", None, Some("Much like CVE-2026-1001 was.")).await;
    db.sweep().await;
    let plain = Filter {
        source: Some("packetstorm".into()),
        has_suggestion: Some(false),
        ..Filter::default()
    };
    for (filter, expected) in [
        (Filter::default(), "z 100% shell-1"),
        (Filter { text: Some("%".into()), ..Filter::default() }, "100%"),
        (Filter { text: Some("SHELL".into()), ..Filter::default() }, "shell-1"),
        (plain.clone(), "shell-1"),
    ] {
        let page = review::list(db.pool(), &filter, 10, 0).await.unwrap();
        assert_eq!(
            Vec::from_iter(page.items.into_iter().map(|item| item.uuid)).join(" "),
            expected
        );
    }

    let counted = review::matching(db.pool(), &plain).await.unwrap();
    db.orphan("shell-2", "packetstorm", None, None).await;
    db.sweep().await;
    assert_refused(
        review::dismiss_matching(db.pool(), &plain, &counted, acting(&db)).await,
        "2 items match now",
    );
    let counted = review::matching(db.pool(), &plain).await.unwrap();
    assert_eq!(
        review::dismiss_matching(db.pool(), &plain, &counted, acting(&db)).await.unwrap().dismissed,
        2
    );
    assert_eq!(db.sweep().await.details.queued, 0);
    assert_eq!(review::list(db.pool(), &Filter::default(), 10, 0).await.unwrap().total, 2);
}

#[tokio::test]
async fn a_suggested_cve_is_reserved_and_a_rejected_or_unknown_one_needs_force() {
    let db = queue_of(&["2", "3"]).await;
    db.give(&cve(2), &[Record("cve.org", "REJECTED")]).await;
    db.orphan("1", "exploitdb", None, Some("Much like CVE-2026-1009 was.")).await;
    db.sweep().await;
    let attach = async |uuid, number, force| {
        review::attach(db.pool(), on(uuid), &[cve(number)], force, acting(&db)).await
    };
    attach("1", 9, false).await.unwrap();
    for (uuid, number, cause) in [("2", 2, "has rejected"), ("3", 8, "no source holds")] {
        assert_refused(attach(uuid, number, false).await, cause);
        attach(uuid, number, true).await.unwrap();
    }
    assert_eq!(db.links().await.len(), 3);
}

async fn show(db: &Db, uuid: &str) -> review::ReviewItem {
    review::show(&mut db.pool().acquire().await.unwrap(), uuid, db.clock.now().into())
        .await
        .unwrap()
}

#[tokio::test]
async fn every_decision_is_kept_and_another_program_s_too() {
    let db = queue_of(&[]).await;
    db.orphan("1", "exploitdb", None, None).await;
    db.inherit_review("1", "'reviewed', 'human_edited'").await;
    review::reopen(db.pool(), on("1"), acting(&db)).await.unwrap();
    review::dismiss(db.pool(), on("1"), Acting { why: Some("A hoax."), ..acting(&db) })
        .await
        .unwrap();
    let (version, other) =
        (show(&db, "1").await.version, Acting { reviewer: "other", ..acting(&db) });
    review::attach(
        db.pool(),
        Subject { uuid: "1", version: Some(&version) },
        &[cve(1)],
        false,
        other,
    )
    .await
    .unwrap();
    let history = show(&db, "1").await.history;
    assert_eq!(
        Vec::from_iter(history.iter().map(|it| &*it.action)),
        ["review", "reopen", "dismiss", "attach"]
    );
    assert_eq!(history[2].why.as_deref(), Some("A hoax."));
    let decided = Filter { decided: true, text: Some(cve(1)), ..Filter::default() };
    assert_eq!(review::list(db.pool(), &decided, 9, 0).await.unwrap().items[0].links, [cve(1)]);
}

#[tokio::test]
async fn a_bulk_dismissal_is_reopened_except_where_someone_has_acted_since() {
    let db = queue_of(&["1", "2", "3"]).await;
    let all = Filter::default();
    let counted = review::matching(db.pool(), &all).await.unwrap();
    let bulk = review::dismiss_matching(db.pool(), &all, &counted, acting(&db))
        .await
        .unwrap()
        .bulk_id
        .unwrap();
    review::reopen(db.pool(), on("2"), acting(&db)).await.unwrap();
    review::dismiss(db.pool(), on("2"), acting(&db)).await.unwrap();
    assert_eq!(review::reopen_bulk(db.pool(), &bulk, acting(&db)).await.unwrap(), 2);
    assert_eq!(review::reopen_bulk(db.pool(), &bulk, acting(&db)).await.unwrap(), 0);
    let around_a_decided_one = review::neighbours(db.pool(), &all, "2").await.unwrap();
    assert_eq!(around_a_decided_one, (Some("1".into()), Some("3".into())));
}

#[tokio::test]
async fn reopening_allows_the_link_that_the_dismissal_ruled_out() {
    let db = queue_of(&[]).await;
    db.orphan("1", "nuclei", Some(&cve(1)), None).await;
    review::dismiss(db.pool(), on("1"), acting(&db)).await.unwrap();
    assert_eq!(db.sweep().await.details.relinked, 0);
    review::reopen(db.pool(), on("1"), acting(&db)).await.unwrap();
    assert_eq!(db.sweep().await.details.relinked, 1);
}

#[tokio::test]
async fn an_unlinked_exploit_shows_its_other_suggestions_at_once() {
    let db = queue_of(&[]).await;
    db.orphan("1", "exploitdb", None, Some("# CVE: CVE-2026-1001\nMuch like CVE-2026-1002 was."))
        .await;
    db.sweep().await;
    review::unlink(db.pool(), on("1"), &cve(1), acting(&db)).await.unwrap();
    assert_eq!(show(&db, "1").await.findings.unwrap().suggestions[0].resolves_to[0].id, cve(2));
}
