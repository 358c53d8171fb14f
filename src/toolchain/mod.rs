//! Models of the compilers and profiling tools, and the tables of programs. Nothing here reads the disk.

mod build_systems;
mod compiler;
mod frameworks;
mod profiling;
mod programs;

pub(crate) use {build_systems::*, compiler::*, frameworks::*, profiling::*, programs::*};
