//! Decides whether each function of one image has line information and is optimized.

use super::linking::{Definition, Linking, lto_has_lines};
use super::{LineState, Loss, PtxView, Slow};
use crate::binaries::{Function, Image, Module, SourceFile};
use crate::gpu::{CodeKind, libraries};
use crate::load::Goal;
use crate::toolchain::{mentions_line_flag, recorded_slowdown};
use rustc_hash::FxHashSet;

/// The number of callees that are followed from one kernel. A function beyond this limit is still
/// reported separately if it has no line information.
const MOST_CALLEES: usize = 1024;

const PLAIN_DEBUG: Slow = Slow::Debug {
    with_line_flag: false,
};

pub(crate) struct ImageView<'a, 'l> {
    module: &'a Module,
    image: &'a Image,
    /// The inputs of the device link, if a device link produced the image.
    inputs: Option<&'l Linking<'a>>,
    has_any_lines: bool,
    speed: (Option<Slow>, Option<bool>),
}

impl<'a, 'l> ImageView<'a, 'l> {
    pub(crate) fn new(
        module: &'a Module,
        image: &'a Image,
        inputs: Option<&'l Linking<'a>>,
    ) -> Self {
        let mut functions = image.functions().iter();
        let has_any_lines = functions.any(|function| image.has_lines(function));
        // `-G` on a device link marks the image as debug, but does not change the code.
        let speed = speed(module, image, image.marked_debug && inputs.is_none());
        Self {
            module,
            image,
            inputs,
            has_any_lines,
            speed,
        }
    }

    fn is_linked(&self) -> bool {
        self.inputs.is_some() || self.image.is_linked()
    }

    /// The definitions of `function` in the inputs of the device link.
    fn definitions(&self, function: &Function) -> &'l [Definition<'a>] {
        self.inputs
            .map_or(&[], |inputs| inputs.definitions(&function.mangled))
    }

    fn input_has_lines(&self, function: &Function) -> bool {
        let mut definitions = self.definitions(function).iter();
        definitions.any(|definition| definition.function.unit_has_lines)
    }

    fn has_opaque_input_without_lines(&self) -> bool {
        matches!(self.inputs, Some(inputs) if inputs.has_opaque_input_without_lines)
    }

    /// The functions that get a verdict: the kernels, and the device functions without line
    /// information. If the whole image has no line information, only its kernels are reported.
    /// For the debug and release goals, a device function with line information is included too, if
    /// it may have been compiled separately with other flags.
    pub(crate) fn subjects(&self, goal: Goal) -> impl Iterator<Item = &'a Function> {
        let functions = self.image.functions();
        let has_kernels = functions.iter().any(|function| function.kernel);
        let reports_only_kernels = !self.has_any_lines && has_kernels;
        let stands_alone = goal != Goal::Profile && (self.is_linked() || !has_kernels);
        functions.iter().filter(move |function| {
            if function.kernel {
                return !is_from_toolkit(function);
            }
            let is_own = || !function.embedded && !is_from_toolkit(function);
            if stands_alone && function.rows > 0 {
                return is_own();
            }
            if !has_kernels && function.debug && is_own() {
                return true;
            }
            !reports_only_kernels && self.loss(function).is_some()
        })
    }

    fn loss(&self, function: &Function) -> Option<Loss> {
        let compiled_with_lines = self.input_has_lines(function);
        let loss = if !self.image.has_lines(function) {
            // Even with `-lineinfo`, the compiler emits no rows for some device functions.
            let unit_has_lines =
                compiled_with_lines || function.unit_has_lines || !self.is_linked();
            if function.kernel || !(self.has_any_lines && unit_has_lines) {
                Some(self.why_no_rows(function))
            } else {
                None
            }
        } else if self.definitions(function).is_empty() {
            // With LTO, a function compiled without `-lineinfo` gets one row, at its declaration.
            if function.rows == 1 && self.has_opaque_input_without_lines() {
                Some(Loss::LtoInput)
            } else {
                None
            }
        } else if compiled_with_lines {
            None
        } else {
            Some(Loss::LtoInput)
        };
        if function.embedded || is_from_toolkit(function) {
            return None;
        }
        loss
    }

    fn why_no_rows(&self, function: &Function) -> Loss {
        let input = self.definitions(function).first();
        let module = input.map_or(self.module, |found| found.module);
        let recorded = if self.is_linked() {
            None
        } else {
            self.image.ptxas_options()
        };
        let options = module
            .image_of(CodeKind::Ptx)
            .map(|ptx| ptx.options.as_str())
            .or(recorded)
            .unwrap_or_default();
        if options.contains("suppress-debug-info") {
            Loss::Suppressed
        } else if options.contains("-lineinfo") {
            Loss::PtxasOnly
        } else {
            Loss::NoFlag
        }
    }

    /// The state of a function's line information, and the source files that the function and its
    /// callees refer to.
    pub(crate) fn lines_of(&self, function: &'a Function) -> (LineState<'a>, Vec<&'a SourceFile>) {
        let Some(contents) = &self.image.contents else {
            let state = if lto_has_lines(self.image) {
                LineState::Whole
            } else if self.image.options.trim().is_empty() {
                LineState::Unknown
            } else {
                LineState::Lost(Loss::LtoInput)
            };
            return (state, Vec::new());
        };
        if !self.has_any_lines {
            return (LineState::Lost(self.why_no_rows(function)), Vec::new());
        }
        let called = reachable(function, |caller| {
            let callees = caller.callees.iter();
            callees.map(|&callee| &contents.functions[callee]).collect()
        });
        let is_whole =
            |callee: &&Function| self.image.has_lines(callee) && self.loss(callee).is_none();
        let lines = match self.loss(function) {
            Some(loss) if called[1..].iter().any(is_whole) => LineState::OnlyCallees(loss),
            Some(loss) => LineState::Lost(loss),
            None => match called
                .iter()
                .copied()
                .find(|callee| self.loss(callee).is_some())
                .or_else(|| self.lost_inlined_callee(function))
            {
                Some(callee) => LineState::CalleeLost(callee),
                None if self.has_opaque_input_without_lines() => LineState::Unknown,
                None => LineState::Whole,
            },
        };
        let mut files: Vec<usize> = called
            .iter()
            .flat_map(|function| function.files.iter().copied())
            .collect();
        files.sort_unstable();
        files.dedup();
        let files = files.into_iter().map(|file| &contents.files[file]);
        (lines, files.collect())
    }

    /// Finds an inlined callee that has no line information. LTO inlines across files, so the call
    /// is visible only in the PTX of the link inputs.
    fn lost_inlined_callee(&self, function: &'a Function) -> Option<&'a Function> {
        let inputs = self.inputs?;
        let mut called = reachable(function, |caller| inputs.callees(caller))
            .into_iter()
            .skip(1);
        called.find(|callee| !self.input_has_lines(callee) && !is_from_toolkit(callee))
    }

    fn calls_debug_code(&self, function: &'a Function) -> bool {
        let all = self.image.functions();
        let callees = |caller: &'a Function| caller.callees.iter().map(|&at| &all[at]).collect();
        let is_debug = |callee: &&Function| callee.debug && !is_from_toolkit(callee);
        !function.callees.is_empty() && reachable(function, callees).iter().any(is_debug)
    }

    pub(crate) fn speed_of(&self, function: &'a Function) -> (Option<Slow>, Option<bool>) {
        let input = self.definitions(function).first();
        let compiled = input.filter(|input| input.module.image_of(CodeKind::Lto).is_none());
        let (slow, optimized) = compiled.map_or_else(
            || self.speed.clone(),
            |input| speed(input.module, input.image, input.image.marked_debug),
        );
        match slow {
            None if function.debug => (Some(PLAIN_DEBUG), Some(false)),
            None if self.calls_debug_code(function) => (Some(Slow::DebugCallee), Some(false)),
            slow => (slow, optimized),
        }
    }

    pub(crate) fn ptx_of(&self, lines: LineState) -> PtxView {
        let is_lost = matches!(
            lines,
            LineState::Lost(Loss::NoFlag | Loss::Suppressed) | LineState::OnlyCallees(_)
        );
        match &self.image.contents {
            None => PtxView::Unknown,
            Some(contents) if !contents.has_ptx_text || is_lost => PtxView::None,
            Some(_) if self.is_linked() || self.module.relocatable => PtxView::PreLink,
            Some(_) => PtxView::Shown,
        }
    }
}

