//! Which imports may run at the same time.

use resolver::Part;
use sqlx::PgConnection;

use super::Rows;
use crate::{Input, Kind};

/// What an import holds until it commits. Imports that write the same rows do so in different
/// orders, and would deadlock, so they share a lock and take turns. `kevctl import` begins
/// with the locks that come first here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ImportLock {
    /// On the CVE records that links point to, and so on all links.
    Advisories,
    /// The same, but shared with sweeps. It is for a single batch of CVE records, which is written
    /// in the order of its ids as a sweep's are, so that neither need wait for the other.
    AdvisoriesInOrder,
    /// On exploits and their links. Sweeps and reviewers wait for it too.
    Exploits,
    /// On Shadowserver's days, which VulnCheck relays.
    ShadowserverDays,
    /// On rows that no other kind writes.
    Own(Kind),
    /// On sightings and their links. It may wait long for [`before_reserving`], so it is last.
    Sightings,
}

impl Kind {
    /// The lock that its imports take.
    pub fn lock(self) -> ImportLock {
        match (self, self.rows()) {
            (Self::Cve, _) => ImportLock::Advisories,
            (Self::Circl, _) => ImportLock::Sightings,
            (_, Rows::Exploits(_)) => ImportLock::Exploits,
            (Self::Vulncheck | Self::Shadowserver, _) => ImportLock::ShadowserverDays,
            _ => ImportLock::Own(self),
        }
    }
}

impl ImportLock {
    /// A part of the CVE list is in memory already, and so can be stored as a single batch.
    pub(crate) fn of(kind: Kind, input: &Input) -> Self {
        if matches!(input, Input::Records(..)) { Self::AdvisoriesInOrder } else { kind.lock() }
    }

    pub(crate) async fn take(self, transaction: &mut PgConnection) -> sqlx::Result<()> {
        use resolver::{exclude_other_linkers, join_other_linkers};
        match self {
            Self::Advisories => exclude_other_linkers(transaction, Part::ALL).await,
            Self::AdvisoriesInOrder => join_other_linkers(transaction).await,
            Self::Exploits => exclude_other_linkers(transaction, &[Part::Exploits]).await,
            Self::Sightings => exclude_other_linkers(transaction, &[Part::Sightings]).await,
            Self::ShadowserverDays => take(transaction, Kind::Shadowserver.into()).await,
            Self::Own(kind) => take(transaction, kind.into()).await,
        }
    }
}

/// An import of sightings and one of exploits may reserve the same CVEs, in different orders. So
/// the first that reserves any makes the other wait, if that one needs to reserve any too.
pub(super) async fn before_reserving(transaction: &mut PgConnection) -> sqlx::Result<()> {
    take(transaction, "reservations").await
}

async fn take(transaction: &mut PgConnection, name: &str) -> sqlx::Result<()> {
    let lock = sqlx::query("SELECT pg_advisory_xact_lock(hashtext('kevctl import ' || $1))");
    lock.bind(name).execute(transaction).await.map(drop)
}
