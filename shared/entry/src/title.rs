//! Choosing `vulnerabilityName`: by how far its author is trusted, not by what is to hand.

use advisory::CveId;
use rule::Policy;
use serde::Serialize;
use strum::VariantArray;

use super::{
    Texts,
    clean::{clean, first_sentence},
    texts::{Author, longest_first},
};

/// Where a title can come from, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display, strum::VariantArray)]
#[serde(into = "u8")]
#[expect(missing_docs, reason = "each variant's display text describes it")]
pub enum TitleRank {
    #[strum(to_string = "the CNA's record")]
    Cna = 1,
    #[strum(to_string = "CISA's enrichment")]
    Cisa,
    #[strum(to_string = "the NVD's record")]
    Nvd,
    #[strum(to_string = "a bug bounty report")]
    BugBounty,
    #[strum(to_string = "a Vulnerability Lab reference")]
    VulnerabilityLab,
    #[strum(to_string = "a vendor advisory, patch or mitigation")]
    VendorReference,
    #[strum(to_string = "a third-party advisory")]
    ThirdPartyReference,
    #[strum(to_string = "another source's record")]
    OtherRecord,
    #[strum(to_string = "a Snort rule's message")]
    SnortMessage,
    #[strum(to_string = "the description's first sentence")]
    Description,
    #[strum(to_string = "GitHub's record")]
    GitHub,
    #[strum(to_string = "the vendor and product")]
    Synthesised,
    #[strum(to_string = "the CVE id")]
    Id,
}

impl From<TitleRank> for u8 {
    fn from(rank: TitleRank) -> Self {
        rank as Self
    }
}

/// A title and where it came from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, utoipa::ToSchema)]
pub struct Title {
    /// Cleaned and capped.
    pub text: String,
    /// The rank that gave it, from 1 to 13.
    #[schema(value_type = u8)]
    pub rank: TitleRank,
}

/// The first candidate that survives cleaning. Within a rank, the longest is tried first.
pub fn choose_title(cve: &CveId, texts: &Texts, policy: &Policy) -> Title {
    (TitleRank::VARIANTS.iter())
        .find_map(|&rank| Some(Title { text: best_of(rank, texts, policy)?, rank }))
        .unwrap_or_else(|| Title { text: cve.to_string(), rank: TitleRank::Id })
}

fn best_of(rank: TitleRank, texts: &Texts, policy: &Policy) -> Option<String> {
    let records = |author| {
        let records = texts.records.iter().filter(|record| Author::of(&record.source) == author);
        longest_first(records.filter_map(|record| record.title.as_deref()))
    };
    let references = |kinds: &[&str]| {
        let references =
            texts.references.iter().filter(|reference| kinds.contains(&reference.kind.as_str()));
        longest_first(references.filter_map(|reference| reference.title.as_deref()))
    };
    let candidates = match rank {
        TitleRank::Cna => records(Author::Cna),
        TitleRank::Cisa => records(Author::Cisa),
        TitleRank::Nvd => records(Author::Nvd),
        TitleRank::BugBounty => longest_first(texts.bounty_titles.iter().map(String::as_str)),
        TitleRank::VulnerabilityLab => {
            longest_first(texts.references.iter().filter_map(|r| r.lab_title.as_deref()))
        }
        TitleRank::VendorReference => references(&["vendor-advisory", "patch", "mitigation"]),
        TitleRank::ThirdPartyReference => references(&["third-party-advisory"]),
        TitleRank::OtherRecord => records(Author::Other),
        TitleRank::SnortMessage => longest_first(texts.snort_messages.iter().map(String::as_str)),
        TitleRank::Description => {
            texts.english_descriptions(policy).into_iter().map(first_sentence).collect()
        }
        TitleRank::GitHub => records(Author::GitHub),
        TitleRank::Synthesised => {
            let (vendor, product) = texts.vendor_and_product(policy);
            let names: Vec<&str> = vendor.into_iter().chain(product).collect();
            return clean(&format!("{} vulnerability", names.join(" ")))
                .filter(|_| !names.is_empty());
        }
        TitleRank::Id => Vec::new(),
    };
    candidates.into_iter().filter_map(clean).find(|title| policy.real_value(title).is_some())
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn title(texts: Value) -> Title {
        let cve = CveId::canonical("CVE-2024-1000", advisory::Year(2027)).unwrap();
        choose_title(&cve, &serde_json::from_value(texts).unwrap(), &Policy::default())
    }

    #[test]
    fn a_code_gives_way_to_the_next_of_its_own_rank() {
        let references = json!([
            ["patch", "openSUSE-SU-2021:1577-1", null],
            ["mitigation", "Gate bypass", null]
        ]);
        let chosen =
            title(json!({"references": references, "records": [["cve.org", "n/a", null, null]]}));
        assert_eq!(chosen, Title { text: "Gate bypass".into(), rank: TitleRank::VendorReference });
    }

    #[test]
    fn ties_do_not_depend_on_the_order_of_rows() {
        let titles = ["Beta flaw", "Acme flaw"];
        assert_eq!(title(json!({"bountyTitles": titles})).text, "Acme flaw");
        assert_eq!(title(json!({"bountyTitles": [titles[1], titles[0]]})).text, "Acme flaw");
    }
}
