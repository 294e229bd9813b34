//! Making a title of whatever a source calls one.

use std::sync::LazyLock;

use regex::Regex;

const MAX_TITLE_LENGTH: usize = 220;

/// Schemes whose codes are stripped from the front of a title. The list is closed because product
/// names look the same: "DIR-859 command injection".
const SCHEMES: &str = "CVE|CAN|ZDI|RH[SBE]A|USN|DSA|DLA|(?:open)?SUSE-S[UA]|BDU|VU|JVN(?:DB|VU)?|CNN?VD|EUVD|GLSA|\
    ALAS2?|ALAS2023|ALSA|RLSA|ELSA|FEDORA|PYSEC|RUSTSEC|GO|ICSM?A|MFSA|VMSA|MDVSA|MGASA|SSA|ASA|OSV|GSD|MAL|EDB|FG-IR|\
    WID-SEC|CERTFR|ZSL|TALOS|XSA|WSA";

static LEADING_CODE: LazyLock<Regex> = LazyLock::new(|| {
    let code = format!(
        r"GHSA(?:-[0-9a-z]{{4}}){{3}}|SNYK-[0-9A-Z-]+[0-9]|KB ?[0-9]{{5,}}|(?:MS|APSB|TA)[0-9]{{2}}-[0-9]{{2,3}}[A-Z]?|(?:{SCHEMES})(?:[-:\#][A-Z]+)*[-:\#][0-9][0-9a-f]*(?:[-:][0-9a-f]+)*|(?:19|20)[0-9]{{2}}[01][0-9][0-3][0-9]"
    );
    let pattern =
        format!(r"(?i-u)^(?:\[(?:{code})\]|\((?:{code})\)|(?:{code})(?:$|[ :,;/|]|\.$))[ :,;/|-]*");
    Regex::new(&pattern).expect("a valid pattern")
});

/// The titles of the containers in a CVE record, which name their author and not the flaw.
const BOILERPLATE: [&str; 2] = ["CISA ADP Vulnrichment", "CVE Program Container"];

/// A title fit to show, unless the text is empty or only an advisory code.
pub(crate) fn clean(text: &str) -> Option<String> {
    let plain = text
        .replace(|c: char| c.is_control(), " ")
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    let mut rest = plain.as_str();
    while let Some(code) = LEADING_CODE.find(rest) {
        rest = rest[code.end()..].trim_start_matches(['–', '—', ' ']);
    }
    let title = trim_end(rest);
    // One word with a digit is the code of some scheme, listed above or not. So is a bare address.
    let is_code = !title.contains(' ')
        && title.is_ascii()
        && title.contains(|c: char| c.is_ascii_digit() || c == '/');
    let says_something =
        title.contains(char::is_alphabetic) && !is_code && !BOILERPLATE.contains(&title);
    says_something.then(|| capped(title))
}

fn trim_end(text: &str) -> &str {
    text.trim_end_matches(['.', ',', ';', ':', '-', ' '])
}

fn capped(title: &str) -> String {
    let mut cuts = title.char_indices().map(|(at, _)| at).skip(MAX_TITLE_LENGTH - 1);
    let (Some(room), Some(just_past)) = (cuts.next(), cuts.next()) else { return title.to_owned() };
    let word_end = title[..just_past].rfind(' ').unwrap_or(room);
    format!("{}…", trim_end(&title[..word_end]))
}

