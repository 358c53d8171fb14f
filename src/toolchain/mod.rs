//! Recognizes compilers and profiling tools, and interprets their command lines. This module does
//! not access the disk.

pub mod compiler;
pub mod profiling;
pub mod programs;
