//! What advisories say that the platform's tables have no place for.

use advisory::Supplement;
use sqlx::{PgConnection, types::Json};

use super::{Context, changed_rows};

/// Stores this feed's supplement on each CVE. A blank one removes the stored one.
pub(super) async fn replace<'a>(
    transaction: &mut PgConnection,
    supplements: impl Iterator<Item = (&'a str, &'a Supplement)>,
    context: Context,
) -> sqlx::Result<u64> {
    let blank = Supplement::default();
    let (cves, supplements): (Vec<_>, Vec<_>) =
        supplements.map(|(cve, it)| (cve, (*it != blank).then_some(Json(it)))).unzip();
    changed_rows!(
        transaction,
        "WITH given AS (SELECT * FROM unnest($2::text[], $3::jsonb[]) given (cve, supplement)),
         removed AS (
             DELETE FROM kevctl_supplement
             WHERE feed = $1 AND cve_id = ANY (ARRAY(SELECT cve FROM given WHERE supplement IS NULL)) RETURNING 1),
         changed AS (
             INSERT INTO kevctl_supplement AS s SELECT cve, $1, supplement FROM given WHERE supplement IS NOT NULL
             ON CONFLICT (cve_id, feed) DO UPDATE SET supplement = excluded.supplement
             WHERE s.supplement <> excluded.supplement RETURNING 1)
         SELECT (SELECT count(*) FROM removed) + (SELECT count(*) FROM changed)",
        context.kind.to_string(),
        cves,
        supplements,
    )
}
