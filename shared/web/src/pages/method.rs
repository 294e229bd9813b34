//! How the list is made, from the active policy and the registry of sources.

use axum::extract::State;
use maud::{Markup, html};
use rule::{DueDays, Policy, Source, Threshold, Tier};

use super::{Frame, Section, parts};
use crate::{App, error::Failure};

const KINDS: [(Tier, &str, &str); 3] = [
    (Tier::A, "Direct evidence", "Someone who is in a position to know says that it is exploited."),
    (Tier::B, "Sensors", "Attacks were seen. An attempt is not proof that it worked."),
    (Tier::C, "Artefacts", "Code or a detection rule exists. Alone, that lists nothing."),
];

pub(super) async fn page(frame: Frame, State(app): State<App>) -> Result<Markup, Failure> {
    let policy = kev::active_policy(&mut *app.pool.acquire().await?).await?;
    let DueDays { urgent, direct, other } = policy.due_days;
    Ok(frame.around("How the list is made", Section::None, html! {
        header.lead { div { h1 { "How the list is made" } p { "One rule is applied to every CVE. These are its terms today." } } }
        section.verdict.listed {
            h2 { "The rule" }
            p { "A CVE is listed if neither CISA nor ENISA lists it, and it has any one of these:" }
            ol {
                li { "one piece of direct evidence;" }
                li { "attacks seen by two independent sensor networks;" }
                li { "attacks seen by one sensor, and an artefact." }
            }
            p { "A sighting that repeats another's counts once, and one that only points to an exploit or a list does not count. Severity (CVSS), forecasts (EPSS) and other catalogues are shown, and never count." }
        }
        div.cards.three {
            @for (tier, name, meaning) in KINDS {
                section.card {
                    h2 { span.tag.(parts::tier_class(tier)) { (name) } }
                    p.muted { (meaning) }
                    ul { @for source in Source::all().filter(|it| it.spec().tier == tier) { li { (term(source, &policy)) } } }
                }
            }
        }
        section.prose {
            h2 { "Leaving the list" }
            p { "An entry graduates when CISA or ENISA lists it. It is removed if its evidence is withdrawn, its CVE is rejected, or an analyst suppresses it. If too many would go at once, as when a feed fails, none does until an operator has looked." }
            h2 { "Dates" }
            p { "An entry is dated by its first evidence, which may be years before it was listed. It is due " (urgent) " days after that for ransomware, mass exploitation or two networks, " (direct) " for other direct evidence, and " (other) " otherwise. Old evidence is overdue on arrival, so go by when it was last seen." }
        }
    }))
}

fn term(source: Source, policy: &Policy) -> String {
    let (spec, least) = (source.spec(), policy.thresholds.of(source));
    let condition = match spec.criterion.threshold() {
        None => String::new(),
        Some(Threshold::Mass7DayAverage) => {
            format!(": a 7-day average of {least} or more sources a day")
        }
        Some(Threshold::CrowdsecAddresses) => format!(", from {least} or more addresses"),
        Some(Threshold::Sustained30DayAverage) => format!(": a 30-day average of {least} or more"),
        Some(Threshold::SustainedDays) => format!(", on {least} or more days"),
    };
    parts::sentence(&format!("{}{condition}", spec.phrase))
}
