//! One feed's sync: what its source works with, and the count of what it has done.

use chrono::{DateTime, Utc};
use feeds::{ImportError, ImportOptions, Imported, Input, Kind, Origin, SnapshotImport};
use futures::future::BoxFuture;
use reqwest::Url;
use sqlx::PgPool;
use tokio::sync::watch;

use crate::{
    Synced,
    error::SyncError,
    http::{Download, Http},
};

pub(crate) struct Session<'a> {
    pub(crate) pool: &'a PgPool,
    pub(crate) http: Http,
    pub(crate) kind: Kind,
    pub(crate) address: Url,
    /// The start of the run.
    pub(crate) started_at: DateTime<Utc>,
    pub(crate) force: bool,
    pub(crate) progress: &'a watch::Sender<(u64, u64)>,
    pub(crate) synced: &'a mut Synced,
}

impl<'a> Session<'a> {
    /// An address under the feed's own.
    pub(crate) fn under(&self, segments: &[&str]) -> Url {
        let mut url = self.address.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(segments);
        }
        url
    }

    /// The feed's address, with more parameters.
    pub(crate) fn asking(&self, parameters: &[(&str, &str)]) -> Url {
        let mut url = self.address.clone();
        url.query_pairs_mut().extend_pairs(parameters);
        url
    }

    /// Begins the import of something that is downloaded whole.
    pub(crate) fn begin(&self, name: &str, is_whole_feed: bool) -> SnapshotImport {
        SnapshotImport::new(
            self.kind,
            Origin { name: name.to_owned(), is_whole_feed },
            self.options(),
        )
    }

    /// Imports one file or page of it.
    pub(crate) async fn import(
        &mut self,
        whole: &mut SnapshotImport,
        download: &Download,
    ) -> Result<Imported, SyncError> {
        let imported = whole.import(self.pool, Input::File(download.file.to_path_buf())).await;
        self.count(imported, &download.address)
    }

    /// Withdraws what it no longer has, and says whether nothing was held back.
    pub(crate) async fn finish(&mut self, whole: SnapshotImport) -> Result<bool, SyncError> {
        let withdrawal = whole.finish(self.pool).await?;
        self.synced.withdrawn += withdrawal.withdrawn;
        self.synced.rows_changed += withdrawal.rows_changed;
        if withdrawal.held_back > 0 {
            self.synced.held_back = withdrawal.note;
        }
        Ok(withdrawal.held_back == 0)
    }

    /// Imports records that are only a part of their feed, and may be older than those stored.
    pub(crate) async fn import_part(
        &mut self,
        input: Input,
        address: &str,
    ) -> Result<Imported, SyncError> {
        let imported = self.importer()(input).await;
        self.count(imported, address)
    }

    /// The same for several parts at once. Each result is to be given to [`Self::count`].
    pub(crate) fn importer(
        &self,
    ) -> impl Fn(Input) -> BoxFuture<'a, Result<Imported, ImportError>> + use<'a> {
        let (pool, kind, options) = (self.pool, self.kind, self.options());
        move |input| feeds::import(pool, kind, input, options, |_| {})
    }

    fn options(&self) -> ImportOptions {
        ImportOptions { force: self.force, now: self.started_at }
    }

    /// Adds an import to the sync's totals.
    pub(crate) fn count(
        &mut self,
        imported: Result<Imported, ImportError>,
        address: &str,
    ) -> Result<Imported, SyncError> {
        let imported = imported.map_err(|mut error| {
            error.input = address.to_owned();
            error
        })?;
        let synced = &mut *self.synced;
        synced.records += imported.records;
        synced.rows_changed += imported.rows_changed;
        synced.withdrawn += imported.withdrawn;
        synced.unreadable += imported.unreadable;
        if imported.held_back > 0 {
            synced.held_back = imported.notes.first().cloned();
        }
        if let Some(first) = imported.problems.first() {
            synced.problem.get_or_insert_with(|| format!("{}: {}", first.place, first.why));
        }
        Ok(imported)
    }
}
