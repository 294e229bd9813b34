//! Checking a product's name against the description and a Nuclei template's title.
//!
//! Where the CNA names no product, another catalogue's is used. That is often the first of the
//! CVE's CPE names, which may be a product that only ships the flawed one, or a relative of it.

use std::sync::LazyLock;

use regex::Regex;

use crate::{products::Names, tidy::pattern};

/// Words that tell no product from another.
const FILLER: [&str; 6] = ["firmware", "project", "wordpress", "and", "for", "the"];

/// "There is a vulnerability in Acme Gate."
static FLAW_IN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?-u)(?:vulnerability|flaw|issue) (?:was (?:found|discovered) )?in ([A-Z][\w-]*(?: [A-Z][\w-]*)*)",
    )
});

/// A text to look for names in, whatever their case, spaces and punctuation.
struct Haystack(String);

impl Haystack {
    fn of(text: &str) -> Self {
        Self(text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect())
    }

    fn has(&self, phrase: &str) -> bool {
        self.0.contains(&Self::of(phrase).0)
    }

    fn has_all(&self, name: &str) -> bool {
        words(name).all(|word| self.has(word))
    }

    fn has_any(&self, name: &str) -> bool {
        words(name).any(|word| self.has(word))
    }
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    let is_filler = |word: &str| FILLER.iter().any(|filler| filler.eq_ignore_ascii_case(word));
    name.split(|c: char| !c.is_alphanumeric()).filter(move |it| !it.is_empty() && !is_filler(it))
}

/// What a template is about: "Acme Gate" in "Acme Gate 2.1 - SQL Injection".
fn subject(title: &str) -> Option<String> {
    let is_version = |word: &str| {
        let is_number = |part: &str| part.ends_with(|c: char| c.is_ascii_digit());
        word.split_once('.').is_some_and(|(major, _)| is_number(major))
            || word.contains('-') && word.trim_start_matches('v').starts_with(char::is_numeric)
    };
    let words = title.rsplit_once(" - ")?.0.split(' ').take_while(|word| !is_version(word));
    Some(Vec::from_iter(words.skip_while(|word| *word == "WordPress")).join(" "))
}

/// The names, changed only where the description bears out others.
pub(crate) fn corrected(names: Names, description: &str, template: Option<&str>) -> Names {
    let (Some(vendor), Some(product)) = (&names.vendor, &names.product) else { return names };
    let subject = template.and_then(subject).unwrap_or_default();
    let (described, given) =
        (Haystack::of(description), Haystack::of(&format!("{vendor} {product}")));
    let with_product =
        |product: String| Names { vendor: Some(vendor.clone()), product: Some(product) };

    // A list of products in the vendor's place, and their maker in the product's.
    if let Some((first, _)) = vendor.split_once(", ")
        && subject.starts_with(&format!("{product} {first}"))
    {
        return Names { vendor: Some(product.clone()), product: Some(vendor.clone()) };
    }
    if described.has_all(product) {
        return longer_name(product, &subject, description).map_or(names.clone(), with_product);
    }
    let initials = String::from_iter(words(product).filter_map(|word| word.chars().next()));
    if initials.len() > 2 && words(description).any(|word| word == initials.to_uppercase()) {
        return names;
    }
    let is_proper_name = words(&subject).all(|word| word.contains(|c: char| !c.is_lowercase()));
    if is_proper_name && described.has_all(&subject) && !given.has_all(&subject) {
        let own_name = subject.strip_prefix(&format!("{vendor} ")).unwrap_or(&subject);
        return with_product(own_name.to_owned());
    }
    let anywhere = Haystack::of(&format!("{description} {subject}"));
    match FLAW_IN.captures(description) {
        Some(flaw) if !anywhere.has_any(product) && !anywhere.has_all(vendor) => {
            Names { vendor: None, product: Some(flaw[1].to_owned()) }
        }
        _ => names,
    }
}

/// "Gate Connector" for "Gate", if both the template and the description's first mention go on so.
fn longer_name(product: &str, subject: &str, description: &str) -> Option<String> {
    let in_subject = subject.split_once(product)?.1.strip_prefix(' ')?.split(' ');
    let in_description = description.split_once(product)?.1.strip_prefix(' ')?.split(' ');
    let shared = in_subject
        .zip(in_description)
        .take_while(|(one, other)| one == other && one.starts_with(char::is_uppercase));
    let more = Vec::from_iter(shared.map(|(word, _)| word)).join(" ");
    (!more.is_empty()).then(|| format!("{product} {more}"))
}

