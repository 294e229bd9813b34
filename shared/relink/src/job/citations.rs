//! Links that need no body: a CVE record cites the exploit's own page.

use crate::{scan::MAX_DECLARED, store::records::ExploitRecord};

/// The CVEs that may be linked on that ground. What the exploit's publisher names comes first, and
/// an exploit that many records cite is a batch of bugs.
fn supported(record: &ExploitRecord) -> impl Iterator<Item = &String> {
    let applies = record.named.plausible.is_empty() && record.cited_by.len() <= MAX_DECLARED;
    record.cited_by.difference(&record.removed).filter(move |_| applies)
}

/// Those to link now. Any other link, or a person's decision, has settled the matter.
pub(super) fn unlinked(record: &ExploitRecord) -> impl Iterator<Item = &String> {
    let is_settled = record.is_decided() && !record.has_changed_since_review(None);
    let is_open = !is_settled && record.linked.is_subset(&record.linked_as_cited);
    supported(record).filter(move |&id| is_open && !record.linked.contains(id))
}

/// Takes out of the record the links that have lost their ground, and returns them.
pub(super) fn take_lapsed(record: &mut ExploitRecord) -> Vec<String> {
    let is_named = |id: &str| record.named.plausible.iter().any(|named| named.as_str() == id);
    let holds = |id: &String| is_named(id) || supported(record).any(|cited| cited == id);
    let lapsed = Vec::from_iter(record.linked_as_cited.iter().filter(|id| !holds(id)).cloned());
    record.linked.retain(|id| !lapsed.contains(id));
    lapsed
}
