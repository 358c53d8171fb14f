//! Models of the compilers and profiling tools, and the table of programs. Nothing here reads the disk.

mod compiler;
mod frameworks;
mod profiling;
mod programs;

pub(crate) use {compiler::*, frameworks::*, profiling::*, programs::*};
