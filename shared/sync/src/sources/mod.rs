//! How each publisher serves its feed.

pub(crate) mod circl;
pub(crate) mod cve;
pub(crate) mod file;
pub(crate) mod msrc;
pub(crate) mod shadowserver;
pub(crate) mod vulncheck;
