//! A database of a test's own, with a clock and outputs that the test controls.

use std::sync::{
    Arc, LazyLock,
    atomic::{AtomicUsize, Ordering},
};

use database::{Address, Database};
use sqlx::{AssertSqlSafe, Executor, PgPool, Row};
use tokio::sync::OnceCell;

use super::{Bodies, Cluster, Outputs, TestClock, facts::Fact::ListedBy};

/// Sorts digits as numbers and ignores case at first, so it disagrees with Rust wherever it can.
const UNLIKE_RUST: &str = "TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en-u-kn'";

static SHARED: LazyLock<Cluster> = LazyLock::new(Cluster::start);
static TEMPLATE: OnceCell<()> = OnceCell::const_new();

pub struct Db {
    pub url: String,
    pub database: Database,
    pub clock: TestClock,
    pub outputs: Arc<Outputs>,
    pub bodies: Arc<Bodies>,
    name: Option<String>,
}

fn address(url: &str) -> Address {
    Address::parse("the test's URL", &url.into()).unwrap()
}

async fn administer(statement: String) {
    let mut connection = address(&SHARED.url("postgres")).connect().await.unwrap();
    connection.execute(AssertSqlSafe(statement)).await.unwrap();
}

impl Db {
    /// With one entry of each authority's and nothing else, so that a run neither waits nor warns.
    pub async fn new() -> Self {
        let db = Self::empty().await;
        db.add_authorities().await;
        db
    }

    pub async fn add_authorities(&self) {
        self.give("CVE-1999-0001", &[ListedBy("CISA"), ListedBy("enisa")]).await;
    }

    /// Migrated and empty.
    pub async fn empty() -> Self {
        let make_template = async || {
            administer(format!("CREATE DATABASE migrated {UNLIKE_RUST}")).await;
            Self::at(SHARED.url("migrated")).migrate().await;
        };
        TEMPLATE.get_or_init(make_template).await;
        Self::create("TEMPLATE migrated").await
    }

    /// With no tables.
    pub async fn blank() -> Self {
        Self::create("").await
    }

    pub fn at(url: String) -> Self {
        let database = Database::new(&address(&url), None, 12);
        let (clock, outputs, bodies) = Default::default();
        Self { url, database, clock, outputs, bodies, name: None }
    }

    async fn create(options: &str) -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let name = format!("test_{}", COUNT.fetch_add(1, Ordering::Relaxed));
        administer(format!("CREATE DATABASE {name} {options}")).await;
        Self { name: Some(name.clone()), ..Self::at(SHARED.url(&name)) }
    }

    /// A copy of its rows. It closes this one's connections for good.
    pub async fn copy(&self) -> Self {
        self.pool().close().await;
        let copy = Self::create(&format!("TEMPLATE {}", self.name.as_ref().unwrap())).await;
        copy.clock.advance((self.clock.now() - copy.clock.now()).num_minutes());
        Self { bodies: self.bodies.clone(), ..copy }
    }

    /// For tests that make hundreds. The rest go with the server.
    pub async fn discard(self) {
        administer(format!("DROP DATABASE {} (FORCE)", self.name.unwrap())).await;
    }

    pub fn read_evidence_from(&mut self, replica: &Self) {
        self.database = Database::new(&address(&self.url), Some(&address(&replica.url)), 12);
    }

    pub async fn migrate(&self) -> database::Migrated {
        database::migrate(address(&self.url).connect().await.unwrap()).await.unwrap()
    }

    pub fn pool(&self) -> &PgPool {
        self.database.primary()
    }

    /// Runs statements, and gives each row with its columns joined by `|`.
    pub async fn sql(&self, statements: impl Into<String>) -> Vec<String> {
        let statements = statements.into();
        let rows = sqlx::raw_sql(AssertSqlSafe(statements.clone())).fetch_all(self.pool()).await;
        let rows = rows.unwrap_or_else(|error| panic!("{statements}: {error}"));
        let joined = rows.iter().map(|row| {
            let cells = (0..row.len()).map(|column| row.get_unchecked::<Option<&str>, _>(column));
            Vec::from_iter(cells.map(Option::unwrap_or_default)).join("|")
        });
        joined.collect()
    }

    pub async fn one(&self, query: impl Into<String>) -> String {
        self.sql(query).await.join("\n")
    }

    /// Every row outside the run ledger, with its transaction id, so that a rewrite shows too.
    pub async fn everything(&self) -> Vec<String> {
        self.rows_of("NOT IN ('kevctl_run', 'kevctl_shard')").await
    }

    /// The same for the tables whose names meet a condition.
    pub async fn rows_of(&self, condition: &str) -> Vec<String> {
        let union = format!(
            "SELECT string_agg(format('SELECT %L, xmin::text, t::text FROM %1$I t', tablename), ' UNION ALL ')
             FROM pg_tables WHERE schemaname = 'public' AND tablename {condition}"
        );
        let mut rows = self.sql(self.one(union).await).await;
        rows.sort_unstable();
        rows
    }
}
