//! `kevctl watch`.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

use anyhow::ensure;
use chrono::Utc;
use clap::{Args, Subcommand};
use kev::watch::{self, Subject};
use rule::counted;
use scans::Report;
use serde_json::json;

use super::reports;
use crate::{
    exit::Exit,
    output::{Output, shortened},
    session::Session,
};

/// An alert names this many of the places where a CVE was found.
const MAX_PLACES_NAMED: usize = 3;

#[derive(Subcommand)]
pub(crate) enum Watch {
    /// Save a watch, in place of any with its name, and print what is listed of it now
    Add(Add),
    /// Print the watches, or all that one has been told
    List {
        /// The watch whose alerts to print
        name: Option<String>,
    },
    /// Forget a watch
    Remove {
        /// Its name
        name: String,
    },
}

#[derive(Args)]
pub(crate) struct Add {
    /// What its alerts will call it
    name: String,
    /// Reports in any format that `check` reads. Without these, a vendor or a product, standard input
    #[arg(value_name = "FILE", conflicts_with_all = ["vendor", "product"])]
    files: Vec<PathBuf>,
    /// Vendors with this in their name
    #[arg(long)]
    vendor: Option<String>,
    /// Products with this in their name
    #[arg(long)]
    product: Option<String>,
}

impl Watch {
    pub(super) async fn run(self, output: &Output) -> anyhow::Result<Exit> {
        let session = Session::open(output).await?;
        match self {
            Self::Add(add) => add.run(&session, output).await,
            Self::List { name: None } => list(&session, output).await,
            Self::List { name: Some(name) } => {
                let watches = watch::all(session.pool()).await?;
                ensure!(
                    watches.iter().any(|it| it.name == name),
                    "there is no watch named {name:?}"
                );
                let alerts = watch::alerts_of(session.pool(), &name).await?;
                output.result(&json!({"alerts": alerts}), |page| {
                    alerts.iter().for_each(|it| page.line(it))
                })
            }
            Self::Remove { name } => {
                ensure!(
                    watch::remove(session.pool(), &name).await?,
                    "there is no watch named {name:?}"
                );
                output.result(&json!({"removed": name}), |page| {
                    page.line(format_args!("Removed {name}."))
                })
            }
        }?;
        Ok(Exit::Done)
    }
}

impl Add {
    async fn run(self, session: &Session, output: &Output) -> anyhow::Result<()> {
        let Self { name, files, vendor, product } = self;
        let subject = match vendor.is_some() || product.is_some() {
            true => Subject::Named { vendor, product },
            false => Subject::Scan(places_by_cve(&reports::read(files).await?)),
        };
        let listed = watch::save(session.pool(), &name, &subject, Utc::now()).await?;
        output.result(&json!({"name": name, "listed": listed}), |page| {
            let rows = listed.iter().map(|it| {
                [
                    it.cve_id.clone(),
                    it.catalogue_name().to_owned(),
                    shortened(&it.vulnerability_name, 90),
                ]
            });
            page.table(["CVE", "Listed by", "Name"], rows);
            let count = counted(listed.len() as i64, "CVE of it is", "CVEs of it are");
            page.line(format_args!(
                "Watching {name}. {count} listed already. Each run will announce what is new."
            ));
        })
    }
}

fn places_by_cve(reports: &[(String, Report)]) -> BTreeMap<String, String> {
    let mut places = BTreeMap::<&str, BTreeSet<&str>>::new();
    for finding in reports.iter().flat_map(|(_, report)| &report.findings) {
        places.entry(finding.cve.as_str()).or_default().extend(finding.place.name());
    }
    let in_words = |names: BTreeSet<&str>| {
        let named =
            names.iter().take(MAX_PLACES_NAMED).map(|name| advisory::inert(&shortened(name, 50)));
        let rest = names.len().saturating_sub(MAX_PLACES_NAMED);
        rule::and_list(named.chain((rest > 0).then(|| format!("{rest} more"))))
    };
    places.into_iter().map(|(cve, names)| (cve.to_owned(), in_words(names))).collect()
}

async fn list(session: &Session, output: &Output) -> anyhow::Result<()> {
    let watches = watch::all(session.pool()).await?;
    output.result(&json!({"watches": watches}), |page| {
        let rows = watches.iter().map(|it| {
            let scan =
                it.cves.map(|count| format!("a scan with {}", counted(count, "CVE", "CVEs")));
            let vendor = it.vendor.as_ref().map(|name| format!("the vendor {name}"));
            let product = it.product.as_ref().map(|name| format!("the product {name}"));
            let subject = rule::and_list([scan, vendor, product].into_iter().flatten());
            [
                it.name.clone(),
                subject,
                it.announced.to_string(),
                it.saved_at.date_naive().to_string(),
            ]
        });
        page.table(["Name", "Watches", "CVEs told of", "Saved"], rows);
        if watches.is_empty() {
            page.line(
                "Nothing is watched. `kevctl watch add` saves a scan, a vendor or a product.",
            );
        }
    })
}
