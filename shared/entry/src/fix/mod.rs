//! What fixes a flaw, and the advice that follows from it. Nothing is claimed that no record says.

mod advice;
mod bounds;
mod link;
mod prose;

use advisory::{CveId, sort_versions, version_numbers};
use bounds::{Bounds, is_same};
use rule::Policy;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Texts,
    products::{Names, Product},
};

/// Past these, a record lists every model or build, and no reader gains by more.
const MAX_VERSIONS: usize = 100;
const MAX_PRODUCTS: usize = 500;

/// How CNAs mark a record in words, where they do not tag it.
const UNSUPPORTED: [&str; 2] =
    ["unsupported when assigned", "products that are no longer supported"];

/// What is known of a fix.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum FixStatus {
    /// The versions fix it.
    Fixed,
    /// The versions are the last that are known to be affected. No fix is named.
    AffectedThrough,
    /// What is affected is out of support. `versions`, if there are any, are the fixed ones.
    EndOfLife,
    /// No record says.
    #[default]
    Unknown,
}

/// What to patch to.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
pub struct Fix {
    /// What the versions mean.
    pub status: FixStatus,
    /// One for each product or release line, lowest first.
    pub versions: Vec<String>,
    /// The address of the advisory that describes the fix.
    pub url: Option<String>,
}

/// One affected product.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct AffectedProduct {
    /// Null where its record names none.
    pub vendor: Option<String>,
    /// The product's name, without CPE's escapes.
    pub product: String,
    /// The versions of this product that fix it.
    pub fixed_in: Vec<String>,
}

/// What is affected, and what to do.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Remedy {
    /// What to patch to.
    pub fix: Fix,
    /// The entry's own product first.
    pub products: Vec<AffectedProduct>,
    /// The fix in words.
    pub action: String,
}

impl Remedy {
    /// From a CVE's texts.
    pub fn of(cve: &CveId, texts: &Texts, has_snort_rule: bool, policy: &Policy) -> Self {
        Self::for_products(&texts.products(policy), cve, texts, has_snort_rule, policy)
    }

    /// The same, where the texts' products have been worked out already.
    pub(crate) fn for_products(
        products: &[Product],
        cve: &CveId,
        texts: &Texts,
        has_snort_rule: bool,
        policy: &Policy,
    ) -> Self {
        let descriptions = texts.english_descriptions(policy);
        let named_affected = named_affected(products);
        let bounded = Vec::from_iter(products.iter().map(|product| {
            let mut bounds = Bounds::of(product.ranges);
            if product.is_enrichment {
                bounds.fixed.retain(|fix| {
                    !named_affected.iter().any(|affected| is_same(fix, affected))
                        && !descriptions.iter().any(|text| prose::lists_as_affected(text, fix))
                });
            }
            (product, bounds)
        }));
        let Bounds { mut fixed, mut through } =
            best_bounds(&bounded, &named_affected, &descriptions, texts);
        let is_unsupported = texts.cna.as_ref().is_some_and(|it| it.is_unsupported)
            || descriptions.iter().any(|text| {
                let text = text.to_lowercase();
                UNSUPPORTED.iter().any(|mark| text.contains(mark))
            });
        let highest_fix = fixed.last().map(|version| version_numbers(version));
        let left_unfixed =
            through.last().filter(|last| Some(version_numbers(last)) > highest_fix).cloned();
        for versions in [&mut fixed, &mut through] {
            versions.drain(..versions.len().saturating_sub(MAX_VERSIONS));
        }
        let (status, versions) = match (is_unsupported, fixed.is_empty(), through.is_empty()) {
            (true, ..) => (FixStatus::EndOfLife, fixed),
            (_, false, _) => (FixStatus::Fixed, fixed),
            (_, _, false) => (FixStatus::AffectedThrough, through),
            _ => (FixStatus::Unknown, Vec::new()),
        };
        let fix = Fix { status, versions, url: link::advisory(cve, texts, &descriptions) };
        let products = affected_products(bounded, texts);
        let caveats = advice::Caveats {
            left_unfixed,
            has_other_products: products.iter().any(|it| it.fixed_in.is_empty())
                && products.iter().any(|it| !it.fixed_in.is_empty()),
            names_later_release: fix.versions.last().is_some_and(|highest| {
                let numbers = version_numbers(highest);
                descriptions.iter().any(|text| prose::names_release_after(text, &numbers))
            }),
            has_snort_rule,
        };
        Self { action: advice::required_action(&fix, &caveats), fix, products }
    }
}

