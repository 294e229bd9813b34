//! `kevctl kev explain`.

use advisory::CveId;
use chrono::Utc;
use kev::explain::{Coverage, Explanation, Finding, explain};
use serde_json::json;
use sqlx::PgPool;

use super::changes;
use crate::output::{Output, Page, or_blank};

pub(super) async fn run(pool: &PgPool, output: &Output, cves: &[CveId]) -> anyhow::Result<()> {
    let (mut connection, mut explanations) = (pool.acquire().await?, Vec::new());
    for cve in cves {
        explanations.push(explain(&mut connection, cve, Utc::now()).await?);
    }
    match explanations.as_slice() {
        [only] => output.result(only, |page| write(page, only)),
        several => output.result(&json!({"explanations": several}), |page| {
            for explanation in several {
                write(page, explanation);
                page.line("");
            }
        }),
    }
}

fn write(page: &mut Page, it: &Explanation) {
    page.line(format_args!("{}: {}", it.cve_id, it.summary));
    if let Some(change) = &it.changed_since_run {
        page.line(change);
    }
    if it.coverage != Coverage::Known {
        return;
    }
    let Explanation { title, .. } = it;
    page.fields([
        ("title", Some(title.text.clone())),
        ("title from", Some(title.rank.to_string())),
        ("what to do", Some(it.required_action.clone())),
        ("last seen", it.last_seen.map(|day| day.to_string())),
        ("path", it.path.map(|path| path.to_string())),
        ("reasons", Some(it.reasons.join(", "))),
        ("networks", Some(Vec::from_iter(it.networks.iter().map(ToString::to_string)).join(", "))),
        ("CVSS", it.cvss_score.map(|score| format!("{score:.1} (context, not evidence)"))),
        ("EPSS", it.epss.in_words()),
        ("last stored", it.last_evaluated_at.map(|time| time.format("%F %T UTC").to_string())),
    ]);
    let products = it.affected_products.iter();
    page.table(
        ["Affected product", "Vendor", "Fixed in"],
        products
            .map(|it| [it.product.clone(), or_blank(it.vendor.as_ref()), it.fixed_in.join(", ")]),
    );
    page.table(
        ["Tier", "Source", "Evidence", "Counts", "First", "Last", "Link"],
        it.evidence.iter().map(row),
    );
    let denial = |one: &Finding| {
        [one.source.clone(), one.text.clone(), or_blank(one.date), or_blank(one.link.as_ref())]
    };
    page.table(["Source", "Seen and not counted", "Date", "Link"], it.denials.iter().map(denial));
    let listings = it.also_listed_by.iter().flat_map(|listing| {
        let reports = listing
            .reports
            .iter()
            .map(|report| [String::new(), or_blank(report.date), report.url.clone()]);
        [[listing.name(), or_blank(listing.date_added), String::new()]].into_iter().chain(reports)
    });
    page.table(["Also listed by", "Date", "Report that it cites"], listings);
    page.table(["Also stored"], it.also_stored.iter().map(|sentence| [sentence.clone()]));
    let ways = it.missing.iter().map(|way| [way.path.to_string(), way.text.clone()]);
    page.table(["Would qualify by", "With any one of these"], ways);
    changes::write(page, &it.history);
    it.attributions.iter().for_each(|credit| page.line(credit));
}

fn row(finding: &Finding) -> [String; 7] {
    [
        finding.tier.to_string(),
        finding.source.clone(),
        finding.text.clone(),
        finding.weight(),
        or_blank(finding.date),
        or_blank(finding.last_date),
        or_blank(finding.link.as_ref()),
    ]
}
