//! Which of some pasted ids are exploited, by this list or an authority's.

use advisory::CveId;
use chrono::Utc;
use kev::exploited::{self, Exploitation, LookedUp};
use maud::{Markup, html};
use rule::{and_list, counted};
use sqlx::PgPool;

use super::parts;

/// The table, and the credits that go with it.
pub(super) async fn table(
    pool: &PgPool,
    cves: &[CveId],
    is_current: bool,
) -> sqlx::Result<(Markup, Vec<&'static str>)> {
    let (now, unlisted) = (Utc::now(), Exploitation::default());
    let LookedUp { by_cve, attributions } =
        exploited::look_up(pool, cves.iter().map(ToString::to_string).collect(), now).await?;
    let mut rows = Vec::from_iter(
        cves.iter().map(|cve| (cve.as_str(), by_cve.get(cve.as_str()).unwrap_or(&unlisted))),
    );
    rows.sort_by(|(_, a), (_, b)| a.compare(b, now.date_naive()));
    let exploited = rows.iter().filter(|(_, it)| it.exploited).count();
    let table = html! {
        p role="status" {
            strong { "Of " (counted(rows.len() as i64, "id", "ids")) ", " (exploited) @if exploited == 1 { " is" } @else { " are" } }
            @if is_current { strong { " known to be exploited." } } @else { strong { " on the stored lists." } }
            " Ids are looked up in CISA's and ENISA's lists too, and no filter applies."
        }
        table.rows.entries {
            thead { tr { th { "CVE" } th { "Vulnerability" } th { "Listed by" } th { "Last seen" } th { "EPSS" } } }
            tbody { @for (cve, it) in rows { (row(cve, it)) } }
        }
    };
    Ok((table, attributions))
}

fn row(cve: &str, it: &Exploitation) -> Markup {
    html! {
        tr {
            td.id { a data-row href=(parts::why_address(cve)) { (cve) } }
            td.name {
                @if let Some(name) = &it.vulnerability_name { bdi { (name) } }
                @if !it.exploited { small { a href=(parts::why_address(cve)) { "Why is " (cve) " not listed?" } } }
            }
            td {
                @if it.exploited { span.tag.tier-a { "Exploited" } small { (and_list(&it.listed_by)) } }
                @else if it.listed_by.is_empty() { span.tag { "Not listed" } }
                @else { span.tag.tier-b { "Only " (and_list(&it.listed_by)) } }
            }
            td.date data-label=[it.last_seen.map(|_| "Last seen")] { @if it.last_seen.is_some() { (parts::last_seen(it.last_seen)) } }
            td.date data-label=[it.epss.epss.map(|_| "EPSS")] { (parts::epss(it.epss.epss)) }
        }
    }
}
