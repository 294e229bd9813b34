//! Choosing `vulnerabilityName`: by how far its author is trusted, not by what is to hand.

use advisory::CveId;
use rule::{Evidence, Policy, Source};
use serde::Serialize;
use strum::VariantArray;

use super::{
    Texts,
    clean::{clean, first_sentence},
    cross_check,
    placeholder::real_value,
    products::{Names, Product},
    texts::{Author, longest_first},
    tidy,
};

/// Where a title can come from, best first. The numbers are published, so new ranks take new ones.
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
    #[strum(to_string = "Microsoft's advisory")]
    Microsoft = 14,
    #[strum(to_string = "Project Zero's record")]
    ProjectZero,
    #[strum(to_string = "a Nuclei template")]
    Nuclei,
    #[strum(to_string = "a Metasploit module")]
    Metasploit,
    #[strum(to_string = "a vendor advisory, patch or mitigation")]
    VendorReference = 6,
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
    /// The rank that gave it, from 1 to 17.
    #[schema(value_type = u8)]
    pub rank: TitleRank,
}

/// The first candidate that survives cleaning. Within a rank, the longest is tried first.
pub fn choose_title(cve: &CveId, texts: &Texts, evidence: &Evidence, policy: &Policy) -> Title {
    let names = names_for(&texts.products(policy), texts, evidence, policy);
    title_for(&names, cve, texts, evidence, policy)
}

/// The entry's vendor and product. The CNA's and Microsoft's own are taken as they are.
pub(crate) fn names_for(
    products: &[Product],
    texts: &Texts,
    evidence: &Evidence,
    policy: &Policy,
) -> Names {
    let names = texts.leading_names(products, policy);
    if texts.has_first_hand_product(products, policy) {
        return names;
    }
    let template = exploit_titles(evidence, Source::Nuclei).into_iter().next();
    match texts.english_descriptions(policy).first() {
        Some(description) => cross_check::corrected(names, description, template.as_deref()),
        None => names,
    }
}

fn exploit_titles(evidence: &Evidence, source: Source) -> Vec<String> {
    let all = evidence.observations.iter().filter(|it| it.source == source && !it.is_denial);
    longest_first(all.filter_map(|it| it.words.as_deref().map(tidy::without_bounds)))
}

/// The same, where the vendor and product have been worked out already.
pub(crate) fn title_for(
    names: &Names,
    cve: &CveId,
    texts: &Texts,
    evidence: &Evidence,
    policy: &Policy,
) -> Title {
    let fit = |candidate: String| {
        let title = clean(&candidate).filter(|title| !tidy::is_bulletin(title))?;
        clean(&tidy::with_product(real_value(&title, policy)?, names))
    };
    let best_of = |rank| candidates(rank, texts, evidence, names, policy).into_iter().find_map(fit);
    (TitleRank::VARIANTS.iter())
        .find_map(|&rank| Some(Title { text: best_of(rank)?, rank }))
        .unwrap_or_else(|| Title { text: cve.to_string(), rank: TitleRank::Id })
}

fn candidates(
    rank: TitleRank,
    texts: &Texts,
    evidence: &Evidence,
    names: &Names,
    policy: &Policy,
) -> Vec<String> {
    let records = |author| {
        let records = texts.records.iter().filter(|record| Author::of(&record.source) == author);
        longest_first(records.filter_map(|it| {
            let [vendor, product] =
                [&it.vendor, &it.product].map(|name| name.as_deref().unwrap_or_default());
            Some(tidy::without_template(it.title.as_deref()?, vendor, product))
        }))
    };
    let references = |kinds: &[&str]| {
        let references = texts.references.iter().filter(|it| kinds.contains(&it.kind.as_str()));
        longest_first(references.filter_map(|reference| reference.title.clone()))
    };
    match rank {
        TitleRank::Cna => records(Author::Cna),
        TitleRank::Cisa => records(Author::Cisa),
        TitleRank::Nvd => records(Author::Nvd),
        TitleRank::BugBounty => longest_first(texts.bounty_titles.iter().cloned()),
        TitleRank::VulnerabilityLab => {
            longest_first(texts.references.iter().filter_map(|it| it.lab_title.clone()))
        }
        TitleRank::Microsoft => texts.microsoft.iter().filter_map(|it| it.title.clone()).collect(),
        TitleRank::ProjectZero => exploit_titles(evidence, Source::ProjectZero),
        TitleRank::Nuclei => {
            let description = texts.english_descriptions(policy).first().copied().unwrap_or("");
            let titles = exploit_titles(evidence, Source::Nuclei).into_iter();
            titles.map(|title| cross_check::about_product(title, names, description)).collect()
        }
        TitleRank::Metasploit => exploit_titles(evidence, Source::Metasploit),
        TitleRank::VendorReference => references(&["vendor-advisory", "patch", "mitigation"]),
        TitleRank::ThirdPartyReference => references(&["third-party-advisory"]),
        TitleRank::OtherRecord => records(Author::Other),
        TitleRank::SnortMessage => longest_first(texts.snort_messages.iter().cloned()),
        TitleRank::Description => {
            let descriptions = texts.english_descriptions(policy).into_iter();
            descriptions.map(|text| first_sentence(text).to_owned()).collect()
        }
        TitleRank::GitHub => records(Author::GitHub),
        TitleRank::Synthesised => Vec::from_iter(names.together().map(|it| it + " vulnerability")),
        TitleRank::Id => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn title(texts: Value) -> Title {
        let cve = CveId::canonical("CVE-2024-1000", advisory::Year(2027)).unwrap();
        let texts = serde_json::from_value(texts).unwrap();
        choose_title(&cve, &texts, &Evidence::default(), &Policy::default())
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
