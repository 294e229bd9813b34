//! Exit statuses.

use jobs::{SetupError, settings::SettingError};
use kev::watch::WatchError;

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    Done = 0,
    Failed = 1,
    Misused = 2,
    Amber = 3,
    /// `check --fail` found something.
    Exploited = 4,
}

/// The user asked for something that cannot be meant, in a way that the argument parser cannot see.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Misuse(pub(crate) String);

impl Exit {
    pub(crate) fn amber_if(is_amber: bool) -> Self {
        if is_amber { Self::Amber } else { Self::Done }
    }
}

impl From<&anyhow::Error> for Exit {
    fn from(error: &anyhow::Error) -> Self {
        let is_misuse = error.is::<Misuse>()
            || error.is::<SettingError>()
            || matches!(error.downcast_ref(), Some(web::StartError::Tokens(_)))
            || matches!(error.downcast_ref(), Some(SetupError::Setting(_)))
            || matches!(error.downcast_ref(), Some(WatchError::BadName | WatchError::BlankSubject))
            || error.is::<kev::RequestError>()
            || error.is::<rule::PolicyError>()
            || matches!(error.downcast_ref(), Some(kev::suppression::SuppressError::BadReason))
            || error.is::<relink::review::GcveError>();
        if is_misuse { Self::Misused } else { Self::Failed }
    }
}
