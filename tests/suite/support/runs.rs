//! Running the jobs and the importers on a test's database.

use std::{future::pending, num::NonZeroUsize, sync::Arc};

use advisory::CveId;
use fanout::{InProcess, Job, Progress, Runner, Summary};
use feeds::{ImportError, ImportOptions, Imported, Input, Kind};
use kev::{KevDetails, KevJob, KevRequest, explain::Explanation};
use relink::{RelinkDetails, RelinkJob, RelinkRequest};

use super::Db;

pub fn size(count: usize) -> NonZeroUsize {
    NonZeroUsize::new(count).unwrap()
}

pub fn here(concurrency: usize) -> InProcess<impl Future<Output = ()>, impl FnMut(Progress)> {
    InProcess { concurrency: size(concurrency), interrupt: pending(), on_progress: |_| {} }
}

impl Db {
    pub fn runner<J: Job>(&self, job: J) -> Arc<Runner<J>> {
        let clock = self.clock.clone();
        Arc::new(Runner {
            notifier: Some(self.outputs.clone()),
            archive: Some(self.outputs.clone()),
            clock: Arc::new(move || clock.now()),
            ..Runner::new(job, self.pool().clone())
        })
    }

    pub fn kev(&self) -> Arc<Runner<KevJob>> {
        self.runner(KevJob::new(self.database.clone()))
    }

    pub fn relink(&self) -> Arc<Runner<RelinkJob>> {
        self.runner(RelinkJob::new(self.pool().clone(), Some(self.bodies.clone()), size(8)))
    }

    /// The next day's run.
    pub async fn run(&self) -> Summary<KevDetails> {
        self.clock.advance(24 * 60);
        self.run_with(KevRequest::default()).await
    }

    pub async fn run_with(&self, request: KevRequest) -> Summary<KevDetails> {
        self.kev().run_here(request, false, here(2)).await.unwrap()
    }

    pub async fn sweep(&self) -> Summary<RelinkDetails> {
        self.sweep_with(RelinkRequest::default()).await
    }

    pub async fn sweep_with(&self, request: RelinkRequest) -> Summary<RelinkDetails> {
        self.clock.advance(1);
        self.relink().run_here(request, false, here(2)).await.unwrap()
    }

    pub async fn import(&self, kind: Kind, text: impl AsRef<[u8]>) -> Imported {
        self.try_import(kind, text, false).await.unwrap()
    }

    pub async fn try_import(
        &self,
        kind: Kind,
        text: impl AsRef<[u8]>,
        force: bool,
    ) -> Result<Imported, ImportError> {
        let options = ImportOptions { force, now: self.clock.now() };
        feeds::import(
            self.pool(),
            kind,
            Input::Bytes("sample".into(), text.as_ref().into()),
            options,
            |_| {},
        )
        .await
    }

    /// The served catalogue's ids, sorted.
    pub async fn listed(&self) -> Vec<String> {
        let served = kev::catalogue::served(self.pool()).await.unwrap();
        let mut ids: Vec<String> = served.into_iter().map(|entry| entry.cve_id).collect();
        ids.sort_unstable();
        ids
    }

    pub async fn explain(&self, cve: &str) -> Explanation {
        let mut connection = self.pool().acquire().await.unwrap();
        kev::explain::explain(&mut connection, &self.id(cve), self.clock.now()).await.unwrap()
    }

    pub fn id(&self, cve: &str) -> CveId {
        CveId::parse(cve, self.clock.now().into()).unwrap()
    }

    pub async fn suppress(&self, cve: &str) {
        let (id, now) = (self.id(cve), self.clock.now());
        kev::suppression::suppress(self.pool(), &id, "A test.", "analyst", now).await.unwrap();
    }

    pub async fn unsuppress(&self, cve: &str) {
        kev::suppression::unsuppress(self.pool(), &self.id(cve), self.clock.now()).await.unwrap();
    }

    /// Withheld entries too.
    pub async fn stored(&self) -> Vec<String> {
        self.sql(
            r#"SELECT "cveID" FROM "Kev" WHERE source = 'vulnetix' ORDER BY "cveID" COLLATE "C""#,
        )
        .await
    }

    /// Each exploit's links, as "exploit id source".
    pub async fn links(&self) -> Vec<String> {
        self.sql(
            r#"SELECT concat_ws(' ', e."exploitId", j."cveId", j.source) COLLATE "C"
               FROM "ExploitCVE" j JOIN "Exploit" e ON e.uuid = j."exploitUuid" ORDER BY 1"#,
        )
        .await
    }
}
