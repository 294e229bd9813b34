//! The sync's settings.

use std::time::Duration;

use sync::{Publishers, RetryPolicy, SYNCED, Token, Url};

use crate::{
    LazyAws,
    settings::{self, SettingError},
};

const TOKEN: &str = "VULNCHECK_API_TOKEN";

pub(crate) fn from_env() -> Result<(Publishers, RetryPolicy), SettingError> {
    let mut publishers = Publishers {
        mirror: address("KEVCTL_FEED_MIRROR")?,
        contact: settings::text("KEVCTL_CONTACT"),
        vulncheck_token: settings::text(TOKEN).map(|_| -> Token {
            Box::new(|| {
                Box::pin(async { Ok(LazyAws::default().secret(TOKEN).await?.unwrap_or_default()) })
            })
        }),
        ..Publishers::default()
    };
    for (kind, _) in SYNCED {
        let name = format!("KEVCTL_FEED_URL_{kind}").to_uppercase().replace('-', "_");
        publishers.overrides.extend(address(&name)?.map(|url| (kind, url)));
    }
    let mut retry_policy = RetryPolicy::default();
    let read_timeout: Option<std::num::NonZeroU16> =
        settings::parsed("KEVCTL_FEED_TIMEOUT_SECONDS", "a number of seconds")?;
    retry_policy.read_timeout =
        read_timeout.map_or(retry_policy.read_timeout, |s| Duration::from_secs(s.get().into()));
    Ok((publishers, retry_policy))
}

fn address(name: &str) -> Result<Option<Url>, SettingError> {
    let read =
        |text: String| advisory::web_address(&text).ok_or(SettingError::Address(name.to_owned()));
    settings::text(name).map(read).transpose()
}
