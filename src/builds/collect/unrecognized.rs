//! Accounts for a command whose program is not a known compiler, but that shows a sign of CUDA. Such
//! a program can add or remove any flag, so its command is never judged.

use super::indirect::{self, Indirection};
use super::steps::may_compile;
use crate::base::{Word, extension, file_name};
use crate::shell::Call;
use crate::toolchain::{Program, is_cu_file, is_probe, program_name};

pub(crate) enum Sign {
    /// It may compile device code. The text says why.
    Compiles(String),
    /// It names a CUDA source, but not as a compiler would.
    NamesSource,
}

/// Whether a command with no known device compiler shows a sign that it compiles device code.
#[cfg(can_trace)]
pub(crate) fn may_compile_unseen(words: Vec<Word>) -> bool {
    let directory = std::path::Path::new("").into();
    let sign = sign_of(&Call::certain(words, &directory, Vec::new()));
    matches!(sign, Some(Sign::Compiles(_)))
}

pub(crate) fn sign_of(call: &Call) -> Option<Sign> {
    let (program, arguments) = call.words.split_first()?;
    let role = Program::named(program);
    let is_harmless = |role: Program| role.only_handles_files() || role.is_profiling_tool();
    let has = |wanted: &[&str]| arguments.iter().any(|word| wanted.contains(&word.as_str()));
    let name = program_name(program);
    if role.is_some_and(is_harmless) || has(&["hip", "-xhip"]) || name.starts_with("hip") {
        return None;
    }
    let name = program.part(name);
    let compiles = |why: String| Some(Sign::Compiles(why));
    let mut origins = program.unknowns().filter_map(|unknown| unknown.span());
    if arguments.is_empty() && origins.any(|origin| may_compile(origin.text())) {
        return compiles(
            "this command is unknown without running another one, which names a CUDA compiler"
                .into(),
        );
    }
    if matches!(role, None | Some(Program::Launcher)) {
        if let Some(started) = started_by(arguments) {
            return compiles(format!(
                "`{name}` may start `{started}`, but it is not a recognized launcher"
            ));
        }
        let code = arguments
            .iter()
            .filter(|word| word.contains([' ', '(', '\n']));
        if code.chain(call.input).any(|text| may_compile(text)) {
            return compiles(format!("the text that `{name}` is given may compile CUDA"));
        }
    }
    if matches!(
        role,
        Some(Program::Make | Program::BuildTool | Program::Shell)
    ) {
        return None;
    }
    let output = arguments.iter().skip_while(|word| *word != "-o").nth(1);
    let is_source = |word: &&Word| is_cu_file(word) && !word.contains(['=', '*']);
    let mut sources = arguments.iter().filter(is_source);
    let source = sources.find(|word| output.is_none_or(|output| **output != ***word));
    if let Some(source) = source
        && !has(&["c++", "-xc++", "-E", "-M", "-MM"])
    {
        if is_probe(source) {
            return None;
        }
        let has_target = arguments
            .iter()
            .any(|word| word.contains("sm_") || word.contains("compute_"));
        let makes_code = output.map_or(
            has(&["-c", "-dc", "-ptx", "-cubin", "-fatbin"]) || has_target,
            may_name_built_code,
        );
        if !makes_code {
            return Some(Sign::NamesSource);
        }
        if program.starts_with('-') {
            return compiles("the variable that names the compiler of this command is empty, so another build file may have to run this one".into());
        }
        return compiles(format!(
            "`{name}` compiles `{source}` but is not a recognized compiler"
        ));
    }
    // Most commands have only these options, and joining their words would be wasted work.
    if arguments.iter().all(is_plain_argument) {
        return None;
    }
    indirect_compile(call, &name).map(Sign::Compiles)
}

/// Describes a compile for the GPU that goes through offloading or a wrapper.
fn indirect_compile(call: &Call, name: &Word) -> Option<String> {
    let words: Vec<&str> = call.words.iter().map(Word::as_str).collect();
    let text = words.join(" ");
    let (source, how) = indirect::compile(&text, false).filter(|(source, _)| !is_probe(source))?;
    let source = file_name(source);
    Some(match how {
        Indirection::Offloading => format!(
            "`{name}` offloads `{source}` to the GPU, and its flags for that are not checked"
        ),
        Indirection::Wrapper => format!(
            "`{name}` compiles `{source}` with flags for a GPU, but is not a recognized compiler"
        ),
    })
}

fn may_name_built_code(name: &Word) -> bool {
    const BUILT: [&str; 10] = [
        "", "o", "obj", "lo", "so", "exe", "out", "ptx", "cubin", "fatbin",
    ];
    BUILT.contains(&extension(name)) || !name.is_known()
}

fn is_plain_argument(word: &Word) -> bool {
    !word.starts_with('-') && extension(word) != "cuf"
        || word.starts_with('-') && word[1..].starts_with(['D', 'I', 'L', 'l', 'O', 'W', 'M', 'o'])
        || word == "-c"
}

/// The device compiler or build tool among the arguments of an unknown program.
fn started_by(arguments: &[Word]) -> Option<&str> {
    // A package manager installs programs and does not start them.
    let mut words = arguments
        .iter()
        .enumerate()
        .take_while(|(_, word)| *word != "install");
    words.find_map(|(at, word)| {
        let rest = &arguments[at + 1..];
        let has_work = !rest.iter().any(|word| word == "--version" || word == "-V");
        if word.contains(['=', ' ']) {
            return None;
        }
        let is_started = match Program::named(word)? {
            Program::Clang => rest.iter().any(|word| is_cu_file(word)),
            Program::Make => !word.starts_with('-'),
            role => role.compiler().is_some(),
        };
        if is_started && has_work {
            Some(program_name(word))
        } else {
            None
        }
    })
}
