//! Environment variables. A blank one is unset, and a value that is not understood is an error.

use std::{env, fmt::Display, str::FromStr};

use chrono::TimeDelta;
use fanout::Timing;
use kev::{KevRequest, Mode};
use strum::VariantNames;

/// What the expected duration leaves for closing a run.
const DEADLINE_MARGIN_MINUTES: u16 = 5;

/// A setting that is missing or not understood.
#[derive(Debug, thiserror::Error)]
pub enum SettingError {
    /// It is needed here.
    #[error("{0} is not set")]
    Missing(&'static str),
    /// Its value is left out, as an address can hold a password.
    #[error("{0} is not an http or https address")]
    Address(String),
    /// It cannot be read.
    #[error("{name} is {value:?}, which is not {expected}")]
    Invalid {
        /// The environment variable's name.
        name: &'static str,
        /// The value that was refused.
        value: String,
        /// A description of the values that are allowed.
        expected: String,
    },
}

/// A variable's text.
pub fn text(name: &str) -> Option<String> {
    let value = env::var_os(name)?.to_string_lossy().trim().to_owned();
    (!value.is_empty()).then_some(value)
}

/// The text of a variable that must be set.
pub fn required(name: &'static str) -> Result<String, SettingError> {
    text(name).ok_or(SettingError::Missing(name))
}

/// A variable's value.
pub fn parsed<T: FromStr>(
    name: &'static str,
    expected: impl Display,
) -> Result<Option<T>, SettingError> {
    read(name, expected, |value| value.parse().ok())
}

fn read<T>(
    name: &'static str,
    expected: impl Display,
    parse: impl Fn(&str) -> Option<T>,
) -> Result<Option<T>, SettingError> {
    text(name)
        .map(|value| {
            parse(&value).ok_or_else(|| SettingError::Invalid {
                name,
                value,
                expected: expected.to_string(),
            })
        })
        .transpose()
}

fn flag(name: &'static str) -> Result<bool, SettingError> {
    let parse = |value: &str| match value {
        "1" | "true" => Some(true),
        "0" | "false" => Some(false),
        _ => None,
    };
    Ok(read(name, "1 or 0", parse)?.unwrap_or(false))
}

/// What a KEV run started by hand asks for, before its own flags or fields.
pub fn kev_defaults() -> Result<KevRequest, SettingError> {
    Ok(KevRequest {
        mode: parsed("VULNETIX_KEV_MODE", format!("one of {}", Mode::VARIANTS.join(", ")))?
            .unwrap_or_default(),
        force: flag("VULNETIX_KEV_FORCE")?,
        dry_run: flag("VULNETIX_KEV_DRY_RUN")?,
        prune_override: flag("VULNETIX_KEV_PRUNE_OVERRIDE")?,
        ..KevRequest::default()
    })
}

pub(crate) fn timing() -> Result<Timing, SettingError> {
    let default = Timing::default();
    let less_margin = |value: &str| value.parse::<u16>().ok()?.checked_sub(DEADLINE_MARGIN_MINUTES);
    let deadline = read("EXPECTED_DURATION_MINUTES", "a number of minutes from 5 up", less_margin)?;
    let window: Option<u32> = parsed("RETRY_WINDOW_SECONDS", "a number of seconds")?;
    Ok(Timing {
        soft_deadline: deadline
            .map_or(default.soft_deadline, |minutes| TimeDelta::minutes(minutes.into())),
        retry_window: window
            .map_or(default.retry_window, |seconds| TimeDelta::seconds(seconds.into())),
    })
}
