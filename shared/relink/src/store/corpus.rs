//! What the ids found in bodies lead to. Nothing that a sweep writes changes any of these answers,
//! so its shards may run in any order and a dry run sees what the real one will.

use std::collections::{BTreeSet, HashMap};

use advisory::{AdvisoryId, NamedIds, Year};
use sqlx::PgConnection;

use crate::{Target, TargetState, scan::FoundId};

#[derive(Default)]
pub(crate) struct Corpus {
    /// By the id as found.
    leads: HashMap<String, BTreeSet<String>>,
    /// Exploit-DB entries that name something that cannot be read, beside what can.
    doubtful_entries: BTreeSet<String>,
    states: HashMap<String, TargetState>,
}

impl Corpus {
    pub(crate) async fn look_up(
        connection: &mut PgConnection,
        found: &[&FoundId],
        now: Year,
    ) -> sqlx::Result<Self> {
        let mut corpus = Self::default();
        if found.is_empty() {
            return Ok(corpus);
        }
        corpus.follow_exploit_db_ids(connection, found, now).await?;
        // Bulletins are left out: the references that cite them are too often for another bug.
        let cited = found.iter().filter(|one| {
            !one.is_cve() && one.exploit_db_number().is_none() && !one.id.starts_with("MS")
        });
        let leads: Vec<(String, String)> = sqlx::query_as(include_str!("leads.sql"))
            .bind(Vec::from_iter(cited.map(|one| one.id.as_str())))
            .fetch_all(&mut *connection)
            .await?;
        let own =
            found.iter().filter(|one| one.is_cve()).map(|one| (one.id.clone(), one.id.clone()));
        for (id, target) in leads.into_iter().chain(own) {
            corpus.leads.entry(id).or_default().insert(target);
        }

        corpus.states = states(
            connection,
            &Vec::from_iter(corpus.leads.values().flatten().map(String::as_str)),
        )
        .await?;
        Ok(corpus)
    }

    /// Only what the publisher's index names counts: never an id that was itself recovered, or
    /// that a reviewer took off that entry.
    async fn follow_exploit_db_ids(
        &mut self,
        connection: &mut PgConnection,
        found: &[&FoundId],
        now: Year,
    ) -> sqlx::Result<()> {
        let entries: Vec<(String, Option<String>, Vec<String>)> = sqlx::query_as(
            r#"SELECT 'EDB-' || "exploitId", "cveIds",
                      ARRAY(SELECT advisory_id FROM kevctl_recovered_id WHERE exploit_uuid = uuid
                            UNION ALL SELECT advisory_id FROM kevctl_link_removal WHERE exploit_uuid = uuid)
               FROM "Exploit" WHERE source = 'exploitdb' AND "exploitId" = ANY ((SELECT $1)::text[])"#,
        )
        .bind(Vec::from_iter(found.iter().filter_map(|one| one.exploit_db_number())))
        .persistent(false)
        .fetch_all(connection)
        .await?;
        for (entry, column, excluded) in entries {
            let named = NamedIds::from_column(column.as_deref(), now);
            if !named.refused.is_empty() {
                self.doubtful_entries.insert(entry.clone());
            }
            let ids = named
                .plausible
                .iter()
                .map(AdvisoryId::to_string)
                .filter(|id| !excluded.contains(id));
            self.leads.insert(entry, ids.collect());
        }
        Ok(())
    }

    pub(crate) fn targets(&self, found: &FoundId) -> Vec<Target> {
        let state = |id| self.states.get(id).copied().unwrap_or(TargetState::Unpublished);
        self.leads
            .get(&found.id)
            .into_iter()
            .flatten()
            .map(|id| Target { id: id.clone(), state: state(id) })
            .collect()
    }

    /// The advisory that this id stands for beyond doubt, unless that is rejected.
    pub(crate) fn sole_target(&self, found: &FoundId) -> Option<String> {
        match self.targets(found).as_slice() {
            [only]
                if only.state != TargetState::Rejected
                    && !self.doubtful_entries.contains(&found.id) =>
            {
                Some(only.id.clone())
            }
            _ => None,
        }
    }
}

/// The state of each of these advisories that some source has published or rejected.
pub(crate) async fn states(
    connection: &mut PgConnection,
    ids: &[&str],
) -> sqlx::Result<HashMap<String, TargetState>> {
    let rows: Vec<(String, bool)> = sqlx::query_as(
        r#"SELECT "cveId", bool_or(state = 'REJECTED' AND source IN ('cve.org', 'mitre')) FROM "CVEMetadata"
           WHERE "cveId" = ANY ((SELECT $1)::text[]) AND state <> 'RESERVED' GROUP BY 1"#,
    )
    .bind(ids)
    .fetch_all(connection)
    .await?;
    let state =
        |is_rejected| if is_rejected { TargetState::Rejected } else { TargetState::Published };
    Ok(rows.into_iter().map(|(id, is_rejected)| (id, state(is_rejected))).collect())
}
