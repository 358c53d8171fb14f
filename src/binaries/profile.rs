//! Converts an Nsight Compute report to a `Binary` that also lists which kernels ran on which GPU.

use super::decode::FileContents;
use super::report::{self, Report, ReportResult};
use super::{Binary, Contents, Function, Image, Module, NameBudget, cubin};
use crate::base::{Error, Result};
use crate::gpu::{Arch, Capability, Code, CodeKind, libraries};
use crate::toolchain::Assembler;
use indexmap::IndexMap;
use std::path::Path;

#[derive(Debug, Default)]
pub(crate) struct Profile {
    pub launches: Vec<Launch>,
    /// The source files imported into the report, keyed by their paths in the line tables.
    pub imported: IndexMap<String, Vec<u8>>,
    /// The report's path as an argument of a command.
    pub argument: String,
}

#[derive(Debug)]
pub(crate) struct Launch {
    pub mangled: String,
    pub gpu: Capability,
    pub module: usize,
    /// False if the report has no cubin for the kernel. The module then has only the kernel's name.
    pub has_code: bool,
    pub is_jit_compiled: bool,
    /// Whether the report has numbers for single instructions, and so for lines.
    pub has_counts: bool,
}

/// A cubin that ran, or one that may stand in for it.
pub(crate) struct ProfiledCubin {
    pub arch: Arch,
    pub contents: Contents,
    /// Whether NVRTC, nvJitLink or the driver assembled it.
    is_from_library: bool,
    /// Whether the driver compiled it from PTX.
    pub is_jit_compiled: bool,
}

impl ProfiledCubin {
    pub(crate) fn read(bytes: &[u8]) -> Result<Self> {
        Self::within(bytes, &NameBudget::for_file(bytes), false)
    }

    fn within(bytes: &[u8], budget: &NameBudget, ran_python: bool) -> Result<Self> {
        // The libraries write this text where ptxas writes its build version.
        let is_from_library =
            memchr::memmem::find(bytes, b"must define TOOLS_VERSION_EXTENDED").is_some();
        Ok(Self {
            arch: cubin::arch(bytes)?,
            contents: cubin::contents(bytes, budget)?,
            is_from_library,
            is_jit_compiled: is_from_library
                && cubin::is_from_older_ptx(bytes)?.unwrap_or(!ran_python),
        })
    }

    pub(crate) fn function(&self, symbol: u32) -> Option<&Function> {
        let functions = &self.contents.functions;
        let found = functions.binary_search_by_key(&Some(symbol), |function| function.symbol_index);
        Some(&functions[found.ok()?])
    }

    /// The kernels of this cubin that `result` measured.
    pub(crate) fn kernels_of(&self, result: &ReportResult, report: &Report) -> Vec<&Function> {
        let placed = result
            .load
            .map_or(&[][..], |load| &report.loads[load].functions);
        if let Some(name) = &result.kernel {
            let by_index = placed
                .iter()
                .find(|one| one.name == name.as_bytes())
                .and_then(|one| self.function(one.symbol?));
            let by_name = || {
                self.contents
                    .functions
                    .iter()
                    .find(|function| *function.mangled == **name)
            };
            return by_index.or_else(by_name).into_iter().collect();
        }
        let mut kernels: Vec<&Function> = match placed {
            [] => self.contents.functions.iter().collect(),
            _ => placed
                .iter()
                .filter_map(|one| self.function(one.symbol?))
                .collect(),
        };
        kernels.retain(|function| function.kernel);
        kernels
    }

    fn assembler(&self) -> Option<Assembler> {
        match self.contents.ptxas_options.as_deref() {
            _ if self.is_jit_compiled => None,
            _ if self.is_from_library => Some(Assembler::Library),
            Some(options) if options.contains("-m 64") => Some(Assembler::Nvcc),
            _ => Some(Assembler::Ptxas),
        }
    }

    fn into_module(self, stored_bytes: usize, report: &Report) -> Module {
        let assembler = self.assembler();
        let ran_python = report.ran("python");
        let mut module = module_of(self.arch, stored_bytes, self.contents);
        module.frameworks = match (super::framework_of(&module), assembler) {
            (Some(known), _) if ran_python || report.ran("julia") => vec![known],
            (_, Some(assembler)) if ran_python || assembler == Assembler::Library => {
                assembler.frameworks(ran_python)
            }
            _ => Vec::new(),
        };
        module
    }
}

