//! The versions that bound a flaw, from a record's ranges.

use advisory::{sort_versions, version_numbers};

use super::prose;
use crate::texts::Range;

const MAX_VERSION_CHARS: usize = 60;

/// What is said of one product's versions.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Bounds {
    /// Each is the first of its release line to be fixed.
    pub(super) fixed: Vec<String>,
    /// Each is the last of its release line that is known to be affected.
    pub(super) through: Vec<String>,
}

impl Bounds {
    pub(super) fn add(&mut self, other: Self) {
        self.fixed.extend(other.fixed);
        self.through.extend(other.through);
    }

    /// Sorted, and without a fix that is also said to be affected.
    pub(super) fn settled(mut self) -> Self {
        self.fixed.retain(|fix| !self.through.iter().any(|last| is_same(fix, last)));
        for versions in [&mut self.fixed, &mut self.through] {
            // Nobody installs a commit, where a release is named too.
            if !versions.iter().all(|version| is_commit(version)) {
                versions.retain(|version| !is_commit(version));
            }
            sort_versions(versions);
            versions.dedup_by(|a, b| is_same(a, b));
        }
        self
    }

    pub(super) fn of(ranges: &[Range]) -> Self {
        let mut bounds = Self::default();
        for range in ranges.iter().filter(|range| range.is_affected()) {
            match (bound(&range.less_than), bound(&range.less_than_or_equal)) {
                (Some(first_fixed), _) => bounds.fixed.push(first_fixed.to_owned()),
                (_, Some(last)) => bounds.through.push(last.to_owned()),
                _ => bounds.add(prose::in_version_field(&range.version)),
            }
        }
        let fixes = ranges.iter().filter(|it| it.is_unaffected() && follows_affected(it, ranges));
        bounds.fixed.extend(fixes.filter_map(|range| named_fix(&range.version)));
        // Where one affected range ends and the next begins, nothing was fixed.
        let starts = ranges.iter().filter(|range| {
            range.is_affected()
                && !range.less_than.as_ref().is_some_and(|end| is_same(end, &range.version))
        });
        bounds.fixed.retain(|fix| !starts.clone().any(|range| is_same(fix, &range.version)));
        bounds.settled()
    }
}

pub(super) fn is_same(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|version| version.trim().trim_start_matches(['v', 'V']));
    a.eq_ignore_ascii_case(b)
}

fn is_commit(version: &str) -> bool {
    version.len() >= 32 && version.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn bound(text: &Option<String>) -> Option<&str> {
    plain(text.as_deref()?.trim_start_matches(['<', '=', ' ']))
}

/// The text if it names one version: not a word such as "latest", a wildcard or an address.
fn plain(text: &str) -> Option<&str> {
    let text = text.trim().trim_end_matches(['.', ',']);
    let has_wildcard =
        text.contains('*') || text.split('.').any(|part| part.eq_ignore_ascii_case("x"));
    let is_version = !version_numbers(text).is_empty()
        && text.chars().count() <= MAX_VERSION_CHARS
        && !text.contains("://")
        && !text.contains(['<', '>', '≤', '≥']);
    (is_version && !has_wildcard).then_some(text)
}

/// An unaffected version, as in "2.4.1", ">= 2.4.1" or "2.4.1 and later".
fn named_fix(version: &str) -> Option<String> {
    let version = version.trim_start_matches(['>', '=', '≥', ' ']);
    let version = [" and ", " or "]
        .iter()
        .fold(version, |text, word| text.split(word).next().unwrap_or(text));
    prose::in_text(version).fixed.pop().or(plain(version).map(str::to_owned))
}

/// Versions from before the flaw came in are unaffected too, and they fix nothing.
fn follows_affected(unaffected: &Range, all: &[Range]) -> bool {
    let (start, words) = (version_numbers(&unaffected.version), unaffected.version.to_lowercase());
    let is_upper_bound = ["<", "before", "prior", "earlier", "below", "through", "up to"]
        .iter()
        .any(|word| words.contains(word));
    let has_end = bound(&unaffected.less_than).or(bound(&unaffected.less_than_or_equal)).is_some();
    let mut affected = all.iter().filter(|range| range.is_affected()).peekable();
    let is_later = |range: &Range| {
        let first = version_numbers(&range.version);
        let end = bound(&range.less_than).or(bound(&range.less_than_or_equal));
        match (is_commit(&range.version), first.is_empty(), end) {
            (true, ..) => !has_end,
            (_, false, _) => first < start,
            (_, true, Some(end)) => version_numbers(end) <= start || !has_end,
            (_, true, None) => !has_end,
        }
    };
    !is_upper_bound && if affected.peek().is_none() { !has_end } else { affected.any(is_later) }
}
