//! Which products are affected, and which of them names the entry.

use rule::Policy;

use crate::{
    placeholder::real_value,
    texts::{Affected, Author, Range, Texts},
};

/// A vendor and a product, either of which may be unknown.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Names {
    pub(crate) vendor: Option<String>,
    pub(crate) product: Option<String>,
}

/// A product that its record does not mark as unaffected.
pub(crate) struct Product<'a> {
    pub(crate) names: Names,
    pub(crate) ranges: &'a [Range],
    /// Someone other than the CNA added it.
    pub(crate) is_enrichment: bool,
}

impl Names {
    fn new(vendor: &Option<String>, product: &Option<String>, policy: &Policy) -> Self {
        let name = |text: &Option<String>| real_value(text.as_deref()?, policy).map(undo_cpe);
        Self { vendor: name(vendor), product: name(product) }
    }

    /// Both, leaving out a vendor that the product repeats.
    pub(crate) fn together(&self) -> Option<String> {
        match (&self.vendor, &self.product) {
            (Some(vendor), Some(product)) => Some(vendor_and_product(vendor, product)),
            (vendor, product) => vendor.clone().or(product.clone()),
        }
    }
}

/// Both names, leaving out a vendor that the product repeats.
pub fn vendor_and_product(vendor: &str, product: &str) -> String {
    let (lower, repeated) = (vendor.to_lowercase(), product.to_lowercase());
    // "Apache" stands for "Apache Software Foundation", and "jellyfin" for "jellyfin project".
    let first_word = lower.split([' ', ',']).next().unwrap_or_default();
    let is_repeated =
        repeated.starts_with(&lower) || repeated.split(' ').next() == Some(first_word);
    if is_repeated { product.to_owned() } else { format!("{vendor} {product}") }
}

/// A CPE name is in lower case, with underscores for spaces and a backslash before punctuation.
pub(crate) fn undo_cpe(name: &str) -> String {
    let is_module = ["mod_", "pam_"].iter().any(|prefix| name.starts_with(prefix));
    let is_cpe = !is_module && !name.contains(|c: char| c == ' ' || c.is_uppercase());
    let mut characters = name.chars().peekable();
    let mut plain = String::with_capacity(name.len());
    while let Some(character) = characters.next() {
        match character {
            '\\' if characters.peek().is_none_or(char::is_ascii_punctuation) => {}
            '_' if is_cpe => plain.push(' '),
            other => plain.push(other),
        }
    }
    Vec::from_iter(plain.split_whitespace()).join(" ")
}

fn is_unaffected(row: &Affected) -> bool {
    // Without a default, a row of unaffected versions lists the fixes of an affected product.
    !row.ranges.iter().any(Range::is_affected)
        && row.ranges.iter().any(|range| range.version == "*" && range.is_unaffected())
}