/// One for each of `report.cubins`. `report` was read from `file`.
pub(crate) fn profiled_cubins(file: &[u8], report: &Report) -> Result<Vec<ProfiledCubin>> {
    let budget = NameBudget::for_file(file);
    let ran_python = report.ran("python");
    let cubins = report.cubins.iter();
    cubins
        .map(|bytes| ProfiledCubin::within(bytes, &budget, ran_python))
        .collect()
}

fn module_of(arch: impl Into<Arch>, stored_bytes: usize, contents: Contents) -> Module {
    let image = Image {
        contents: Some(contents),
        ..Image::loose(Code::new(CodeKind::Cubin, arch), stored_bytes)
    };
    Module {
        images: vec![image],
        ..Module::default()
    }
}

pub(crate) fn read(path: &Path, bytes: &[u8]) -> FileContents {
    let mut reading = FileContents::default();
    match binary(path, bytes, &mut reading.faults) {
        Ok(binary) => reading.binaries.push(binary),
        Err(fault) => reading.faults.push((None, fault)),
    }
    reading
}

/// Each distinct kernel of each cubin and GPU. One without code gets a module after those of the cubins.
fn launches(report: &Report, cubins: &[ProfiledCubin]) -> Vec<Launch> {
    let mut launches = IndexMap::<_, Launch>::new();
    let mut next_module = cubins.len();
    for result in &report.results {
        let index = result.load.map(|load| report.loads[load].cubin);
        let cubin = index.map(|index| &cubins[index]);
        let Some(gpu) = result.gpu.or(cubin.map(|cubin| cubin.arch.capability)) else {
            continue;
        };
        let kernels = cubin.map_or(Vec::new(), |cubin| cubin.kernels_of(result, report));
        let mut found: Vec<(&str, Option<usize>)> = kernels
            .iter()
            .map(|kernel| (&*kernel.mangled, index))
            .collect();
        if found.is_empty() {
            found.extend(result.kernel.as_deref().map(|name| (name, None)));
        }
        for (mangled, module) in found {
            let launch = launches.entry((mangled, module, gpu)).or_insert_with(|| {
                next_module += usize::from(module.is_none());
                Launch {
                    mangled: mangled.to_owned(),
                    gpu,
                    module: module.unwrap_or_else(|| next_module - 1),
                    has_code: module.is_some(),
                    is_jit_compiled: module.is_some_and(|index| cubins[index].is_jit_compiled),
                    has_counts: false,
                }
            });
            launch.has_counts |= result.has_counts;
        }
    }
    launches.into_values().collect()
}

fn binary(path: &Path, bytes: &[u8], faults: &mut Vec<(Option<String>, Error)>) -> Result<Binary> {
    let report = report::read(bytes)?;
    let cubins = profiled_cubins(bytes, &report)?;
    let launches = launches(&report, &cubins);
    let mut modules = Vec::new();
    for (cubin, stored) in cubins.into_iter().zip(&report.cubins) {
        modules.push(cubin.into_module(stored.len(), &report));
    }
    for launch in launches.iter().filter(|launch| !launch.has_code) {
        let contents = Contents {
            functions: vec![Function::new(launch.mangled.as_str(), true)],
            ..Contents::default()
        };
        modules.push(module_of(launch.gpu, 0, contents));
    }
    if launches.iter().any(|launch| !launch.has_code) {
        let message = "the report contains no cubin for some kernels; profile again without `--import-sass no`, or check the profiled program instead";
        faults.push((None, Error::unsupported(message)));
    }
    if report.has_unlisted_kernels {
        let message = "the report contains ranges or graphs and does not list their kernels; check the profiled program instead";
        faults.push((None, Error::unsupported(message)));
    }
    Ok(Binary {
        path: path.to_owned(),
        member: None,
        packaged: None,
        has_saved_source: false,
        modules,
        dependency: None,
        static_libraries: libraries::static_libraries()
            .iter()
            .map(|library| library.name.as_str())
            .collect(),
        producer: None,
        profile: Some(Profile {
            launches,
            imported: report.imported,
            argument: String::new(),
        }),
    })
}
