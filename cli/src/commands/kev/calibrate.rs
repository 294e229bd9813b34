//! `kevctl kev calibrate`.

use chrono::Utc;
use kev::calibrate::{Alternative, Calibration, Observer, Support, Threshold, calibrate};
use sqlx::PgPool;

use crate::output::{Output, Page};

const OBSERVERS_SHOWN: usize = 20;
const CVES_SHOWN: usize = 3;

pub(super) async fn run(pool: &PgPool, output: &Output) -> anyhow::Result<()> {
    let calibration = calibrate(pool, Utc::now()).await?;
    output.result(&calibration, |page| write(page, &calibration))
}

fn write(page: &mut Page, it: &Calibration) {
    page.line(format_args!(
        "The active policy lists {} of {} candidates.",
        it.listed, it.candidates
    ));
    let row = |one: &Support| {
        [one.source.to_string(), one.counted_for.to_string(), one.resting_on_it.to_string()]
    };
    page.table(["Source", "Counts for", "Entries that rest on it"], it.sources.iter().map(row));
    for Threshold { key, value, with_reading, percentiles, alternatives } in &it.thresholds {
        page.line("");
        let [quarter, half, most, nearly_all] = percentiles[..] else {
            page.line(format_args!("{key} = {value}: no candidate has a reading."));
            continue;
        };
        page.line(format_args!(
            "{key} = {value}: {with_reading} with a reading (p25 {quarter}, p50 {half}, p75 {most}, p95 {nearly_all})."
        ));
        let row = |one: &Alternative| {
            let mark = if one.value == *value { " (active)" } else { "" };
            [
                format!("{}{mark}", one.value),
                one.reaching.to_string(),
                some(&one.gained),
                some(&one.lost),
            ]
        };
        page.table(
            ["Value", "Reach it", "The list gains", "The list loses"],
            alternatives.iter().map(row),
        );
    }
    page.line("");
    let rows = [("that meet the rule", it.two_networks), ("listed", it.two_networks_listed)].map(
        |(among, counts)| {
            [
                among.to_owned(),
                counts.actual.to_string(),
                counts.if_relays_voted_as_circl.to_string(),
                counts.falsely_so.to_string(),
            ]
        },
    );
    page.table(["CVEs", "With two networks", "With no relay table", "Falsely so"], rows);
    let row = |one: &Observer| {
        let [sightings, vulnerabilities, resting] =
            [one.sightings, one.vulnerabilities, one.resting_on_it].map(|count| count.to_string());
        [one.source.clone(), one.counts_as.to_string(), sightings, vulnerabilities, resting]
    };
    page.table(
        [
            "CIRCL's sightings, from",
            "Count as",
            "Sightings",
            "Vulnerabilities",
            "Entries that rest on them",
        ],
        it.observers.iter().take(OBSERVERS_SHOWN).map(row),
    );
    if it.observers.len() > OBSERVERS_SHOWN {
        page.line(format_args!("--json has all {} sources.", it.observers.len()));
    }
}

fn some(cves: &[String]) -> String {
    match cves.len() {
        0 => "0".to_owned(),
        count @ ..=CVES_SHOWN => format!("{count}: {}", cves.join(" ")),
        count => format!("{count}: {} …", cves[..CVES_SHOWN].join(" ")),
    }
}