impl Texts {
    /// The product that names the entry comes first.
    pub(crate) fn products(&self, policy: &Policy) -> Vec<Product<'_>> {
        let headlines = self.headlines(policy);
        let rows = self.affected.iter().filter(|row| !is_unaffected(row));
        let mut ranked = Vec::from_iter(rows.map(|row| {
            let mut names = Names::new(&row.vendor, &row.product, policy);
            let package = || Some(real_value(row.package.as_deref()?, policy)?.to_owned());
            names.product = names.product.or_else(package);
            let is_enrichment = !row.container.eq_ignore_ascii_case("cna");
            // The rows have no order of their own, but a record's headline is its first.
            let rank = (
                names.product.is_none(),
                is_enrichment,
                Author::of(&row.source),
                !headlines.contains(&names),
                !row.ranges.iter().any(|range| range.is_affected() && range.version != "*"),
                names.vendor.is_none(),
            );
            (rank, Product { names, ranges: &row.ranges, is_enrichment })
        }));
        ranked.sort_by(|(a, one), (b, other)| (a, &one.names).cmp(&(b, &other.names)));
        ranked.into_iter().map(|(_, product)| product).collect()
    }

    /// Each record's own vendor and product, unless it then marks that product as unaffected.
    fn headlines(&self, policy: &Policy) -> Vec<Names> {
        let names_of = |row: &Affected| Names::new(&row.vendor, &row.product, policy);
        let is_safe = |names: &Names| {
            let is_listed = |as_unaffected: bool| {
                let mut rows = self.affected.iter();
                rows.any(|row| is_unaffected(row) == as_unaffected && names_of(row) == *names)
            };
            names.product.is_some() && is_listed(true) && !is_listed(false)
        };
        let mut records = Vec::from_iter(&self.records);
        records.sort_by_key(|record| (Author::of(&record.source), &record.source));
        let names = records.into_iter().map(|it| Names::new(&it.vendor, &it.product, policy));
        names.filter(|names| !is_safe(names)).collect()
    }

    /// Whether the CNA or Microsoft names a product.
    pub(crate) fn has_first_hand_product(&self, products: &[Product], policy: &Policy) -> bool {
        let mut records = self.records.iter().filter(|it| Author::of(&it.source) == Author::Cna);
        products.iter().any(|it| !it.is_enrichment && it.names.product.is_some())
            || self.microsoft.is_some()
            || records.any(|it| Names::new(&it.vendor, &it.product, policy).product.is_some())
    }

    /// The first real value of each: from the leading product, the records, Microsoft, then
    /// Shadowserver.
    pub(crate) fn leading_names(&self, products: &[Product], policy: &Policy) -> Names {
        let lead = products.first();
        // A CNA that ships another's code lists its own products too. Their vendor is not the lead's.
        let others = products
            .iter()
            .filter(|it| lead.is_none_or(|lead| lead.names.product.is_none() || it.is_enrichment));
        let microsoft = self.microsoft.iter().map(|it| Names {
            vendor: Some("Microsoft".to_owned()),
            product: family(Vec::from_iter(it.products.iter().map(|(name, _)| name.as_str()))),
        });
        let sensor =
            self.sensor.iter().map(|(vendor, product)| Names::new(vendor, product, policy));
        let ranked = (lead.into_iter().chain(others).map(|it| it.names.clone()))
            .chain(self.headlines(policy))
            .chain(microsoft)
            .chain(sensor);
        let Names { vendor, mut product } = ranked.fold(Names::default(), |best, next| Names {
            vendor: best.vendor.or(next.vendor),
            product: best.product.or(next.product),
        });
        let own = products
            .iter()
            .filter(|it| !it.is_enrichment)
            .filter_map(|it| it.names.product.as_deref());
        if vendor.as_deref() == Some("Microsoft") && own.clone().count() > 1 {
            product = family(own.collect());
        }
        let descriptions = self.english_descriptions(policy);
        let spelled = |name: String| with_capitals(name, &descriptions);
        Names { vendor: vendor.map(spelled), product: product.map(spelled) }
    }
}

/// A name that is all in lower case, as CPE's are, takes the spelling that a description gives it.
fn with_capitals(name: String, descriptions: &[&str]) -> String {
    let stem = name.trim_end_matches(" firmware");
    let spelling = descriptions.iter().find_map(|text| {
        let is_edge = |next: Option<char>| !next.is_some_and(char::is_alphanumeric);
        let lower = text.to_ascii_lowercase();
        let spans = lower.match_indices(stem).map(|(start, _)| start..start + stem.len());
        let words = spans.filter(|it| {
            is_edge(text[..it.start].chars().last()) && is_edge(text[it.end..].chars().next())
        });
        words.map(|span| &text[span]).next()
    });
    spelling.map_or_else(|| name.clone(), |spelling| format!("{spelling}{}", &name[stem.len()..]))
}

