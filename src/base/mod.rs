//! What every other module needs: text with origins, the disk, processes, limits and errors.

mod budget;
mod coverage;
pub(crate) mod disk;
mod error;
mod limits;
mod parallel;
mod pattern;
pub(crate) mod process;
mod step;
mod text;
mod unchecked;
pub(crate) mod yaml;

pub(crate) use budget::Budget;
pub(crate) use disk::Files;
pub(crate) use {
    coverage::*, error::*, limits::*, parallel::*, pattern::Pattern, step::*, text::*, unchecked::*,
};
