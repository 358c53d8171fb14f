//! Converts an Nsight Compute report to a `Binary` that also lists which kernels ran on which GPU.

use super::decode::FileContents;
use super::{Binary, Contents, Function, Image, Module, NameBudget, cubin, report};
use crate::base::{Error, Result};
use crate::gpu::{Capability, Code, CodeKind, libraries};
use crate::toolchain::Assembler;
use indexmap::IndexMap;
use std::path::Path;

#[derive(Debug, Default)]
pub(crate) struct Profile {
    pub launches: Vec<Launch>,
    /// The source files imported into the report, keyed by their paths in the line tables.
    pub imported: IndexMap<String, Vec<u8>>,
}

#[derive(Debug)]
pub(crate) struct Launch {
    pub mangled: String,
    pub gpu: Capability,
    pub module: usize,
    /// False if the report has no cubin for the kernel. The module then has only the kernel's name.
    pub has_code: bool,
    pub is_jit_compiled: bool,
}

fn module_of(arch: impl Into<crate::gpu::Arch>, stored_bytes: usize, contents: Contents) -> Module {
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

fn binary(path: &Path, bytes: &[u8], faults: &mut Vec<(Option<String>, Error)>) -> Result<Binary> {
    let report = report::read(bytes)?;
    let mut modules = Vec::new();
    let budget = NameBudget::for_file(bytes);
    let mut by_driver = Vec::new();
    for cubin in &report.cubins {
        let arch = cubin::arch(cubin)?;
        let contents = cubin::contents(cubin, &budget)?;
        // NVRTC, nvJitLink and the driver write this text where ptxas writes its build version.
        let by_library =
            memchr::memmem::find(cubin, b"must define TOOLS_VERSION_EXTENDED").is_some();
        let is_jit = by_library && cubin::is_from_older_ptx(cubin)?.unwrap_or(!report.ran_python);
        let assembler = match contents.ptxas_options.as_deref() {
            _ if is_jit => None,
            _ if by_library => Some(Assembler::Library),
            Some(options) if options.contains("-m 64") => Some(Assembler::Nvcc),
            _ => Some(Assembler::Ptxas),
        };
        let mut module = module_of(arch, cubin.len(), contents);
        let is_open = |assembler: &Assembler| report.ran_python || *assembler == Assembler::Library;
        module.frameworks = match super::framework_of(&module) {
            Some(known) if report.ran_python => vec![known],
            _ => assembler.filter(is_open).map_or(Vec::new(), |assembler| {
                assembler.frameworks(report.ran_python)
            }),
        };
        modules.push(module);
        by_driver.push(is_jit);
    }
    let mut launches = Vec::new();
    for (mangled, cubin, gpu) in report.launches {
        let is_kernel = |function: &Function| *function.mangled == mangled;
        let defines = |&index: &usize| modules[index].functions().any(is_kernel);
        let found = cubin.filter(defines);
        if found.is_none() {
            let mut contents = Contents::default();
            contents
                .functions
                .push(Function::new(mangled.as_str(), true));
            modules.push(module_of(gpu, 0, contents));
        }
        launches.push(Launch {
            mangled,
            gpu,
            module: found.unwrap_or(modules.len() - 1),
            has_code: found.is_some(),
            is_jit_compiled: found.is_some_and(|index| by_driver[index]),
        });
    }
    if launches.iter().any(|launch| !launch.has_code) {
        let message = "the report contains no cubin for some kernels; profile again without `--import-sass no`, or check the profiled program instead";
        faults.push((None, Error::unsupported(message)));
    }
    if report.has_ranges {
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
        }),
    })
}
