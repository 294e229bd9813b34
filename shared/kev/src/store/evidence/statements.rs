//! The statements that read evidence, made once from the registry.

use std::{collections::BTreeSet, sync::LazyLock};

use database::conditions::sql_list;
use rule::{Source, Storage};

use super::{
    adapters::{self, Adapter},
    exploits,
    select::{Detail, Select, for_each_cve},
};

pub(super) static TO_JUDGE: LazyLock<String> = LazyLock::new(|| observations(Detail::ToJudge));
pub(super) static TO_SHOW: LazyLock<String> = LazyLock::new(|| observations(Detail::ToShow));

/// Only Tier C.
pub(super) static ARTEFACTS: LazyLock<String> = LazyLock::new(|| {
    let (detail, is_artefact) = (Detail::ToShow, |source: Source| !source.makes_candidates());
    let selects = adapters(is_artefact, detail).flat_map(|adapter| adapter.selects);
    let others = for_each_cve(selects.chain(own(is_artefact)), detail);
    format!("{others} UNION ALL {}", exploits::artefacts())
});

/// Every CVE with a Tier A or B row, above its threshold or not, and every stored entry.
pub(super) static CANDIDATES: LazyLock<String> = LazyLock::new(|| {
    let linked = exploits::candidates();
    let own = own_names(Source::makes_candidates).map(|names| {
        format!("SELECT cve_id FROM kevctl_observation WHERE source IN ({names}) AND NOT is_denial")
    });
    let others = adapters(Source::makes_candidates, Detail::ToJudge)
        .filter_map(|adapter| adapter.candidates);
    let others = Vec::from_iter(others.chain(own)).join(") UNION (");
    // OFFSET keeps the pattern from being tried on every source row.
    format!(
        r#"SELECT cve FROM (({linked}) UNION ({others}) OFFSET 0) sourced (cve)
           WHERE cve ~ '^CVE-[0-9]{{4}}-[0-9]{{4,}}$'
           UNION SELECT "cveID" FROM "Kev" WHERE source = 'vulnetix'"#
    )
});

/// The name of each place that holds evidence and is not empty.
pub(super) static STORES_WITH_ROWS: LazyLock<String> = LazyLock::new(|| {
    let table =
        |name: &str| format!(r#"SELECT 'table {name}' WHERE EXISTS (SELECT FROM "{name}")"#);
    let probes = Source::stores().flat_map(|(_, storage)| match storage {
        Storage::Table(which) => adapters::of(which, Detail::ToJudge).watched.iter().map(|name| table(name)).collect(),
        // min() goes to the index, where EXISTS would scan the whole table for a source that is absent.
        Storage::Exploits(name) => vec![
            format!(r#"SELECT 'exploit source {name}' WHERE (SELECT min("exploitId") FROM "Exploit" WHERE source = '{name}') IS NOT NULL"#),
            table("ExploitCVE"),
        ],
        Storage::Own { feed } => {
            vec![format!("SELECT 'the evidence from {feed}' WHERE EXISTS (SELECT FROM kevctl_observation WHERE feed = '{feed}')")]
        }
    });
    Vec::from_iter(BTreeSet::from_iter(probes)).join(" UNION ALL ")
});

fn observations(detail: Detail) -> String {
    let selects = adapters(|_| true, detail).flat_map(|adapter| adapter.selects);
    for_each_cve(selects.chain(own(|_| true)), detail)
}

fn adapters(is_wanted: fn(Source) -> bool, detail: Detail) -> impl Iterator<Item = Adapter> {
    let tables = Source::stores().filter_map(|(source, storage)| match storage {
        Storage::Table(table) if is_wanted(source) => Some(table),
        _ => None,
    });
    BTreeSet::from_iter(tables).into_iter().map(move |table| adapters::of(table, detail))
}

fn own_names(is_wanted: fn(Source) -> bool) -> Option<String> {
    let own = Source::stores()
        .filter(|&(source, storage)| is_wanted(source) && matches!(storage, Storage::Own { .. }));
    Some(sql_list(own.map(|(source, _)| source))).filter(|names| !names.is_empty())
}

fn own(is_wanted: fn(Source) -> bool) -> Option<Select> {
    let from = format!(
        "kevctl_observation WHERE cve_id = c.cve AND source IN ({})",
        own_names(is_wanted)?
    );
    Some(Select {
        is_denial: "is_denial".into(),
        measure: "measure",
        first: "first_at",
        last: "last_at",
        words: "words",
        author: "author",
        link: "link",
        ..Select::new("source", from)
    })
}