/// The words that Microsoft's products all start with, such as "Windows", or else the first product.
fn family(products: Vec<&str>) -> Option<String> {
    let names = Vec::from_iter(products.iter().map(|name| name.trim_start_matches("Microsoft ")));
    let first = names.first()?.split(" for ").next()?;
    let is_shared = |&(at, word): &(usize, &str)| {
        names.iter().all(|name| name.split(' ').nth(at) == Some(word))
    };
    let shared = Vec::from_iter(first.split(' ').enumerate().take_while(is_shared).map(|it| it.1));
    Some(if shared.is_empty() { first.to_owned() } else { shared.join(" ") })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn names(texts: Value) -> String {
        let (texts, policy) = (serde_json::from_value::<Texts>(texts).unwrap(), Policy::default());
        let Names { vendor, product } = texts.leading_names(&texts.products(&policy), &policy);
        format!("{}/{}", vendor.unwrap_or("-".into()), product.unwrap_or("-".into()))
    }

    #[test]
    fn vendor_and_product_take_the_first_real_value() {
        let (cna, adp) = (
            json!(["cna", "cve.org", " Zeta ", "Gate", null]),
            json!(["adp", "cisa_adp", "acme", "gate", null]),
        );
        let blank = json!(["cna", "cve.org", "N/A", " ", "libgate"]);
        let record = json!(["vulncheck", null, "Record Co", "unknown"]);
        assert_eq!(names(json!({"affected": [adp, cna], "records": [record]})), "Zeta/Gate");
        assert_eq!(names(json!({"affected": [adp, blank]})), "acme/libgate");
        assert_eq!(
            names(json!({"records": [record], "sensor": ["Sensor Co", "Router"]})),
            "Record Co/Router"
        );
        for nothing in ["Unknown", "*** n/a ***", "None", "-", "N.A.", "not applicable", "*"] {
            assert_eq!(names(json!({"sensor": [nothing, nothing]})), "-/-");
        }
    }

    #[test]
    fn of_several_products_the_record_s_own_wins() {
        let affected = json!([
            ["cna", "cve.org", "Acme", "Anvil", null],
            ["cna", "cve.org", "Acme", "Rocket", null]
        ]);
        assert_eq!(names(json!({"affected": affected})), "Acme/Anvil");
        assert_eq!(
            names(json!({"affected": affected, "records": [["cve.org", null, "Acme", "Rocket"]]})),
            "Acme/Rocket"
        );
    }

    #[test]
    fn an_unaffected_product_names_nothing() {
        let affected = json!([
            ["cna", "cve.org", "Acme", "Acme Linux 6", "zip", [["*", "unaffected", null, null]]],
            ["cna", "cve.org", "Acme", "Acme Linux 7", "zip", [["*", "affected", null, null]]],
            ["cna", "cve.org", null, null, "zip", [["5.6.0", "affected", null, null]]]
        ]);
        let records = json!([["cve.org", null, "Acme", "Acme Linux 6"]]);
        assert_eq!(names(json!({"affected": affected, "records": records})), "-/zip");
    }

    #[test]
    fn a_lower_case_name_is_spelled_as_the_description_has_it() {
        let descriptions = json!([["en", "Bacme's rival ACME sells the GT-100."]]);
        let sensor = json!(["acme", "gt-100_firmware"]);
        assert_eq!(
            names(json!({"sensor": sensor, "descriptions": descriptions})),
            "ACME/GT-100 firmware"
        );
    }

    #[test]
    fn cpe_spelling_is_undone_and_real_underscores_stay() {
        for (name, plain) in [
            (r"save\/load_tools_\(beta\)", "save/load tools (beta)"),
            ("mod_proxy", "mod_proxy"),
            ("Gate_Keeper", "Gate_Keeper"),
        ] {
            assert_eq!(undo_cpe(name), plain);
        }
    }

    #[test]
    fn microsoft_s_products_give_their_family() {
        let of = |products: Value| names(json!({"microsoft": {"products": products}}));
        assert_eq!(
            of(json!([["Windows 10 for x64", []], ["Windows 11", []]])),
            "Microsoft/Windows"
        );
        assert_eq!(of(json!([["Microsoft Word 2016 for x64", []]])), "Microsoft/Word 2016");
    }
}
