//! The world outside Postgres, in memory. `tests/e2e` covers the real clients.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::Cursor,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
};

use async_trait::async_trait;
use chrono::{DateTime, TimeDelta, Utc};
use fanout::{Archive, BoxError, Notice, Notifier};
use relink::{BodyReader, BodyStore};

/// Stands still until it is moved.
#[derive(Clone)]
pub struct TestClock(Arc<Mutex<DateTime<Utc>>>);

impl Default for TestClock {
    fn default() -> Self {
        Self(Arc::new(Mutex::new("2027-01-02T10:30:00Z".parse().unwrap())))
    }
}

impl TestClock {
    pub fn now(&self) -> DateTime<Utc> {
        *self.0.lock().unwrap()
    }

    pub fn advance(&self, minutes: i64) {
        *self.0.lock().unwrap() += TimeDelta::minutes(minutes);
    }
}

/// The topic and the archive.
#[derive(Default)]
pub struct Outputs {
    pub notices: Mutex<Vec<Notice>>,
    pub objects: Mutex<BTreeMap<String, String>>,
    pub is_down: AtomicBool,
}

impl Outputs {
    /// Say, "task.completed green", for each notice since this was last called.
    pub fn take_events(&self) -> Vec<String> {
        let mut notices = self.notices.lock().unwrap();
        notices.drain(..).map(|notice| format!("{} {}", notice.event, notice.tone)).collect()
    }

    pub fn last_notice(&self) -> String {
        self.notices.lock().unwrap().last().unwrap().lines.join("\n")
    }

    pub fn objects_under(&self, prefix: &str) -> Vec<String> {
        let objects = self.objects.lock().unwrap();
        let found = objects.iter().filter(|(key, _)| key.starts_with(prefix));
        found.map(|(_, json)| json.clone()).collect()
    }
}

fn unless(is_down: &AtomicBool) -> Result<(), BoxError> {
    if is_down.load(SeqCst) { Err("the service is down".into()) } else { Ok(()) }
}

#[async_trait]
impl Notifier for Outputs {
    async fn publish(&self, notice: &Notice) -> Result<(), BoxError> {
        unless(&self.is_down).map(|()| self.notices.lock().unwrap().push(notice.clone()))
    }
}

#[async_trait]
impl Archive for Outputs {
    async fn put(&self, key: &str, file: &std::path::Path) -> Result<(), BoxError> {
        unless(&self.is_down)?;
        self.objects.lock().unwrap().insert(key.to_owned(), std::fs::read_to_string(file)?);
        Ok(())
    }
}

/// The exploit bucket.
#[derive(Default)]
pub struct Bodies {
    objects: Mutex<BTreeMap<String, Vec<u8>>>,
    pub forbidden: Mutex<BTreeSet<String>>,
    pub is_down: AtomicBool,
    pub downloads: AtomicUsize,
}

impl Bodies {
    pub fn put(&self, key: &str, body: impl Into<Vec<u8>>) {
        self.objects.lock().unwrap().insert(key.to_owned(), body.into());
    }
}

#[async_trait]
impl BodyStore for Bodies {
    async fn open(&self, key: &str) -> Result<Option<BodyReader>, BoxError> {
        unless(&self.is_down)?;
        if self.forbidden.lock().unwrap().contains(key) {
            return Err("access denied".into());
        }
        let body = self.objects.lock().unwrap().get(key).cloned();
        self.downloads.fetch_add(usize::from(body.is_some()), SeqCst);
        Ok(body.map(|body| Box::pin(Cursor::new(body)) as BodyReader))
    }
}
