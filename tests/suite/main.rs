//! The libraries, on real Postgres. One binary, because each would link every crate again.
#![allow(clippy::unwrap_used, unreachable_pub, reason = "all of this is test code")]

mod feeds;
mod fuzz;
mod kev;
mod protocol;
mod relink;
mod schema;
mod support;
mod upgrade;
