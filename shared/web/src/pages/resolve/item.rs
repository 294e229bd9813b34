//! One exploit: what the sweep found, its body, and what can be done about it.

use axum::extract::State;
use chrono::Utc;
use maud::{Markup, html};
use relink::{
    Findings, TargetState,
    review::{self, Body, GCVE_PREFIX, Item},
};

use super::{Place, QUEUE, csrf, decide};
use crate::{
    App,
    auth::Reviewer,
    error::Failure,
    pages::{Frame, Section, parts},
    params::{Form, Segment},
};

/// A refused action, with what had been typed for it.
type Refused<'a> = (&'a Failure, &'a [(String, String)]);

struct View<'a> {
    item: Item,
    by: &'a Reviewer,
    place: &'a Place,
    typed: &'a [(String, String)],
}

pub(super) async fn page(
    by: Reviewer,
    State(app): State<App>,
    Segment(uuid): Segment,
    Form(place): Form<Place>,
) -> Result<Markup, Failure> {
    render(&app, &by, &uuid, &place, None).await
}

pub(super) async fn render(
    app: &App,
    by: &Reviewer,
    uuid: &str,
    place: &Place,
    refused: Option<Refused<'_>>,
) -> Result<Markup, Failure> {
    let item = app.item(uuid).await?;
    let around = async {
        let first = place.offset.saturating_sub(1);
        let nearby = review::stretch(&app.pool, &place.filter(), 3, first).await?;
        let offered = review::offer(&mut *app.pool.acquire().await?, Utc::now().into()).await?;
        Ok::<_, Failure>((
            Vec::from_iter((0..3).map(|at| first.saturating_add(at)).zip(nearby)),
            offered,
        ))
    };
    let (body, around) = tokio::join!(app.body_of(&item), around);
    let (mut nearby, offered) = around?;
    nearby.retain(|(_, entry)| entry.uuid != uuid);
    let previous = nearby.iter().find(|(at, _)| *at < place.offset);
    let next = nearby.iter().find(|(at, _)| *at >= place.offset);

    let view = View { item, by, place, typed: refused.map_or(&[], |(_, typed)| typed) };
    let (item, title) = (&view.item, view.item.title.as_ref().unwrap_or(&view.item.exploit_id));
    Ok(Frame::new(title, Section::Resolve).signed_in(by).around(html! {
        nav.pager.top aria-label="Queue" {
            a data-key="q" href=(parts::address(QUEUE, place)) { "Unlinked Exploits" }
            @if let Some((at, entry)) = previous { a data-key="k" href=(place.at(*at).item(&entry.uuid, "")) { "← Previous" } }
            @if let Some((at, entry)) = next { a data-key="j" href=(place.at(*at).item(&entry.uuid, "")) { "Next →" } }
        }
        (decide::receipt(app, place).await?)
        @if let Some((refusal, _)) = refused { p.notice.bad role="alert" { (parts::sentence(&refusal.error)) } }
        header.subject {
            p.eyebrow { (item.source) " " (item.exploit_id) }
            h1 { bdi { (title) } }
            @if let Some(url) = &item.original_url { p { (parts::outside_link(Some(url), url)) } }
            @if let Some(reviewer) = item.reviewed_by.as_ref() { p.muted { "Decided by " (reviewer) "." } }
        }
        div.columns {
            div {
                (view.links())
                @if let Some(findings) = item.findings.as_ref().filter(|_| item.links.is_empty()) { (view.findings(findings)) }
                section { h2 { "Body" } (view.body(body)) }
            }
            aside { (view.actions(&offered)) }
        }
    }))
}

