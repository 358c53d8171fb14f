//! One module for each build system. `declared` chooses among the evaluators of committed build files.

pub(crate) mod cargo;
pub(crate) mod cmake;
pub(crate) mod compile_db;
pub(crate) mod declared;
pub(crate) mod log;
pub(crate) mod make;
pub(crate) mod msbuild;
pub(crate) mod ninja;
pub(crate) mod notebook;
pub(crate) mod python;
pub(crate) mod script;
