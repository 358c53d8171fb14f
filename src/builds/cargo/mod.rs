//! Reads Cargo workspaces and build scripts without running them.

pub mod build_script;
pub mod workspace;
