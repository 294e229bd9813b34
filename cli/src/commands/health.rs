//! `kevctl health`.

use chrono::Utc;

use crate::{exit::Exit, output::Output, session::Session};

pub(super) async fn run(output: &Output) -> anyhow::Result<Exit> {
    let session = Session::open(output).await?;
    let health = jobs::health(session.pool(), Utc::now()).await?;
    output.result(&health, |page| {
        for job in &health.jobs {
            let verdict = if job.healthy { "healthy" } else { "STALE" };
            match job.age_seconds {
                Some(age) => page.line(format_args!(
                    "{}: {verdict}, last complete run {}",
                    job.job,
                    jobs::ago(age)
                )),
                None => page.line(format_args!("{}: {verdict}, no complete run yet", job.job)),
            }
            page.fields([("prune refused", job.prune_refused.clone())]);
        }
        health.stale.iter().for_each(|gap| page.line(format_args!("STALE: {gap}")));
    })?;
    Ok(if health.healthy { Exit::Done } else { Exit::Failed })
}
