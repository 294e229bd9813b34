//! What to do about one exploit. No I/O: the dry run and the real one share every line of it.

use advisory::{AdvisoryId, Year};
use rule::platform::exploit_source;
use serde_json::json;

use super::citations;
use crate::{
    BodyFinding, BodyState, Findings, NamedFinding, Suggestion, Target, TargetState,
    bodies::{Fetched, ScannedBody},
    findings::REMOVED_BY_REVIEWER,
    scan::{Declared, Form, FoundId},
    store::{
        corpus::Corpus,
        links::{Method, Origin},
        records::{ExploitRecord, Review},
        reviews::ReviewWrite,
    },
};

/// As much of a `cveIds` text as is kept for provenance.
const MAX_QUOTE_CHARS: usize = 400;

/// An exploit, with its body if that was asked for.
pub(crate) struct Case<'a> {
    pub(crate) record: &'a ExploitRecord,
    pub(crate) body: Option<&'a Fetched>,
    pub(crate) has_store: bool,
    pub(crate) now: Year,
}

/// Why no link is ever recovered from this record's body.
pub(super) fn bar_to_recovery(record: &ExploitRecord) -> Option<&'static str> {
    if [exploit_source::PROJECT_ZERO, exploit_source::CIRCL].contains(&record.source.as_str()) {
        Some("a link from this source is itself evidence of exploitation")
    } else if !record.named.plausible.is_empty() {
        Some("the record names an id of its own")
    } else {
        None
    }
}

