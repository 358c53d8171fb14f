//! Compiles that a running program makes through a library. `run` writes each as a command, so that
//! it can be recorded and checked like any other: a made-up program, the options, `--`, and a name.

use super::{ArgumentStream, Compiler, Invocation, Lines, Stage, Surroundings, TargetSet, nvcc};
use crate::base::Word;
use crate::gpu::CodeKind;

const HAS_LINES: &str = "--has-lines";

pub(crate) fn nvrtc_command(options: Vec<String>, name: String) -> Vec<String> {
    [
        vec!["nvrtcCompileProgram".into()],
        options,
        vec!["--".into(), name],
    ]
    .concat()
}

/// `name` is the PTX file that was generated, if there is one.
pub(crate) fn generator_command(has_lines: bool, name: &str) -> Vec<String> {
    let option = if has_lines { HAS_LINES } else { "--no-lines" };
    ["generated-device-code", option, "--", name]
        .map(Into::into)
        .into()
}

pub(crate) fn analyze(compiler: Compiler, arguments: &mut ArgumentStream) -> Option<Invocation> {
    let words: Vec<_> = std::iter::from_fn(|| arguments.value()).collect();
    let [options @ .., separator, name] = words.as_slice() else {
        return None;
    };
    let mut run = match compiler {
        _ if separator != "--" => return None,
        Compiler::Nvrtc => nvrtc(options),
        _ => generated(options, name),
    };
    run.compiler = compiler;
    run.sources = vec![name.clone()];
    Some(run)
}

/// NVRTC's options are a subset of nvcc's, but one string can hold an option and its value.
fn nvrtc(options: &[Word]) -> Invocation {
    let split = options
        .iter()
        .flat_map(|option| option.pieces(char::is_whitespace));
    let surroundings = Surroundings {
        program: "",
        variables: Default::default(),
        options_file: &mut |_| Ok(Vec::new()),
    };
    let mut options =
        ArgumentStream::new(Compiler::Nvrtc, &split.collect::<Vec<_>>(), surroundings);
    let mut run = nvcc::analyze(Compiler::Nvcc, &mut options);
    let mut codes = run.targets.listed.iter();
    let is_assembled = codes.any(|code| code.kind == CodeKind::Cubin);
    run.stage = if is_assembled {
        Stage::Fatbin
    } else {
        Stage::Ptx
    };
    // The call succeeded, and it reads and links no files.
    run.rejections = Vec::new();
    run.inputs = Vec::new();
    run.links_device_code = false;
    run
}

fn generated(options: &[Word], name: &Word) -> Invocation {
    let mut run = Invocation {
        stage: Stage::Ptx,
        output: Some(name.clone()),
        ..Invocation::default()
    };
    if options.iter().any(|option| option == HAS_LINES) {
        run.lines = Lines::Present;
    }
    run.debugging.lacks.push("-G");
    run.debugging.is_undocumented = matches!(run.lines, Lines::Present);
    run.targets.set = TargetSet::Native;
    run
}
