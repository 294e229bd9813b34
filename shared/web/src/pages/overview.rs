//! What an analyst needs first about one CVE: who saw it exploited, how recently, and what to do.

use std::collections::BTreeSet;

use chrono::Utc;
use entry::{AffectedProduct, FixStatus};
use kev::explain::{Coverage, Explanation};
use maud::{Markup, html};
use rule::{Tier, and_list, counted};

use super::{charts, parts};

const MAX_PRODUCTS_UNFOLDED: usize = 6;

pub(super) fn answers(it: &Explanation) -> Markup {
    let seen = it.evidence.iter().filter(|one| one.counted && one.tier <= Tier::B);
    let observers = BTreeSet::from_iter(seen.map(|one| one.evidence_source.spec().publisher));
    let catalogues = and_list(it.also_listed_by.iter().map(|other| other.name()));
    let advice = it.required_action.split(" See http").next().unwrap_or_default();
    let instruction = (it.also_listed_by.iter())
        .filter(|other| other.is_authority && it.fix.status != FixStatus::Fixed)
        .find_map(|other| Some((other.name(), other.required_action.as_deref()?)));
    html! {
        @if it.coverage == Coverage::Known {
            dl.answers {
                @if !observers.is_empty() || !catalogues.is_empty() {
                    div {
                        dt { @if it.listed || !it.authorities.is_empty() { "Seen exploited" } @else { "Reports of attack" } }
                        dd {
                            @if !observers.is_empty() { "By " (and_list(observers)) ". " }
                            @if it.last_seen.is_some() { "Last seen " (parts::last_seen(it.last_seen)) }
                            @if !catalogues.is_empty() { small { "Listed by " (catalogues) "." } }
                        }
                    }
                }
                div {
                    dt { "What to do" }
                    dd {
                        @if let Some((authority, action)) = &instruction {
                            (authority) " says: " bdi { (action) } small { (advice) }
                        } @else { (advice) }
                        small.links {
                            @if let Some(url) = &it.fix.url { (parts::outside_link(Some(url), "Advisory")) }
                            (parts::outside_link(Some(&format!("https://www.cve.org/CVERecord?id={}", it.cve_id)), "CVE record"))
                        }
                    }
                }
            }
        }
    }
}

pub(super) fn attack_days(it: &Explanation) -> Markup {
    html! {
        @if !it.attack_days.is_empty() {
            section {
                h2 { "Shadowserver saw attacks on " (counted(it.attack_days.len() as i64, "day", "days")) }
                (charts::days(&it.attack_days, Utc::now().date_naive()))
            }
        }
    }
}

pub(super) fn products(it: &Explanation) -> Markup {
    let all = &it.affected_products;
    let (first, rest) = all.split_at(all.len().min(MAX_PRODUCTS_UNFOLDED));
    let list = |products: &[AffectedProduct]| {
        html! {
            ul.plain {
                @for one in products {
                    li {
                        bdi { (one.vendor.as_ref().map_or(one.product.clone(), |vendor| entry::vendor_and_product(vendor, &one.product))) }
                        @if !one.fixed_in.is_empty() { small { "Fixed in " (one.fixed_in.join(", ")) } }
                    }
                }
            }
        }
    };
    html! {
        @if !all.is_empty() {
            section {
                h2 { "Affected products" }
                (list(first))
                @if !rest.is_empty() { details.more { summary { (rest.len()) " more" } (list(rest)) } }
            }
        }
    }
}