impl<'a> Case<'a> {
    fn scanned(&self) -> Option<&'a ScannedBody> {
        match self.body {
            Some(Fetched::Scanned(scanned)) if bar_to_recovery(self.record).is_none() => {
                Some(scanned)
            }
            _ => None,
        }
    }

    fn scanned_sha256(&self) -> Option<&'a str> {
        self.scanned()?.sha256.as_deref()
    }

    /// A person has decided it, and it is still what they saw.
    fn is_settled(&self) -> bool {
        self.record.is_decided() && !self.record.has_changed_since_review(self.scanned_sha256())
    }

    pub(crate) fn identifiers(&self) -> impl Iterator<Item = &'a FoundId> + use<'a> {
        let now = self.now;
        self.scanned().into_iter().flat_map(move |scanned| scanned.scan.identifiers(now))
    }

    /// The ids to put to the resolver, each with its grounds.
    pub(super) fn claims(&self, corpus: &Corpus) -> Vec<(AdvisoryId, Origin)> {
        let record = self.record;
        let origin = |id: &AdvisoryId, method, found: Option<&FoundId>| {
            let column = record.named_column.as_deref();
            Origin {
                exploit: record.uuid.clone(),
                id: id.to_string(),
                method,
                line_number: found.map(|found| found.line_number),
                line: found
                    .map(|found| found.line.clone())
                    .or(column.map(|text| text.chars().take(MAX_QUOTE_CHARS).collect())),
                replaced_ids: column.filter(|_| found.is_some()).map(str::to_owned),
            }
        };
        let named = record.named.plausible.iter().filter(|id| !record.linked.contains(id.as_str()));
        let recovered = self.recoverable(corpus).into_iter().filter_map(|(found, method)| {
            let id = AdvisoryId::parse(&corpus.sole_target(found)?, self.now).ok()?;
            Some((id.clone(), origin(&id, method, Some(found))))
        });
        let cited =
            citations::unlinked(record).filter_map(|id| AdvisoryId::parse(id, self.now).ok());
        let cited =
            cited.map(|id| (id.clone(), Origin { line: None, ..origin(&id, Method::Cited, None) }));
        named
            .map(|id| (id.clone(), origin(id, Method::Named, None)))
            .chain(cited)
            .chain(recovered)
            .collect()
    }

    fn recoverable(&self, corpus: &Corpus) -> Vec<(&'a FoundId, Method)> {
        // The unread part of a body that is too large may contradict its start.
        let Some(scanned) = self.scanned().filter(|scanned| scanned.state != BodyState::TooLarge)
        else {
            return Vec::new();
        };
        let is_cited = citations::unlinked(self.record).next().is_some();
        if !self.record.linked.is_empty() || is_cited || self.is_settled() {
            return Vec::new();
        }
        let method = |found: &FoundId| match found.form {
            Form::LabelledLine => Method::LabelledLine,
            Form::MetasploitPair => Method::MetasploitPair,
            _ => Method::SoleId,
        };
        match scanned.scan.declared(self.now) {
            Declared::Cves(cves) => cves.into_iter().map(|found| (found, method(found))).collect(),
            Declared::ExploitDbEntry(entry) => {
                let target = corpus.sole_target(entry);
                let agrees = self
                    .identifiers()
                    .filter(|found| found.is_cve())
                    .all(|found| Some(&found.id) == target.as_ref());
                Vec::from_iter(agrees.then_some((entry, Method::ExploitdbId)))
            }
            Declared::TooMany | Declared::Nothing => Vec::new(),
        }
    }

    /// Whether there is a link to try, or something of its review to write.
    pub(super) fn has_work(&self, corpus: &Corpus) -> bool {
        self.record.has_stale_terms
            || !self.claims(corpus).is_empty()
            || self.record.linked.is_empty() && self.review(corpus).0.is_some()
    }

    /// For a record that is still unlinked: what to write, and whether it joins the queue.
    pub(super) fn review(&self, corpus: &Corpus) -> (Option<ReviewWrite>, bool) {
        let record = self.record;
        let basis = record.basis(self.scanned_sha256());
        let checks = json!(self.findings(corpus));
        let is_pending = record.review.as_ref().is_some_and(|review| review.is_pending());
        // With no bucket this sweep knows less than an earlier one may have, so what that found stays.
        let knows_less =
            self.body.is_none() && record.s3_key.is_some() && bar_to_recovery(record).is_none();
        let is_current = |review: &&Review| {
            self.is_settled()
                || is_pending
                    && !record.has_changed_since_review(self.scanned_sha256())
                    && (knows_less && review.checks["body"]["state"] != "skipped"
                        || review.checks == checks)
        };
        match record.review.as_ref().filter(is_current) {
            Some(review) if review.basis.as_ref() == Some(&basis) => (None, false),
            Some(review) => {
                (Some(ReviewWrite::basis_only(&record.uuid, basis, &review.hash)), false)
            }
            None => (Some(ReviewWrite::pending(&record.uuid, basis, checks)), !is_pending),
        }
    }

    pub(crate) fn findings(&self, corpus: &Corpus) -> Findings {
        let state = |state| BodyFinding { state, why: None };
        let body = match (bar_to_recovery(self.record), self.body) {
            _ if self.record.s3_key.is_none() => state(BodyState::Absent),
            (Some(why), _) => BodyFinding::skipped(why),
            (None, Some(Fetched::Scanned(scanned))) => state(scanned.state),
            (None, Some(Fetched::Missing)) => state(BodyState::Missing),
            (None, Some(Fetched::Unreadable(why))) => {
                BodyFinding { state: BodyState::Unreadable, why: Some(why.clone()) }
            }
            (None, None) if self.has_store => {
                BodyFinding::skipped("the record changed during the sweep")
            }
            (None, None) => BodyFinding::skipped("no folder or bucket of bodies is set"),
        };
        let mut suggestions: Vec<Suggestion> =
            self.identifiers().map(|found| self.suggestion(found, corpus)).collect();
        let cited = self.record.cited_by.difference(&self.record.removed);
        suggestions.extend(cited.map(|id| Suggestion {
            id: id.clone(),
            why: "its record cites this exploit, but so do many others, or the exploit names another id".to_owned(),
            line_number: 0,
            line: String::new(),
            resolves_to: vec![Target { id: id.clone(), state: TargetState::Published }],
        }));
        suggestions.sort_by_key(|suggestion| suggestion.resolves_to.is_empty());
        Findings {
            named: NamedFinding::all(&self.record.named, &self.record.removed),
            body,
            suggestions,
        }
    }

    fn suggestion(&self, found: &FoundId, corpus: &Corpus) -> Suggestion {
        let mut resolves_to = corpus.targets(found);
        let was_removed =
            resolves_to.extract_if(.., |target| self.record.removed.contains(&target.id)).count()
                > 0;
        let why = match found.form {
            _ if was_removed && resolves_to.is_empty() => REMOVED_BY_REVIEWER,
            _ if found.is_cve()
                && resolves_to.iter().any(|target| target.state == TargetState::Rejected) =>
            {
                "the CVE is rejected"
            }
            Form::Hedged => "the words around it leave a doubt",
            Form::CommentedOut => "its reference is commented out",
            Form::Mentioned => "it is only mentioned",
            Form::Cited if found.id.starts_with("MS") => "a Microsoft bulletin is never resolved",
            Form::Cited => "it is only cited",
            _ if self.scanned().is_some_and(|scanned| scanned.state == BodyState::TooLarge) => {
                "the body was not read to its end"
            }
            Form::LabelledLine | Form::MetasploitPair => "the body declares more than 10 CVEs",
            Form::Alone => "the body has other CVEs too",
            Form::ExploitDbLine => "the entry and the body do not agree on one advisory",
        };
        Suggestion {
            id: found.id.clone(),
            why: why.to_owned(),
            line_number: found.line_number,
            line: found.line.clone(),
            resolves_to,
        }
    }
}
