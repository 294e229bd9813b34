//! Takes the place of `clients.rs` in a build without the `aws` feature.

use std::sync::Arc;

use fanout::{Archive, BoxError, Moved, Notifier, Queue, RunId};
use relink::BodyStore;
use secrecy::SecretString;

/// It has no values, so nothing after `from_env` can be reached.
pub(crate) enum Clients {}

impl Clients {
    pub(crate) async fn from_env() -> Option<Self> {
        None
    }

    pub(crate) fn bodies(&self, _: String) -> Arc<dyn BodyStore> {
        match *self {}
    }

    pub(crate) fn archive(&self, _: String) -> Arc<dyn Archive> {
        match *self {}
    }

    pub(crate) fn topic(&self, _: String) -> Arc<dyn Notifier> {
        match *self {}
    }

    pub(crate) fn queues(&self, _: [String; 2]) -> Box<dyn Queue> {
        match *self {}
    }

    pub(crate) async fn redrive(
        &self,
        _: [String; 2],
        _: Option<RunId>,
    ) -> Result<Moved, BoxError> {
        match *self {}
    }

    pub(crate) async fn secret(&self, _: &str) -> Result<SecretString, BoxError> {
        match *self {}
    }
}
