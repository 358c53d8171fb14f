//! Models of the compilers and profiling tools, and the table of programs. Nothing here reads the disk.

pub mod compiler;
pub mod profiling;
pub mod programs;
