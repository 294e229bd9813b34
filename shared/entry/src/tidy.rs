//! Mending the titles that a source builds from a template.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::products::{Names, undo_cpe, vendor_and_product};

pub(crate) fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

/// Bounds in a check's title are its author's guess at what it detects, and may contradict the fix.
static VERSION_BOUND: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i-u)(?: versions?)?(?: v?\d+\.[\dx.]*(?: ?/)?)* ?(?:[<>]=?|=[<>]) ?[a-z]?\.?\d(?:(?u:.)*?(?<separator> ?- )|[\w.-]*(?:/\d[\w.-]*)*,?)| v?\d+(?:\.[\dx]+)+[\w.]* ?- ?v?\d+\.[\w.]+(?:-(?:beta|rc)\d*)?",
    )
});

/// The common name in a CWE's full one: "Improper Neutralization of ... ('SQL Injection')".
static WEAKNESS_ALIAS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:Improper|Incorrect|Inconsistent|Concurrent|Access of|Buffer Copy|URL Redirection|Unintended|Improperly|Execution After|Loop with|Use of|Exposure of|Externally)\b[^()]*\('([^()']+)'\)",
    )
});

/// It names a bulletin or a mailing list's post, and says nothing of the flaw.
static BULLETIN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i-u)^(?:(?:[\w.&'-]+ ){0,5}?(?:advisory|advisories|bulletin|announcement|release notes?|changelog",
        r"|(?:security|product|vendor) (?:alert|notice|patch|fix|updates?))|(?:\w+ )?(?:patch|fix|updates?))",
        r"(?:[ :#-]+(?:for |id |page )?[\w./:-]*\d[\w./:-]*| - \w+ \d{4}| (?:link|page|url))*$",
        r"|^\[[\w.-]+\] |^https?://|^(?:re|fwd): ",
    ))
});

/// Words for kinds of flaw. A title with no other word does not say what is flawed.
const WEAKNESS_WORDS: &str = "a access after an and arbitrary attack authenticated authentication authorization based \
    blind broken buffer bypass code command control critical cross csrf data denial deserialization directory disclosure \
    dos download elevation escalation execution exposure file forgery free heap improper in inclusion incorrect \
    information injection input insecure issue leak local missing of os overflow path pre auth privilege privileges rce read \
    reflected remote request scripting sensitive server service side site sql ssrf stack stored template traversal \
    unauthenticated unauthorized unrestricted untrusted upload use validation via vulnerability write xss xxe";

pub(crate) fn is_bulletin(title: &str) -> bool {
    BULLETIN.is_match(title)
}

pub(crate) fn without_bounds(title: &str) -> String {
    let kept = |parts: &Captures| parts.name("separator").map_or("", |_| " - ");
    VERSION_BOUND.replace_all(title, kept).into_owned()
}

/// Puts the product before a title that is only a kind of flaw, such as "SQL Injection".
pub(crate) fn with_product(title: &str, names: &Names) -> String {
    let title = WEAKNESS_ALIAS.replace(title, "$1");
    let is_weakness =
        |word: &str| WEAKNESS_WORDS.split(' ').any(|known| known.eq_ignore_ascii_case(word));
    let mut words = title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    match names.together() {
        Some(product) if title.contains(char::is_alphabetic) && words.all(is_weakness) => {
            format!("{product} {title}")
        }
        // A record that was made from a CPE writes the names in lower case.
        Some(product) => match title.strip_prefix(&product.to_lowercase()) {
            Some(rest) if rest.starts_with(' ') => format!("{product}{rest}"),
            _ => title.into_owned(),
        },
        None => title.into_owned(),
    }
}

/// Mends "{vendor} {product} {the CWE's full name}", in which both names may be CPE's.
pub(crate) fn without_template(title: &str, vendor: &str, product: &str) -> String {
    match title.strip_prefix(&format!("{vendor} {product} ")) {
        Some(rest) => {
            format!("{} {rest}", vendor_and_product(&undo_cpe(vendor), &undo_cpe(product)))
        }
        None => title.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bulletin_s_name_is_no_title() {
        for title in [
            "Acme Advisory",
            "Acme Security Advisory 2024-01-24",
            "[announce] 20240124 Gate flaw",
            "Patch",
        ] {
            assert!(is_bulletin(title), "{title}");
        }
        for title in [
            "Acme Gate Remote Code Execution",
            "Acme Update Server path traversal",
            "Unsigned firmware update",
        ] {
            assert!(!is_bulletin(title), "{title}");
        }
    }

    #[test]
    fn templates_are_mended() {
        let long = "gate gate Improper Limitation of a Pathname to a Restricted Directory ('Path Traversal')";
        let names = Names { vendor: Some("Acme".into()), product: Some("Gate".into()) };
        assert_eq!(
            with_product(&without_template(long, "gate", "gate"), &names),
            "gate Path Traversal"
        );
        assert_eq!(with_product("SQL Injection", &names), "Acme Gate SQL Injection");
        assert_eq!(with_product("acme gate overflow", &names), "Acme Gate overflow");
    }

    #[test]
    fn a_bound_goes_whole() {
        for bound in [
            "<=2.1.3 -",
            "<.1.29 -",
            "<B1.2.4 -",
            "<4.6 SP1-",
            "9.2/<9.5.6 -",
            "1.7.0 / 2.x < 2.1.1 -",
            "< V5.21(AAZF.17)C0 -",
            "< 2.6.9 (Oak SR9) / 3.0.1 (Elm SR1) -",
            "v7.x-1.0-beta8 -",
        ] {
            assert_eq!(without_bounds(&format!("Gate {bound} Leak")), "Gate - Leak", "{bound}");
        }
        assert_eq!(without_bounds("Gate version <= 0.5.3 File Read"), "Gate File Read");
    }
}
