//! What the evaluators of committed build files share.

pub(crate) mod flags;
pub(crate) mod forking;
pub(crate) mod reading;
pub(crate) mod request;
pub(crate) mod search;
