//! A fix as the sentences of `requiredAction`.

use super::{Fix, FixStatus};

/// More would bury the advice. All of them are in `fix.versions`.
const MAX_NAMED: usize = 6;

/// What qualifies the advice.
pub(super) struct Caveats {
    /// An affected version that is later than every fix.
    pub(super) left_unfixed: Option<String>,
    /// Some products have a fix on record, and others none.
    pub(super) has_other_products: bool,
    /// The description names a version above all of ours, which may be another affected release line.
    pub(super) names_later_release: bool,
    pub(super) has_snort_rule: bool,
}

pub(super) fn required_action(fix: &Fix, caveats: &Caveats) -> String {
    let is_whole = caveats.left_unfixed.is_none()
        && !caveats.has_other_products
        && !caveats.names_later_release;
    let update = match fix.versions.as_slice() {
        [only] if is_whole => format!("Update to {only} or later."),
        all => {
            format!("Update to the fixed version for your product and release: {}.", some_of(all))
        }
    };
    let mut sentences = vec![match fix.status {
        FixStatus::Fixed => update,
        FixStatus::AffectedThrough => format!(
            "Versions through {} are affected{}, and no fixed version is on record. Check with the vendor.",
            some_of(&fix.versions),
            if caveats.names_later_release { ", later ones may be too" } else { "" }
        ),
        FixStatus::EndOfLife if fix.versions.is_empty() => {
            "The affected versions have reached end of life, and no fixed version is on record. Move to a supported version or product.".to_owned()
        }
        FixStatus::EndOfLife => format!("The affected versions have reached end of life. {update}"),
        FixStatus::Unknown => "No fixed version is on record. Check with the vendor.".to_owned(),
    }];
    match (fix.status, &caveats.left_unfixed) {
        (FixStatus::Fixed, Some(last)) => {
            sentences.push(format!("Versions through {last} are affected too."))
        }
        (FixStatus::Fixed, None) => {}
        _ if caveats.has_snort_rule => {
            sentences.push("Meanwhile, deploy the Snort rule for this CVE.".to_owned())
        }
        _ => {}
    }
    sentences.extend(fix.url.iter().map(|url| format!("See {url}")));
    sentences.join(" ")
}

/// The latest few versions, and a count of the rest.
fn some_of(versions: &[String]) -> String {
    match versions.split_at(versions.len().saturating_sub(MAX_NAMED)) {
        ([], all) => all.join(", "),
        (earlier, latest) => format!("{} and {} more", latest.join(", "), earlier.len()),
    }
}
