//! Everything that was read, ready for the rules.

use crate::base::unchecked::Coverage;
use crate::binaries::Binary;
use crate::builds::Build;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Facts {
    pub inputs: Vec<Input>,
    pub coverage: Coverage,
    /// The outputs of compiles that are no older than what they were made from.
    pub up_to_date: rustc_hash::FxHashSet<std::path::PathBuf>,
}

/// What one named path yielded.
#[derive(Default)]
pub struct Input {
    pub builds: Vec<Build>,
    pub binaries: Vec<Binary>,
    /// The files that the binaries' line tables name, as they are now.
    pub sources: FxHashMap<String, SourceOnDisk>,
    /// For a file that is missing, the mapping to one of the same name and size.
    pub likely_mappings: FxHashMap<String, crate::load::settings::SourceMapping>,
    /// Whether it is here only to explain the kernels of other inputs.
    pub is_context: bool,
}

#[derive(Debug, Clone)]
pub struct SourceOnDisk {
    pub path: std::path::PathBuf,
    pub size: u64,
}

impl Facts {
    pub fn builds(&self) -> impl Iterator<Item = &Build> {
        self.inputs.iter().flat_map(|input| &input.builds)
    }

    pub fn binaries(&self) -> impl Iterator<Item = &Binary> {
        self.inputs.iter().flat_map(|input| &input.binaries)
    }
}
