//! The HTTP routes and the pages: one router, for `kevctl serve` and the `api` function alike.
//!
//! `api` answers programs and `pages` people. Both only call the libraries.

mod api;
mod app;
mod assets;
mod auth;
mod error;
mod layers;
mod pages;
mod params;
mod server;
mod sessions;

pub use app::{App, StartError};
pub use error::too_large;
pub use server::serve;
