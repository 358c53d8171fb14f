//! Finds the shell script that a command starts, and accounts for one that cannot be read.

use crate::base::{Error, UNKNOWN, Word, extension, file_name, resolve};
use crate::builds::collect::steps::{SCRIPT_KINDS, has_interpreter_line, may_compile};
use crate::builds::systems::make::world::World;
use crate::shell::Call;
use crate::toolchain::{Program, mentions_cuda};
use regex::regex;

/// A larger script is followed only if it shows a sign of CUDA or make.
const LARGEST_UNRELATED: usize = 1 << 15;

pub(super) struct StartedScript {
    /// The name and the arguments.
    pub words: Vec<Word>,
    pub text: Word,
    /// Whether its text or its arguments name CUDA or make.
    pub is_related: bool,
}

pub(crate) fn is_shell_script(name: &str, text: &str) -> bool {
    let interpreter = text.strip_prefix("#!").and_then(|rest| rest.lines().next());
    interpreter.map_or(name.ends_with(".sh") || name.ends_with(".bash"), |line| {
        line.split_whitespace()
            .any(|word| word.ends_with("sh") && !word.ends_with("csh"))
    })
}

/// The position of the script among the words of a shell, or `None` if the shell runs none.
fn operand_of_shell(words: &[Word]) -> Option<usize> {
    let mut words = words.iter().enumerate().skip(1);
    while let Some((at, word)) = words.next() {
        match word.as_str() {
            "-n" => return None,
            "--rcfile" | "--init-file" => _ = words.next(),
            _ if !word.starts_with(['-', '+']) => return Some(at),
            _ if !word.starts_with("--") && word.ends_with(['o', 'O']) => _ = words.next(),
            _ => {}
        }
    }
    None
}

pub(super) fn script(world: &mut World, call: &Call) -> Option<StartedScript> {
    let role = Program::named(&call.words[0]);
    let by_shell = role == Some(Program::Shell);
    let words = match role {
        Some(Program::Shell) => &call.words[operand_of_shell(&call.words)?..],
        // A project can have a wrapper with this name.
        Some(Program::Nvcc) => &call.words,
        Some(role) if role != Program::HostCompiler => return None,
        _ => &call.words,
    };
    let name = &on_search_path(world, call, &words[0], by_shell)?;
    let path = resolve(call.directory, name);
    if path.to_string_lossy().contains(UNKNOWN) {
        note_unknown_folder(world, call, name, by_shell);
        return None;
    }
    let is_written = world.collector.written(&path).is_some();
    let is_script = by_shell || is_shell_script(name, "");
    // An installed program is judged by its name and arguments.
    let is_own = is_written || path.starts_with(&world.options.root);
    if !is_script && !(is_own && (is_written || has_interpreter_line(&path))) {
        return None;
    }
    // Reading it through `world` would make it one of the files that a fix can edit.
    let text = match world.collector.written(&path) {
        Some(text) => Some(text.clone()).filter(|text| !text.starts_with(UNKNOWN)),
        None => world
            .context
            .files
            .read(&path)
            .ok()
            .map(|source| Word::whole(&source)),
    };
    let Some(text) = text else {
        if is_script && is_own && !world.is_aside() {
            let message = format!(
                "the script `{name}` cannot be read before the build has made it; check the files that it builds, or a verbose build log"
            );
            world.cannot_check(name, Error::hidden(message));
        }
        return None;
    };
    world.budget.spend(text.len() / 256);
    // A file without an interpreter line is run by the shell.
    let is_shell = by_shell || is_shell_script(".sh", &text);
    let names_build =
        |text: &str| mentions_cuda(text) || regex!(r"(?i-u)\bg?make\b").is_match(text);
    let is_related = names_build(&text) || words[1..].iter().any(|word| names_build(word));
    if !is_shell || !is_related && text.len() > LARGEST_UNRELATED {
        return None;
    }
    // Autoconf's scripts compile only their own tests.
    if text.lines().take(8).any(|line| {
        regex!(r"(?i)Generated (automatically )?(by|using) ((GNU )?Autoconf|configure)")
            .is_match(line)
    }) {
        world.steps.pass_over(path);
        return None;
    }
    Some(StartedScript {
        words: [std::slice::from_ref(name), &words[1..]].concat(),
        text: if is_related {
            world.read(&path).unwrap_or(text)
        } else {
            text
        },
        is_related,
    })
}

/// The path of a program. A name without a slash is the project's only if the build has put one of
/// its folders in `PATH`.
fn on_search_path(world: &mut World, call: &Call, name: &Word, by_shell: bool) -> Option<Word> {
    if by_shell || name.contains('/') {
        return Some(name.clone());
    }
    let (_, folders) = call.environment.iter().rfind(|(name, _)| name == "PATH")?;
    let paths = folders
        .split(':')
        .map(|folder| resolve(call.directory, folder).join(name.as_str()));
    let mut own = paths.filter(|path| path.starts_with(&world.options.root));
    let path = own.find(|path| world.context.files.exists(path))?;
    Some(Word::derived(&path.to_string_lossy(), name))
}

/// The unknown folder is usually the top of the project, so a file there with the same relative path
/// shows whether this is a script, and whether it matters.
fn note_unknown_folder(world: &mut World, call: &Call, name: &Word, by_shell: bool) {
    let rest = name
        .rsplit(UNKNOWN)
        .next()
        .unwrap_or_default()
        .trim_start_matches('/');
    let own = [call.directory, world.options.root.as_path()].map(|folder| folder.join(rest));
    let own = own.iter().find(|path| path.is_file());
    let is_script = by_shell
        || SCRIPT_KINDS.contains(&extension(name))
        || own.is_some_and(|path| has_interpreter_line(path));
    let source = match own {
        Some(path) if is_script => world.context.files.read(path).ok(),
        _ => None,
    };
    let may_build =
        |text: &str| may_compile(text) || regex!(r"(?i-u)\bg?make\b|\.sh\b").is_match(text);
    let is_open = source.map_or(by_shell || is_shell_script(name, ""), |source| {
        may_build(&source.text)
    });
    if is_open && !world.is_aside() {
        let name = name.part(file_name(name));
        let why = format!("the path of the script `{name}` is unknown without running a command");
        world.collector.report_hidden(&name, &why);
    }
}