fn is_from_toolkit(function: &Function) -> bool {
    libraries::is_toolkit_function(&function.mangled, function.kernel)
}

/// Returns why the code is slow, and whether it is optimized. An old cubin does not record the
/// ptxas options, so they are then taken from the PTX of the same module.
fn speed(module: &Module, image: &Image, marked_debug: bool) -> (Option<Slow>, Option<bool>) {
    let recorded = image.ptxas_options();
    let options = recorded.or_else(|| Some(&module.image_of(CodeKind::Ptx)?.options));
    let slow = match options {
        _ if marked_debug => {
            let with_line_flag = options.is_some_and(mentions_line_flag);
            Some(Slow::Debug { with_line_flag })
        }
        Some(options) if options.contains("-return-at-end") || options.contains("-ret-end") => {
            Some(PLAIN_DEBUG)
        }
        options => options.and_then(recorded_slowdown).map(Slow::PtxasOption),
    };
    let optimized = match slow {
        Some(_) => Some(false),
        None => options.map(|_| true),
    };
    (slow, optimized)
}

/// Returns `start`, then the functions that it calls directly or indirectly. Kernels that it
/// launches are excluded, because they get their own verdicts.
fn reachable<'a>(
    start: &'a Function,
    callees: impl Fn(&'a Function) -> Vec<&'a Function>,
) -> Vec<&'a Function> {
    let mut found = vec![start];
    let mut seen = FxHashSet::default();
    let mut next = 0;
    while next < found.len() && found.len() < MOST_CALLEES {
        let called = callees(found[next]).into_iter();
        found.extend(called.filter(|callee| !callee.kernel && seen.insert(&*callee.mangled)));
        next += 1;
    }
    found
}
