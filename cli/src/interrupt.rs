//! Ctrl-C, SIGTERM and SIGHUP. The first asks for an orderly stop, so that a run is closed and the private Postgres
//! shut down. The second does not wait.

use std::{fs, io, process};

use tokio::{
    signal::unix::{SignalKind, signal},
    sync::watch,
};

use crate::exit::Exit;

#[derive(Clone)]
pub(crate) struct Interrupt(watch::Receiver<bool>);

impl Interrupt {
    pub(crate) fn listen() -> io::Result<Self> {
        let (mut interrupts, mut terminations) =
            (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
        let mut hang_ups = (!is_under_nohup()).then(|| signal(SignalKind::hangup())).transpose()?;
        let (sender, receiver) = watch::channel(false);
        tokio::spawn(async move {
            loop {
                tokio::select! {
                    _ = interrupts.recv() => {}
                    _ = terminations.recv() => {}
                    // A closing terminal can send two, and the second is no one's impatience.
                    Some(()) = async { hang_ups.as_mut()?.recv().await } => {
                        sender.send_replace(true);
                        continue;
                    }
                }
                if sender.send_replace(true) {
                    process::exit(Exit::Failed as i32);
                }
            }
        });
        Ok(Self(receiver))
    }

    pub(crate) fn is_requested(&self) -> bool {
        *self.0.borrow()
    }

    pub(crate) async fn requested(mut self) {
        let _ = self.0.wait_for(|is_requested| *is_requested).await;
    }

    /// For work that is all or nothing, and so can simply be dropped.
    pub(crate) async fn cancels<T>(
        self,
        work: impl Future<Output = anyhow::Result<T>>,
    ) -> anyhow::Result<T> {
        tokio::select! {
            result = work => result,
            () = self.requested() => anyhow::bail!("interrupted"),
        }
    }
}

/// Listening for SIGHUP would undo `nohup`, which starts a program with it ignored.
fn is_under_nohup() -> bool {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status
        .lines()
        .find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    ignored.is_some_and(|mask| mask & 1 == 1)
}
