//! `kevctl serve`.

use std::{net::SocketAddr, time::Duration};

use anyhow::Context;
use clap::Args;
use jobs::Jobs;
use serde_json::json;
use tokio::{net::TcpListener, time::MissedTickBehavior};
use web::App;

use super::update;
use crate::{exit::Exit, interrupt::Interrupt, output::Output, session::Session};

/// Requests past this many wait their turn, so that readers leave connections for a run.
const CONNECTIONS: u32 = 16;

#[derive(Args)]
pub(crate) struct Serve {
    /// It speaks plain HTTP: put a proxy with TLS in front of any address but loopback
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8080")]
    listen: SocketAddr,
    /// Update at once and then this often, as in 1h or 30m. No publisher is asked more often than it allows
    #[arg(long, value_name = "TIME", value_parser = interval)]
    update_every: Option<Duration>,
}

impl Serve {
    pub(super) async fn run(self, output: &Output, interrupt: Interrupt) -> anyhow::Result<Exit> {
        let session = Session::open(output).await?;
        let database = session.addresses.for_routes().await.pools(CONNECTIONS);
        let app = App::from_env(database.primary().clone(), &session.aws).await?;
        if !app.has_reviewers() {
            output.note("KEVCTL_ADMIN_TOKENS is not set, so nobody can sign in to review.");
        }
        let updates = match self.update_every {
            Some(interval) => Some((session.jobs().await?, interval)),
            None => None,
        };
        let listener = TcpListener::bind(self.listen).await;
        let listener = listener.with_context(|| format!("cannot listen on {}", self.listen))?;
        let url = format!("http://{}/", listener.local_addr()?);
        output.result(&json!({"url": url}), |page| {
            page.line(format_args!("KEV Watch is at {url} until Ctrl-C."))
        })?;
        let server =
            tokio::spawn(web::serve(app.router(), listener, interrupt.clone().requested()));
        if let Some((jobs, interval)) = updates {
            keep_updated(&session, &jobs, interval, output, &interrupt).await;
        }
        server.await?;
        Ok(Exit::Done)
    }
}

/// A failed update is logged, and the next is tried on time.
async fn keep_updated(
    session: &Session,
    jobs: &Jobs,
    interval: Duration,
    output: &Output,
    interrupt: &Interrupt,
) {
    let mut turns = tokio::time::interval(interval);
    turns.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        tokio::select! {
            biased;
            () = interrupt.clone().requested() => return,
            _ = turns.tick() => {}
        }
        match session.unless_lost(output, update::once(jobs, true, output, interrupt)).await {
            Ok(updated) => updated.log_lines().for_each(|line| output.note(line)),
            Err(error) => output.note(format_args!(
                "error: the update failed: {}",
                database::describe(error.as_ref())
            )),
        }
        crate::session::full_disk()
            .iter()
            .for_each(|warning| output.note(format_args!("warning: {warning}")));
    }
}

fn interval(text: &str) -> Result<Duration, &'static str> {
    let allowed = Duration::from_secs(1)..=Duration::from_secs(86_400);
    humantime::parse_duration(text)
        .ok()
        .filter(|it| allowed.contains(it))
        .ok_or("it must be from 1s to 24h, such as 1h or 30m")
}
