//! Fixes of CMake files. Proving one would mean configuring, which runs the project's code,
//! so one is made only at a certain place.

mod flags;
mod sites;

pub use sites::{Sites, TargetSite};
