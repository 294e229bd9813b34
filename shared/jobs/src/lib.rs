//! What `kevctl` and the functions have in common: the settings, and the jobs wired up from them.

mod addresses;
#[cfg_attr(not(feature = "aws"), path = "no_clients.rs")]
mod clients;
mod health;
mod lazy_aws;
mod name;
mod publishers;
pub mod settings;
mod webhook;
mod wiring;

pub use addresses::Addresses;
pub use health::{Health, JobHealth, ago, health};
pub use lazy_aws::{LazyAws, SetupError};
pub use name::JobName;
pub use wiring::{Jobs, SweepOptions};
