//! What the evaluators of declared builds share.

pub(crate) mod declared;
pub(crate) mod flags;
pub(crate) mod forking;
mod forms;
pub(crate) mod reader;
pub(crate) mod reading;
pub(crate) mod search;
