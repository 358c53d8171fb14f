//! Reads Cargo workspaces and build scripts without running them.

pub(crate) mod build_script;
pub(crate) mod workspace;
