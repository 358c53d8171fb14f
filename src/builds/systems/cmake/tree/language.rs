//! Tells which CMake language a compile belongs to, because a flag must be added for that language.

use super::Cache;
use crate::base::extension;
use crate::builds::Command;
use crate::toolchain::program_name;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Language {
    Cuda,
    /// A language whose compiler builds device code in this tree, as `nvcc_wrapper` does for `CXX`.
    /// Another tree of the same project may have an ordinary compiler in its place.
    Host {
        name: &'static str,
        /// The name of the configured compiler. `None` if a launcher starts a different one.
        compiler: Option<String>,
    },
}

impl Language {
    pub(super) fn of(command: &Command, cache: &Cache) -> Self {
        // CMake passes `-x` in every compile of its CUDA language.
        let sources = &command.invocation.sources;
        let names_language = command.words.iter().any(|word| word == "-x");
        let name = match sources.first().map(|source| extension(source)) {
            _ if names_language && cache.has("CMAKE_CUDA_FLAGS") => return Self::Cuda,
            // A command with no source is a device link.
            None => return Self::Cuda,
            Some("c") => "C",
            Some(ending)
                if ending.starts_with(['f', 'F']) || ending.eq_ignore_ascii_case("cuf") =>
            {
                "Fortran"
            }
            Some(_) => "CXX",
        };
        let configured = program_name(cache.get(&format!("CMAKE_{name}_COMPILER")));
        // The project has not enabled that language, so its CUDA compiler took the source.
        if configured.is_empty() {
            return Self::Cuda;
        }
        let compiler = if configured == program_name(&command.words[0]) {
            Some(configured.to_owned())
        } else {
            None
        };
        Self::Host { name, compiler }
    }

    pub(super) fn name(&self) -> &'static str {
        match self {
            Self::Cuda => "CUDA",
            Self::Host { name, .. } => name,
        }
    }

    /// Whether `conditions` hold only for a compiler of device code.
    pub(super) fn excludes_host_compilers(&self) -> bool {
        !matches!(self, Self::Host { compiler: None, .. })
    }

    /// The generator expressions that select the compiles of this language.
    pub(super) fn conditions(&self) -> Vec<String> {
        let mut conditions = vec![format!("$<COMPILE_LANGUAGE:{}>", self.name())];
        if let Self::Host {
            name,
            compiler: Some(compiler),
        } = self
        {
            let pattern = compiler.replace('+', "[+]");
            conditions.push(format!(
                "$<BOOL:$<FILTER:${{CMAKE_{name}_COMPILER}},INCLUDE,{pattern}>>"
            ));
        }
        conditions
    }
}