impl View<'_> {
    fn typed(&self, field: &str) -> Option<&str> {
        self.typed.iter().find(|(name, _)| name == field).map(|(_, value)| value.as_str())
    }

    fn form(&self, action: &str, fields: Markup) -> Markup {
        html! {
            form.stack method="post" action=(self.place.item(&self.item.uuid, action)) {
                (csrf(self.by))
                input type="hidden" name="version" value=(self.item.version);
                (fields)
            }
        }
    }

    fn links(&self) -> Markup {
        let Item { links, removals, .. } = &self.item;
        html! {
            @if !links.is_empty() || !removals.is_empty() {
                section { h2 { "Links" } ul.plain.offers {
                    @for link in links {
                        li {
                            div {
                                strong { (link.id) }
                                small {
                                    (link.method.as_deref().unwrap_or("at import").replace('_', " "))
                                    @if let Some(who) = &link.made_by { ", by " (who) }
                                }
                            }
                            (self.form("/unlink", html! {
                                input type="hidden" name="id" value=(link.id);
                                button.quiet { "Unlink" }
                            }))
                        }
                    }
                    @for removal in removals { li { div { s { (removal.id) } small { "ruled out by " (removal.removed_by) } } } }
                } }
            }
        }
    }

    fn findings(&self, Findings { named, suggestions, body }: &Findings) -> Markup {
        let targets = suggestions.iter().flat_map(|one| &one.resolves_to);
        let keyed =
            Vec::from_iter(targets.filter(|one| one.state != TargetState::Rejected).take(9));
        html! {
            section {
                h2 { "Findings" }
                ul.plain.offers {
                    @for one in named { li { div { strong { (one.id) } small { "Named, and not linked: " (one.why) } } } }
                    @for one in suggestions {
                        li {
                            div {
                                strong { (one.id) }
                                small { "Not linked: " (one.why) }
                                code { a href={ "#L" (one.line_number) } { (one.line_number) } " " bdi { (advisory::inert(&one.line)) } }
                            }
                            @for target in &one.resolves_to {
                                @let key = keyed.iter().position(|keyed| std::ptr::eq(*keyed, target)).map(|at| at + 1);
                                (self.form("/attach", html! {
                                    input type="hidden" name="ids" value=(target.id);
                                    button data-key=[key] {
                                        "Accept " (target.id)
                                        @if target.state != TargetState::Published { " (" (target.state) ")" }
                                        @if let Some(key) = key { kbd { (key) } }
                                    }
                                }))
                            }
                        }
                    }
                    @if suggestions.is_empty() {
                        li.muted { "No suggestions. " (parts::sentence(&body.why.clone().unwrap_or(format!("its body is {}", body.state).replace('_', " ")))) }
                    }
                }
            }
        }
    }

    fn body(&self, body: Result<Body, Failure>) -> Markup {
        /// Past this many, the markup would outweigh the text.
        const NUMBERED: usize = 5000;
        let suggestions = self.item.findings.iter().flat_map(|findings| &findings.suggestions);
        let cited = Vec::from_iter(suggestions.map(|one| one.line_number));
        html! {
            @match body {
                Err(failure) => p.muted { (parts::sentence(&failure.error)) },
                Ok(Body { text, is_cut }) => {
                    pre.body tabindex="0" {
                        @for (line, number) in text.trim_end().splitn(NUMBERED, '\n').zip(1..) {
                            @if cited.contains(&number) { mark id={ "L" (number) } { (line) "\n" } } @else { span { (line) "\n" } }
                        }
                    }
                    @if is_cut { p.muted { "Only its first 256 KiB are shown." } }
                },
            }
        }
    }

    fn actions(&self, offered: &str) -> Markup {
        let was_minting = self.typed("title").is_some();
        html! {
            section.card {
                h2 { "Attach" }
                (self.form("/attach", html! {
                    label {
                        span { "Advisory ids, with commas between" kbd { "a" } }
                        input name="ids" required data-key="a" value=[self.typed("ids")] autocomplete="off" placeholder="CVE-2021-44228";
                    }
                    button { "Attach" }
                }))
            }
            @if self.item.links.is_empty() {
                section.card {
                    h2 { "Dismiss" }
                    (self.form("/dismiss", html! {
                        label {
                            span { "Why no advisory applies" kbd { "d" } }
                            input name="why" maxlength="2000" data-key="d" value=[self.typed("why")] placeholder="Optional";
                        }
                        button.quiet { "Dismiss" }
                    }))
                }
                details.card open[was_minting] {
                    summary { h2 { "Mint a GCVE id" } kbd { "m" } }
                    (self.form("/mint", html! {
                        label {
                            "Id, after " (GCVE_PREFIX)
                            input name="id" required data-key="m" data-dictionary="availability" aria-describedby="availability" autocomplete="off"
                                value=(self.typed("id").filter(|_| was_minting).unwrap_or(offered));
                        }
                        output #availability aria-live="polite" {}
                        label { "Title" input name="title" required maxlength="220" value=[self.typed("title").or(self.item.title.as_deref())]; }
                        label { "Description" textarea name="description" required maxlength="4000" rows="4" { (self.typed("description").unwrap_or_default()) } }
                        label.tick { input type="checkbox" name="confirm" value="true" required; "This flaw has no advisory, and an issued id cannot be taken back" }
                        button { "Mint" }
                    }))
                }
            }
            p.keys { kbd { "j" } " next " kbd { "k" } " previous " kbd { "q" } " queue " kbd { "Esc" } " leave a field" }
        }
    }
}
