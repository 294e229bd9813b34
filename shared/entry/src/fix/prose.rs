//! The versions that bound a flaw, from words. Where a form could mean two things, it is not read.

use std::sync::LazyLock;

use regex::Regex;

use super::bounds::Bounds;

/// Longer than any real description, and short enough that a hostile one costs nothing.
const MAX_READ_BYTES: usize = 8000;

const NUMBER: &str = r"[a-z]{0,3}\d[0-9a-z._+*-]*(?:\([0-9a-z.]+\)[0-9a-z]*)?";
const SUFFIX: &str = r"(?: (?:pl|sp|rp|cu|hf|mr|fp|p|u|r|v|rc|beta|build|update|rev|hot ?fix|(?:security )?patch|service pack)[ .-]?\d[0-9a-z._-]*)*";
const NOUN: &str = r"(?:(?:the )?(?:(?:firmware|software|fixed|patched|latest) )?(?:versions?|releases?|builds?|firmware|ver\.?|v\.?)[: ]*)?";

fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?i-u){text}")).expect("a valid pattern")
}

/// Words that lead to versions. Each group's name says how they bound the flaw.
static LEAD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?<before_excluding>\bup to,? \(?(?:but not including|but excluding|excluding),?\)? )",
        r"|(?<through>\b(?:through|thru|(?:up to|prior to|before),? \(?(?:and )?including,?\)?|(?:before|prior to|less than) or equal to|up to) |<= ?|=< ?)",
        r"|(?<before>\b(?:before|prior to|(?:earlier|lower|less|older) than|below) |< ?)",
        r"|(?<fixed>\b(?:fixed|patched|addressed|resolved|remediated) (?:in|with|as of) |\b(?:fixed|patched) versions? (?:is |are )?)",
        r"|(?<upgrade>\b(?:upgrad|updat)(?:e|ing) (?:[\w-]+ ){0,3}?to )",
    ))
});

/// The next version of a list, with any words between it and the last.
static ITEM: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"^(?<joint>(?: lts| esr| \([\w .,:/-]{{1,30}}\))?(?:,? (?:and|or|&|and/or) |, ?| ?/ ?))?(?<product>(?-i:(?:[a-z]{{0,7}}[A-Z][\w.-]*[a-zA-Z] ){{0,4}}?))(?<noun>{NOUN})(?<version>{NUMBER}{SUFFIX})"
    ))
});

/// Words that follow a version.
static TRAIL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"(?:^|(?u:[^0-9a-z_-]))(?<noun>{NOUN})(?<version>{NUMBER}{SUFFIX})(?:,? \(?(?:and|or|&) (?:all )?(?<earlier>earlier|prior|below|before|lower|older|previous)\b(?<goes_on> to\b| than\b| v?\d)?| (?<fixes>fixes|patches|(?:contains|has|includes) (?:a|the) (?:patch|fix))\b)"
    ))
});

static RANGE: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"\d\.[0-9a-z.]+ (?:to|-) (?<version>{NUMBER}{SUFFIX})")));

/// After a list's later item, these show that it starts another range, or is the name of a model.
static STARTS_RANGE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^,? ?(?:versions? |releases? )?(?:before|prior|through|thru|to |up to|below|earlier|lower|-|<|and (?:earlier|prior|below|before)|series|branch|(?:and|or) [\d.x]+ (?:before|prior))|^ v?\d+\.\d",
    )
});

/// Just before a lead, these undo it.
static DOUBT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:partial(?:ly)?|incomplete(?:ly)?|\bnot|\bnever|n't|\bafter|\bwhen|\bwhile|\bif|unaffected)(?: \w+){0,2}? $",
    )
});

/// Phrases showing that the versions after them are another product's, or that the sentence is
/// about versions that are unaffected.
static ASIDE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?<other_product>\b(?:as|when) (?:used|distributed|shipped|bundled|packaged|running|run) (?:in|with|on|by)\b|\brelated to\b)|\bnot (?:affected|vulnerable|impacted)\b|\bunaffected\b|\bincomplete (?:fix|patch)\b",
    )
});

/// In "Gate 1.6 for Shop 1.4 through 1.7", the later versions are the host's.
static HOST: LazyLock<Regex> = LazyLock::new(|| pattern(r"\d(?<host> for [a-z!]+ \d)"));

/// If all versions are affected, a "through" bound describes only a special case.
static EVERY_VERSION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\bin all versions of [\w ()-]*, including\b"));

/// "10.2 before SP3" means before 10.2 SP3.
static PATCH_LEVEL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(\d+\.[\d.]+) (before|prior to) ((?:sp|rp|cu|hf|mr|fp|update|build|hot ?fix|patch|service pack) ?\d+)\b",
    )
});

/// Wildcards, hashes, dates, sizes, file names and addresses.
static NO_VERSION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\*|[.-][xn](?:$|[.-])|^[0-9a-f]{12,}$|^(?:19|20)\d\d(?:-\d\d-\d\d)?$|^\d+(?:\.\d+)?(?:[kmg]i?b|-bit|st|nd|rd|th)$|\.(?:c|cpp|php|aspx?|jsp|cgi|xml|json|html?|js|py|pl|sh|dll|exe|sys|so|jar|conf|ini|txt)$|^(?:127\.0\.0\.1|0\.0\.0\.0|169\.254\.169\.254)$",
    )
});

