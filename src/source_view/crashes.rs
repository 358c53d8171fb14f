//! Gives a source position to each address in a GPU core dump.

use super::answer::{AddressAnswer, ResolvedAddress, candidate, rebuild_advice, refusal};
use super::resolver::{CodeThatRan, FunctionQuery, Resolver, other_code};
use crate::base::{Error, Result};
use crate::binaries::{
    self, CodeGraph, CoreDump, DumpedInstruction, DumpedWarp, Function, FunctionLines,
    GpuException, ProfiledCubin, demangle, without_addresses,
};
use crate::gpu::libraries::{is_toolkit_function, profiled_owner};
use crate::load::Facts;
use rustc_hash::FxHashMap;
use std::rc::Rc;

pub(crate) struct Crash<'a> {
    pub exception: GpuException,
    pub warp: &'a DumpedWarp,
    pub frames: Vec<CrashFrame>,
}

pub(crate) struct CrashFrame {
    pub role: FrameRole,
    /// The function and the offset in it, or else the address.
    pub function: Option<String>,
    pub offset: u64,
    pub answer: Result<AddressAnswer>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum FrameRole {
    Failed,
    Stopped,
    Caller,
}

/// A cubin of the dump.
struct DumpedCubin {
    facts: ProfiledCubin,
    graph: CodeGraph,
    /// In the order of the functions.
    lines: Vec<Rc<FunctionLines>>,
}

struct CrashResolver<'a> {
    dump: &'a CoreDump<'a>,
    build: Option<Resolver<'a>>,
    cubins: FxHashMap<usize, Result<Rc<DumpedCubin>>>,
}

/// `with_lines` is needed unless the code in the dump has lines.
pub(crate) fn crashes_in<'a>(
    dump: &'a CoreDump<'a>,
    with_lines: Option<&'a Facts>,
) -> Vec<Crash<'a>> {
    let mut resolver = CrashResolver {
        dump,
        build: with_lines.map(|facts| Resolver::new(facts, CodeThatRan::Dumped, &[])),
        cubins: FxHashMap::default(),
    };
    let mut crashes = Vec::new();
    for (stack, warp) in &dump.stacks {
        let mut addresses = Vec::new();
        addresses.extend(stack.failed_at.map(|address| (FrameRole::Failed, address)));
        if stack.stopped_at != stack.failed_at {
            addresses.extend(
                stack
                    .stopped_at
                    .map(|address| (FrameRole::Stopped, address)),
            );
        }
        addresses.extend(
            stack
                .callers
                .iter()
                .map(|&address| (FrameRole::Caller, address)),
        );
        let frames = addresses
            .into_iter()
            .map(|(role, address)| resolver.frame(role, address));
        crashes.push(Crash {
            exception: stack.exception,
            warp,
            frames: frames.collect(),
        });
    }
    crashes
}

impl DumpedCubin {
    fn read(loaded: &[u8]) -> Result<Self> {
        let bytes = without_addresses(loaded)?;
        let facts = ProfiledCubin::read(&bytes)?;
        let functions: Vec<&Function> = facts.contents.functions.iter().collect();
        let lines = binaries::lines(&bytes, &functions)?
            .into_iter()
            .map(Rc::new)
            .collect();
        Ok(Self {
            graph: CodeGraph::of(&bytes)?,
            facts,
            lines,
        })
    }

    /// A kernel's extent includes the functions that were placed in it.
    fn functions_at(
        &self,
        place: &DumpedInstruction,
    ) -> impl Iterator<Item = (&Function, &Rc<FunctionLines>)> {
        let all = self.facts.contents.functions.iter().zip(&self.lines);
        all.filter(|(_, lines)| {
            lines.section == place.section && lines.extent.contains(&place.offset)
        })
    }
}

impl CrashResolver<'_> {
    fn frame(&mut self, role: FrameRole, address: u64) -> CrashFrame {
        // A return address follows the call.
        let distance = u64::from(role == FrameRole::Caller);
        let unnamed = |error: Error| CrashFrame {
            role,
            function: None,
            offset: address,
            answer: Err(error),
        };
        let no_code = || unnamed(refusal("the dump has no code at this address"));
        let Some(place) = self.dump.instruction(address.saturating_sub(distance)) else {
            return no_code();
        };
        let read = || DumpedCubin::read(self.dump.cubins[place.cubin]).map(Rc::new);
        let cubin = match self.cubins.entry(place.cubin).or_insert_with(read).clone() {
            Ok(cubin) => cubin,
            Err(error) => return unnamed(error),
        };
        let innermost = cubin
            .functions_at(&place)
            .max_by_key(|(_, lines)| lines.extent.start);
        let outermost = cubin
            .functions_at(&place)
            .min_by_key(|(function, _)| function.embedded);
        let (Some((function, lines)), Some((holder, _))) = (innermost, outermost) else {
            return no_code();
        };
        let name = demangle(&function.mangled);
        let answer = if !lines.stretches.is_empty() {
            AddressAnswer::at(ResolvedAddress(lines.clone(), place.offset))
        } else if is_toolkit_function(&name, function.kernel) {
            Ok(AddressAnswer::Toolkit(name.clone()))
        } else {
            self.in_build(&cubin, holder, place.offset)
        };
        CrashFrame {
            role,
            function: Some(name),
            offset: place.offset + distance - lines.extent.start,
            answer,
        }
    }

    fn in_build(
        &mut self,
        cubin: &DumpedCubin,
        function: &Function,
        offset: u64,
    ) -> Result<AddressAnswer> {
        let arch = cubin.facts.arch;
        let query = FunctionQuery::WholeName(function.mangled.to_string());
        let Some(bodies) = self.build.as_mut().and_then(|build| build.bodies(query)) else {
            return Err(self.not_in_build(cubin));
        };
        let digest = cubin.graph.digest(function);
        let mut twins = bodies?.to_vec();
        twins.retain(|body| body.code == digest && body.arch.arch.capability == arch.capability);
        if twins.is_empty() {
            return Err(other_code(arch));
        }
        twins.retain(|body| !body.lines.stretches.is_empty());
        if twins.is_empty() {
            return Err(refusal(format!(
                "the binary has no line information either; {}",
                rebuild_advice([cubin.facts.arch])
            )));
        }
        AddressAnswer::agreed(twins.iter().map(|body| candidate(body, offset)).collect())
    }

    fn not_in_build(&self, cubin: &DumpedCubin) -> Error {
        let kernels = cubin
            .facts
            .contents
            .functions
            .iter()
            .filter(|function| function.kernel);
        refusal(match (profiled_owner(kernels.map(|kernel| &*kernel.mangled)), &self.build) {
            (Some(library), _) => format!("this code belongs to {library}, and has no line information; check the arguments that your code gave it"),
            (None, Some(_)) => "the binary does not have this function; name the library, package or cache that has it".to_owned(),
            (None, None) => format!("the code that ran has no line information; {}", rebuild_advice([cubin.facts.arch])),
        })
    }
}
