//! Which imports may run at the same time.

use sqlx::PgConnection;

use super::Rows;
use crate::Kind;

/// What an import holds until it commits. Imports that write the same rows do so in different
/// orders, and would deadlock, so they share a lock and take turns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ImportLock {
    /// On links and the CVE records that they reserve. Sweeps and reviewers wait for it too.
    Links,
    /// On Shadowserver's days, which VulnCheck relays.
    ShadowserverDays,
    /// On rows that no other kind writes.
    Own(Kind),
}

impl Kind {
    /// The lock that its imports take.
    pub fn lock(self) -> ImportLock {
        match (self, self.rows()) {
            (Self::Cve, _) | (_, Rows::Exploits(_)) => ImportLock::Links,
            (Self::Vulncheck | Self::Shadowserver, _) => ImportLock::ShadowserverDays,
            _ => ImportLock::Own(self),
        }
    }
}

impl ImportLock {
    pub(crate) async fn take(self, transaction: &mut PgConnection) -> sqlx::Result<()> {
        let name = match self {
            Self::Links => return resolver::exclude_other_linkers(transaction).await,
            Self::ShadowserverDays => Kind::Shadowserver,
            Self::Own(kind) => kind,
        };
        let lock = sqlx::query("SELECT pg_advisory_xact_lock(hashtext('kevctl import ' || $1))");
        lock.bind(name.to_string()).execute(transaction).await.map(drop)
    }
}
