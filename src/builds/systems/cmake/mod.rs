//! CMake: the syntax of its files, the evaluation of their text, and configured build trees.

pub(crate) mod listfile;
pub(crate) mod text;
pub(crate) mod tree;