/// A template's title with the described product in it. Some name only the vendor, or the program
/// that the flawed one plugs into, or give the fixed version as if it were affected.
pub(crate) fn about_product(title: String, names: &Names, description: &str) -> String {
    let (Some(subject), Some(product)) = (subject(&title), &names.product) else { return title };
    let (vendor, said) = (names.vendor.as_deref().unwrap_or_default(), Haystack::of(&subject));
    let is_only_vendor = Haystack::of(vendor).0 == said.0;
    let names_product = words(product).next().is_none_or(|first| {
        words(&subject).any(|word| word.eq_ignore_ascii_case(first))
            || first.len() > 3 && said.has(first)
            || said.has_all(product)
    });
    let names_vendor = said.has_any(vendor)
        || words(&subject).next().is_some_and(|first| Haystack::of(vendor).has(first));
    let is_wrong = !names_product && (is_only_vendor || !names_vendor);
    let Some((before, flaw)) = title.rsplit_once(" - ") else { return title };
    let names_fix = before
        .split(' ')
        .any(|word| word.contains('.') && description.contains(&format!("before {word} ")));
    match names.together() {
        Some(both) if is_wrong && Haystack::of(description).has_all(product) => {
            format!("{both} - {flaw}")
        }
        _ if names_fix => format!("{subject} - {flaw}"),
        _ => title,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(both: &str) -> Names {
        let (vendor, product) = both.split_once('/').unwrap();
        Names {
            vendor: Some(vendor.to_owned()).filter(|it| !it.is_empty()),
            product: Some(product.to_owned()),
        }
    }

    #[test]
    fn a_product_changes_only_where_the_description_bears_out_another() {
        for (given, description, template, expected) in [
            (
                "Acme/Anvil Framework",
                "Anvil Data REST runs code.",
                "Anvil Data REST - RCE",
                "Acme/Anvil Data REST",
            ),
            (
                "Acme/Gate",
                "In Acme Gate JK (mod) 1.2, Gate leaks.",
                "Acme Gate JK Link - Leak",
                "Acme/Gate JK",
            ),
            (
                "Big Linux/cloudkit",
                "There is a vulnerability in Cogs. Update.",
                "Rails - Leak",
                "/Cogs",
            ),
            (
                "Gate, Door/Acme",
                "Acme NAS runs commands.",
                "Acme Gate and Door - RCE",
                "Acme/Gate, Door",
            ),
            (
                "Acme/gt-100 firmware",
                "Acme GT-700 runs code.",
                "Acme GT-700 C1.1.0 - RCE",
                "Acme/GT-700",
            ),
        ] {
            assert_eq!(corrected(names(given), description, Some(template)), names(expected));
        }
        for (given, description, template) in [
            ("Acme/Gate Server and Cloud", "Gate before 2.1 leaks.", "Gate - Leak"),
            ("Acme/unified threat manager", "Acme UTM leaks.", "Acme UTM - Leak"),
            ("Acme/Gate", "The HTTP server of Gate 1.2 leaks.", "Acme Gate HTTP Server - Leak"),
            ("Acme/x100 firmware", "A flaw in Some Acme printers.", "Acme Copiers - Leak"),
            ("Acme/Gate", "Cross-site scripting.", "Door - XSS"),
            ("Acme/Gate", "The debug endpoint pprof leaks.", "Debug Endpoint pprof - Leak"),
        ] {
            assert_eq!(corrected(names(given), description, Some(template)), names(given));
        }
    }

    #[test]
    fn a_template_s_title_names_the_described_product() {
        let description = "The Drop Upload plugin for Forms 7, by Acme, before 1.3 runs code.";
        for (title, expected) in [
            ("WordPress Forms 7 - RCE", "Acme Drop Upload for Forms 7 - RCE"),
            ("Acme - RCE", "Acme Drop Upload for Forms 7 - RCE"),
            ("Drop Upload 1.3 - RCE", "Drop Upload - RCE"),
            ("Acme Plugins - RCE", "Acme Plugins - RCE"),
            ("DropUpload 1.2 - RCE", "DropUpload 1.2 - RCE"),
        ] {
            let names = names("Acme/Drop Upload for Forms 7");
            assert_eq!(about_product(title.to_owned(), &names, description), expected);
        }
    }
}