/// Up to the first full stop that is not part of a version, an abbreviation or an initial.
pub(crate) fn first_sentence(text: &str) -> &str {
    const ABBREVIATIONS: [&str; 14] = [
        "inc", "ltd", "co", "corp", "vs", "ver", "v", "no", "rev", "incl", "approx", "aka", "cf",
        "resp",
    ];
    let ends_sentence = |&(at, mark): &(usize, &str)| {
        let after = &text[at + 1..];
        if !after.starts_with(char::is_whitespace) {
            return false;
        }
        let word =
            text[..at].rsplit(|c: char| c.is_whitespace() || c == '(').next().unwrap_or_default();
        let is_initials =
            word.split('.').all(|part| part.len() == 1 && part.chars().all(char::is_alphabetic));
        let is_abbreviation = ABBREVIATIONS.iter().any(|known| word.eq_ignore_ascii_case(known));
        // "via a .. (dot dot) in" and "etc. and so on" go on.
        let goes_on = word.is_empty()
            || word.ends_with('.')
            || word.eq_ignore_ascii_case("etc")
                && after.trim_start().starts_with(char::is_lowercase);
        mark != "." || !(is_initials || is_abbreviation || goes_on)
    };
    text.match_indices(['.', '!', '?']).find(ends_sentence).map_or(text, |(at, _)| &text[..=at])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_bare_code_is_no_title() {
        let codes = "CVE-2021-44228 GHSA-jfhx-cxjp-vxqr ZDI-21-1234 ZDI-CAN-1234 RHSA-2021:5128 USN-5192-1 DSA-5020 \
            DLA-2842-1 SUSE-SU-2021:4096-1 openSUSE-SU-2021:1577 BDU:2021-05969 KB5008212 MS08-067 VU#930724 \
            JVN#12345678 CNVD-2021-95914 EUVD-2021-1234 GLSA-202310-16 ALAS2-2021-1731 ALSA-2022:0290 RLSA-2022:0290 \
            ELSA-2021-5206 FEDORA-2021-f0f501d01f PYSEC-2021-19 RUSTSEC-2021-0001 GO-2021-0113 SNYK-JS-LODASH-567746 \
            ICSA-21-357-02 HPSBTL0208-061 44149 [CVE-2021-44228] cve-2021-44228. https://example.org/advisory";
        for code in codes.split_whitespace().chain([
            "",
            " - ",
            "CVE-2020-1000, CVE-2020-1001",
            "CISA ADP Vulnrichment",
        ]) {
            assert_eq!(clean(code), None, "{code}");
        }
    }

    #[test]
    fn a_leading_code_is_stripped_and_a_product_name_is_not() {
        for (text, title) in [
            ("[GHSA-2c3f-4g5h-6j7m] Path  traversal\nin Acme.", "Path traversal in Acme"),
            ("CVE-2021-1234: Acme overflow;", "Acme overflow"),
            ("RHSA-2021:5128 – Acme update -", "Acme update"),
            ("20190123 Acme Router Command Injection", "Acme Router Command Injection"),
            ("DIR-859 command injection", "DIR-859 command injection"),
            ("Go-based agent overflow", "Go-based agent overflow"),
            ("MS Exchange flaw", "MS Exchange flaw"),
        ] {
            assert_eq!(clean(text).as_deref(), Some(title));
        }
    }

    #[test]
    fn the_cap_counts_characters_and_keeps_words_whole() {
        let fits = format!("{}éééé!", "éééé ".repeat(43));
        assert_eq!(clean(&fits), Some(fits.clone()));
        assert_eq!(clean(&format!("{fits}!")), Some(format!("{}…", "éééé ".repeat(43).trim_end())));
        assert_eq!(clean(&"é".repeat(300)), Some(format!("{}…", "é".repeat(219))));
    }

    #[test]
    fn versions_and_abbreviations_end_no_sentence() {
        for sentence in [
            "Acme before 2.4.1 runs commands (e.g. ls), i.e. anything.",
            "Acme, Inc. Gate reads files via a .. (dot dot) in the path.",
            "It is fixed in 2.4.1.",
        ] {
            assert_eq!(first_sentence(&format!("{sentence} More follows.")), sentence);
            assert_eq!(first_sentence(sentence), sentence);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(5), ..Default::default() })]

        #[test]
        fn any_text_gives_one_short_tidy_line(text in "(CVE-2020-1234|\\[|\\]|[ .,:\n\t-]|e\\.g\\.|\\PC{1,30}){0,40}") {
            if let Some(title) = clean(first_sentence(&text)) {
                prop_assert!((1..=MAX_TITLE_LENGTH).contains(&title.chars().count()));
                prop_assert!(!title.contains("  ") && !title.contains(char::is_control));
                prop_assert_eq!(trim_end(title.trim_start()), title.as_str());
            }
        }
    }
}
