//! One exploit: what has been decided, what the sweep found, and its body.

use axum::extract::State;
use chrono::Utc;
use maud::{Markup, html};
use relink::{
    Findings, Target, TargetState,
    review::{self, Decision, ReviewItem},
};

use super::{Place, QUEUE, actions::Actions, body, forms::Typed};
use crate::{
    App,
    auth::Reviewer,
    error::Failure,
    pages::{Frame, Section, parts},
    params::{Form, Segment},
};

pub(super) async fn page(
    by: Reviewer,
    frame: Frame,
    State(app): State<App>,
    Segment(uuid): Segment,
    Form(place): Form<Place>,
) -> Result<Markup, Failure> {
    render(frame, &app, &by, &uuid, &place, None, &Typed::default()).await
}

pub(super) async fn render(
    frame: Frame,
    app: &App,
    by: &Reviewer,
    uuid: &str,
    place: &Place,
    refusal: Option<&Failure>,
    typed: &Typed,
) -> Result<Markup, Failure> {
    let shown = async {
        let item = app.item(uuid).await?;
        let body = body::if_quick(app, &item).await;
        Ok::<_, Failure>((item, body))
    };
    let neighbours = async { Ok(review::neighbours(&app.pool, &place.filter(), uuid).await?) };
    let offer =
        async { Ok(review::offer(&mut *app.pool.acquire().await?, Utc::now().into()).await?) };
    let ((item, body), (previous, next), offered_id, receipt) =
        tokio::try_join!(shown, neighbours, offer, receipt(app, place))?;
    let item = &item;
    let (actions, title) = (
        Actions { item, by, place, refusal, typed },
        item.title.as_ref().unwrap_or(&item.exploit_id),
    );
    Ok(frame.signed_in(by).around(title, Section::Resolve, html! {
        nav.pager.top aria-label="Queue" {
            a data-key="q" href=(parts::address(QUEUE, place)) { @if place.filter().decided { "Decided" } @else { "Unlinked Exploits" } }
            @if let Some(uuid) = previous { a data-key="k" href=(place.item(&uuid, "")) { "← Previous" } }
            @if let Some(uuid) = next { a data-key="j" href=(place.item(&uuid, "")) { "Next →" } }
        }
        (receipt)
        @if let Some(refusal) = refusal { p.notice.bad role="alert" { (parts::sentence(&refusal.error)) } }
        header.subject {
            p.eyebrow { (parts::source_name(&item.source)) " " (item.exploit_id) }
            h1 { bdi { (title) } }
            @if let Some(url) = &item.original_url { p { (parts::outside_link(Some(url), url)) } }
        }
        div.columns {
            div {
                @if let Some(last) = item.history.last().filter(|_| item.is_decided) { section.verdict { h2 { "Decided" } (decision(last)) } }
                (links(&actions))
                @if let Some(found) = item.findings.as_ref().filter(|_| item.links.is_empty()) { (findings(found, &actions)) }
                section { h2 { "Body" } (body) }
                @if item.history.len() > usize::from(item.is_decided) {
                    section { h2 { "History" } ul.plain { @for it in item.history.iter().rev() { li { (decision(it)) } } } }
                }
            }
            aside { (actions.all(&offered_id)) }
        }
    }))
}

/// What became of the exploit that was just decided, as the database now has it.
pub(super) async fn receipt(app: &App, place: &Place) -> Result<Markup, Failure> {
    let Some(uuid) = &place.done else { return Ok(html! {}) };
    let done = app.item(uuid).await?;
    let links = Vec::from_iter(done.links.iter().map(|link| link.id.as_str())).join(", ");
    Ok(html! {
        @if done.is_decided {
            p.notice.good role="status" {
                a href=(place.item(uuid, "")) { bdi { (done.title.as_ref().unwrap_or(&done.exploit_id)) } }
                @if links.is_empty() { " is dismissed." } @else { " is linked to " (links) "." }
            }
        }
    })
}

fn decision(it: &Decision) -> Markup {
    html! {
        strong { bdi { (it.decided_by) } } " " (it.in_words()) ", on " (it.decided_at.format("%F at %R")) "."
        small { @if let Some(why) = &it.why { "Reason: " bdi { (why) } } @else { "No reason was given." } }
    }
}

fn links(actions: &Actions) -> Markup {
    let ReviewItem { links, removals, .. } = actions.item;
    html! {
        @if !links.is_empty() || !removals.is_empty() {
            section { h2 { "Links" } ul.plain.offers {
                @for link in links {
                    li {
                        div { strong { (link.id) } small { (parts::sentence(&link.in_words())) } }
                        (actions.form("/unlink", html! {
                            input type="hidden" name="id" value=(link.id);
                            (actions.reason("Why it is wrong"))
                            button.quiet { "Unlink" }
                        }))
                    }
                }
                @for removal in removals { li { div { s { (removal.id) } small { "Ruled out by " (removal.removed_by) "." } } } }
            } }
        }
    }
}

fn findings(Findings { named, suggestions, body }: &Findings, actions: &Actions) -> Markup {
    // Only a CVE id can be reserved, so another with no advisory could never be attached.
    let is_offered = |it: &&Target| {
        !actions.item.is_decided
            && (it.state != TargetState::Unpublished || it.id.starts_with("CVE-"))
    };
    let targets = suggestions.iter().flat_map(|one| &one.resolves_to).filter(is_offered);
    let keyed = Vec::from_iter(targets.filter(|one| one.state != TargetState::Rejected).take(9));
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
                            @if one.line_number > 0 {
                                code { a href={ "#L" (one.line_number) } { (one.line_number) } " " bdi { (advisory::inert(&one.line)) } }
                            }
                        }
                        @for target in one.resolves_to.iter().filter(is_offered) {
                            @let key = keyed.iter().position(|keyed| std::ptr::eq(*keyed, target)).map(|at| at + 1);
                            (actions.form("/attach", html! {
                                input type="hidden" name="ids" value=(target.id);
                                button data-decides data-key=[key] {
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