/// What a description or a solution says.
pub(super) fn in_text(text: &str) -> Bounds {
    let text = &text[..text.floor_char_boundary(MAX_READ_BYTES)];
    let text =
        Vec::from_iter(text.split_whitespace()).join(" ").replace('≤', "<=").replace('–', "-");
    let text = PATCH_LEVEL.replace_all(&text, "$2 $1 $3");
    let mut bounds = Bounds::default();
    for sentence in text.split_inclusive(". ") {
        let host = HOST.captures(sentence).and_then(|parts| parts.name("host"));
        let sentence = host.map_or(sentence, |host| &sentence[..host.start()]);
        let about_this_product = match ASIDE.captures(sentence) {
            None => sentence,
            Some(aside) if aside.name("other_product").is_some() => {
                &sentence[..aside.get_match().start()]
            }
            Some(_) => continue,
        };
        read_sentence(about_this_product, &mut bounds);
    }
    if EVERY_VERSION.is_match(&text) {
        bounds.through.clear();
    }
    bounds
}

/// What free text in an affected `version` says. Any number there is a version.
pub(super) fn in_version_field(text: &str) -> Bounds {
    if !text.contains([' ', '<', '≤']) {
        return Bounds::default();
    }
    let mut bounds = in_text(text);
    let ends = RANGE.captures_iter(text).filter_map(|parts| version(&parts["version"], true));
    bounds.through.extend(ends);
    bounds
}

/// Whether it names this version among affected ones, and no fix.
pub(super) fn lists_as_affected(text: &str, version: &str) -> bool {
    dotted_numbers(text).any(|number| number == version) && {
        let Bounds { fixed, through } = in_text(text);
        fixed.is_empty() && !through.is_empty()
    }
}

/// Whether it names a version above the one that has these numbers, as ">1.2" does for 1.2.
pub(super) fn names_release_after(text: &str, numbers: &[u64]) -> bool {
    let is_above = |other: Vec<u64>| *other > *numbers && !other.starts_with(numbers);
    let mut lower_bounds = text.split('>').skip(1).filter_map(|rest| {
        dotted_numbers(rest).next().filter(|number| rest.trim_start().starts_with(number))
    });
    dotted_numbers(text).map(advisory::version_numbers).any(is_above)
        || lower_bounds.any(|bound| advisory::version_numbers(bound) == numbers)
}

fn dotted_numbers(text: &str) -> impl Iterator<Item = &str> {
    let runs = text.split(|c: char| !c.is_ascii_digit() && c != '.');
    runs.map(|run| run.trim_matches('.')).filter(|run| run.contains('.'))
}

fn read_sentence(sentence: &str, bounds: &mut Bounds) {
    for lead in LEAD.captures_iter(sentence) {
        let (whole, is) = (lead.get_match(), |name| lead.name(name).is_some());
        let before = &sentence
            [sentence.floor_char_boundary(whole.start().saturating_sub(40))..whole.start()];
        let names_product = is("fixed") || is("upgrade");
        let is_negated = [" not ", " no "].iter().any(|word| before.ends_with(word));
        if is_negated || names_product && DOUBT.is_match(before) {
            continue;
        }
        let versions = list(&sentence[whole.end()..], names_product, whole.as_str().contains('<'));
        match is("through") {
            true => bounds.through.extend(versions),
            false => bounds.fixed.extend(versions),
        }
    }
    for parts in TRAIL.captures_iter(sentence).filter(|parts| parts.name("goes_on").is_none()) {
        let found = version(&parts["version"], !parts["noun"].is_empty());
        match parts.name("fixes") {
            Some(_) => bounds.fixed.extend(found),
            None => bounds.through.extend(found),
        }
    }
}

/// The versions at the start of the text.
fn list(mut text: &str, may_name_product: bool, is_bare_number_enough: bool) -> Vec<String> {
    let mut versions = Vec::new();
    while let Some(item) = ITEM.captures(text) {
        let (is_first, rest) = (versions.is_empty(), &text[item.get_match().end()..]);
        let is_labelled = is_first && is_bare_number_enough || !item["noun"].is_empty();
        let Some(found) = version(&item["version"], is_labelled) else { break };
        // In "before 2.4.5, and 2.5.0" and "before 2.4.5, and 2.5.1 are", the second is affected.
        let is_subject = versions.len() == 1
            && [" is ", " are "].iter().any(|verb| rest.trim_start_matches(',').starts_with(verb));
        let is_affected = !may_name_product
            && (found.ends_with(".0") || is_subject || STARTS_RANGE.is_match(rest));
        if is_first == item.name("joint").is_some()
            || !may_name_product && !item["product"].is_empty()
            || !is_first && is_affected
        {
            break;
        }
        versions.push(found);
        text = rest;
    }
    versions
}

/// A bare number is a version only where something says so, or where it is as long as a build's.
fn version(text: &str, is_labelled: bool) -> Option<String> {
    let text = text.trim_end_matches(['.', '-', '_', '+']);
    let has_parts =
        text.contains(['.', ' ']) || text.bytes().filter(u8::is_ascii_digit).count() >= 4;
    let is_version = (is_labelled || has_parts) && !advisory::version_numbers(text).is_empty();
    (is_version && !NO_VERSION.is_match(text)).then(|| text.to_owned())
}
