//! The forms with which a reviewer decides one exploit.

use maud::{Markup, html};
use relink::review::{GCVE_PREFIX, ReviewItem};

use super::{
    Place, csrf,
    forms::{OVERRULE_FIELD, Typed},
};
use crate::{auth::Reviewer, error::Failure};

pub(super) struct Actions<'a> {
    pub(super) item: &'a ReviewItem,
    pub(super) by: &'a Reviewer,
    pub(super) place: &'a Place,
    pub(super) refusal: Option<&'a Failure>,
    /// What the refused form held.
    pub(super) typed: &'a Typed,
}

impl Actions<'_> {
    pub(super) fn form(&self, action: &str, fields: Markup) -> Markup {
        html! {
            form.stack method="post" action=(self.place.item(&self.item.uuid, action)) {
                (csrf(self.by))
                input type="hidden" name="version" value=(self.item.version);
                (fields)
            }
        }
    }

    /// On a decided exploit the forms are folded away, and no key reaches them.
    pub(super) fn all(&self, offered_id: &str) -> Markup {
        let ReviewItem { is_decided, links, .. } = self.item;
        let has_draft = self.typed.get("title").is_some();
        let forms = html! {
            (self.attach())
            @if links.is_empty() && !is_decided { (self.dismiss()) }
            @if links.is_empty() || has_draft { (self.mint(offered_id, has_draft)) }
        };
        html! {
            @if *is_decided {
                @if links.is_empty() {
                    section.card { h2 { "Reopen" } (self.form("/reopen", html! { (self.reason("Why it needs another look")) button.quiet { "Reopen" } })) }
                }
                details.overrule open[self.refusal.is_some()] { summary { "Overrule this decision" } (forms) }
            } @else { (forms) }
            p.keys { kbd { "j" } " next " kbd { "k" } " previous " kbd { "q" } " queue " kbd { "Esc" } " leave a field" }
        }
    }

    fn key(&self, key: &'static str) -> Option<&'static str> {
        (!self.item.is_decided).then_some(key)
    }

    fn key_hint(&self, key: &'static str) -> Markup {
        html! { @if let Some(key) = self.key(key) { kbd { (key) } } }
    }

    pub(super) fn reason(&self, label: &str) -> Markup {
        html! { label { (label) input name="why" required maxlength="2000" autocomplete="off" value=[self.typed.get("why")]; } }
    }

    fn overruling(&self) -> Markup {
        html! {
            @if self.item.is_decided {
                (self.reason("Why you overrule it"))
                label.tick {
                    input type="checkbox" name=(OVERRULE_FIELD) value="true" required;
                    "Overrule " (self.item.reviewed_by.as_deref().unwrap_or("the decision"))
                }
            }
        }
    }

    fn attach(&self) -> Markup {
        let ids = self.typed.get("ids");
        html! {
            section.card {
                h2 { "Attach" }
                (self.form("/attach", html! {
                    label {
                        span { "Advisory ids, with commas between" (self.key_hint("a")) }
                        input name="ids" required data-key=[self.key("a")] value=[ids] autofocus[ids.is_some()] autocomplete="off" placeholder="CVE-2021-44228";
                    }
                    @if self.refusal.is_some_and(|it| it.may_be_forced) {
                        label.tick { input type="checkbox" name="force" value="true"; "The CVE id is right: attach it anyway" }
                    }
                    (self.overruling())
                    button { "Attach" }
                }))
            }
        }
    }

    fn dismiss(&self) -> Markup {
        html! {
            section.card {
                h2 { "Dismiss" }
                (self.form("/dismiss", html! {
                    label {
                        span { "Why no advisory applies" kbd { "d" } }
                        input name="why" maxlength="2000" data-key="d" value=[self.typed.get("why")] autocomplete="off" placeholder="Optional";
                    }
                    button.quiet data-decides { "Dismiss" }
                }))
            }
        }
    }

    fn mint(&self, offered_id: &str, has_draft: bool) -> Markup {
        let draft = |field| self.typed.get(field).filter(|_| has_draft);
        html! {
            details.card open[has_draft] {
                summary { h2 { "Mint a GCVE id" } (self.key_hint("m")) }
                (self.form("/mint", html! {
                    label {
                        "Id, after " (GCVE_PREFIX)
                        input name="id" required data-key=[self.key("m")] data-dictionary="availability" aria-describedby="availability" autocomplete="off"
                            autofocus[has_draft] value=(draft("id").unwrap_or(offered_id));
                    }
                    output #availability aria-live="polite" {}
                    label { "Title" input name="title" required maxlength="220" value=[draft("title").or(self.item.title.as_deref())]; }
                    label { "Description" textarea name="description" required maxlength="4000" rows="4" { (draft("description").unwrap_or_default()) } }
                    label.tick { input type="checkbox" name="confirm" value="true" required; "This flaw has no advisory, and an issued id cannot be taken back" }
                    (self.overruling())
                    button { "Mint" }
                }))
            }
        }
    }
}