/// The first source that names a fix: the CNA's ranges, its words, an enricher's ranges, and then
/// Microsoft's builds. No later source can call a version fixed that an earlier one calls affected.
fn best_bounds(
    bounded: &[(&Product, Bounds)],
    named_affected: &[&String],
    descriptions: &[&str],
    texts: &Texts,
) -> Bounds {
    let ranges = |is_enrichment: bool| {
        let rows = bounded.iter().filter(|(product, _)| product.is_enrichment == is_enrichment);
        // A distribution's package versions would mean nothing beside the name of what it packages.
        let vendor = rows.clone().next().map(|(lead, _)| &lead.names.vendor);
        let rows = rows.filter(|(it, _)| Some(&it.names.vendor) == vendor);
        sum(rows.map(|(_, bounds)| bounds.clone()))
    };
    let words = || {
        let solutions = texts.cna.iter().flat_map(|it| &it.solutions).map(String::as_str);
        sum(descriptions.iter().copied().chain(solutions).map(prose::in_text)).settled()
    };
    let builds = || {
        let products = texts.microsoft.iter().flat_map(|it| &it.products);
        Bounds {
            fixed: products.flat_map(|(_, builds)| builds.clone()).collect(),
            through: Vec::new(),
        }
    };
    let sources: [&dyn Fn() -> Bounds; 4] = [&|| ranges(false), &words, &|| ranges(true), &builds];
    let mut through = Vec::<String>::new();
    for (rank, source) in sources.into_iter().enumerate() {
        let mut next = source();
        if rank > 0 {
            let known = through.iter().chain(named_affected.iter().copied());
            next.fixed.retain(|fix| !known.clone().any(|affected| is_same(fix, affected)));
        }
        if through.is_empty() {
            through = next.through;
        }
        if !next.fixed.is_empty() {
            let fixed = Bounds { fixed: next.fixed, through: Vec::new() }.settled().fixed;
            sort_versions(&mut through);
            return Bounds { fixed, through };
        }
    }
    Bounds { fixed: Vec::new(), through }.settled()
}

/// The versions that the CNA itself calls affected.
fn named_affected<'a>(products: &[Product<'a>]) -> Vec<&'a String> {
    let ranges = products.iter().filter(|it| !it.is_enrichment).flat_map(|it| it.ranges);
    ranges.filter(|it| it.is_affected() && it.less_than.is_none()).map(|it| &it.version).collect()
}

fn sum(all: impl Iterator<Item = Bounds>) -> Bounds {
    all.fold(Bounds::default(), |mut sum, next| {
        sum.add(next);
        sum
    })
}

/// The CNA's products, or else an enricher's, or else Microsoft's. Each names the same things in
/// its own way.
fn affected_products(bounded: Vec<(&Product, Bounds)>, texts: &Texts) -> Vec<AffectedProduct> {
    let named = bounded.into_iter().filter(|(it, _)| it.names.product.is_some());
    let (enriched, own): (Vec<_>, Vec<_>) = named.partition(|(it, _)| it.is_enrichment);
    let rows = if own.is_empty() { enriched } else { own };
    let mut all =
        Vec::from_iter(rows.into_iter().map(|(it, bounds)| (it.names.clone(), bounds.fixed)));
    if let Some(microsoft) = texts.microsoft.as_ref().filter(|_| all.is_empty()) {
        all.extend(microsoft.products.iter().map(|(name, builds)| {
            // "Windows 11 for x64-based Systems" and its kin are one product.
            let product = name.split(" for ").next().unwrap_or(name);
            let product = product.trim_end_matches(" (Server Core installation)");
            (
                Names { vendor: Some("Microsoft".into()), product: Some(product.into()) },
                builds.clone(),
            )
        }));
    }
    let mut products = Vec::<AffectedProduct>::new();
    for (Names { vendor, product }, fixed_in) in all {
        let product = product.unwrap_or_default();
        match products.iter().position(|it| (&it.vendor, &it.product) == (&vendor, &product)) {
            Some(at) => products[at].fixed_in.extend(fixed_in),
            None if products.len() < MAX_PRODUCTS => {
                products.push(AffectedProduct { vendor, product, fixed_in })
            }
            None => {}
        }
    }
    products.iter_mut().for_each(|it| sort_versions(&mut it.fixed_in));
    products
}

#[cfg(test)]
mod tests;
