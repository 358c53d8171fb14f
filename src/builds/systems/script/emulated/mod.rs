//! Emulates common commands that builds use to query the system, such as `uname`, `which` and `ls`.
//! No process is started unless the user passes `--run-shell`.

mod expr;
mod filters;
mod find;
mod patterns;

use crate::base::{SEARCHED_FILES, Traced, UNKNOWN, Word, resolve};
use crate::builds::collect::environment::without_secrets;
use crate::builds::systems::make::world::World;
use crate::shell::{Call, Host, Outcome, Shell, Status};
use crate::toolchain::program_name;
use regex::regex;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const USUAL_COMPILERS: [&str; 2] = ["/usr/local/cuda/bin/nvcc", "/usr/bin/nvcc"];

/// Whether `path` is a typical CUDA toolkit path and this machine has no toolkit in the usual
/// places.
pub(crate) fn is_absent_toolkit(path: &Path) -> bool {
    let toolkit_pattern = regex!(
        r"(?-u)/bin/nvcc$|^/(usr/local|opt|usr/lib)/cuda[\w.*-]*(/(bin|lib64|include(/cuda(_runtime)?\.h)?))?/?$"
    );
    let text = path.to_string_lossy();
    (text.contains("cuda") || text.ends_with("nvcc"))
        && toolkit_pattern.is_match(&text)
        && !path.exists()
        && !USUAL_COMPILERS
            .iter()
            .any(|usual| Path::new(usual).exists())
}

fn assume_toolkit(world: &mut World, path: &Path) -> bool {
    let is_assumed = is_absent_toolkit(path);
    if is_assumed {
        world.assume(
            "the build finds the CUDA toolkit, although it is not installed on this machine",
        );
    }
    is_assumed
}

pub(crate) fn has_file(world: &mut World, test: &str, path: &Path) -> bool {
    world.budget.spend(64);
    let holds = path.metadata().is_ok_and(|found| match test {
        "-d" => found.is_dir(),
        "-f" => found.is_file(),
        "-s" => found.len() > 0,
        #[cfg(unix)]
        "-x" => std::os::unix::fs::MetadataExt::mode(&found) & 0o111 != 0,
        "-L" | "-h" => path.is_symlink(),
        "-b" | "-c" | "-p" | "-S" => !found.is_file() && !found.is_dir(),
        _ => true,
    });
    holds && !world.changed_files.contains_key(path) || assume_toolkit(world, path)
}

/// The contents of a file that the build copies, unless it is too large or is not text.
pub(crate) fn small_text(world: &mut World, path: &Path) -> Option<Word> {
    const LARGEST: u64 = 1 << 16;
    let is_small = path
        .metadata()
        .is_ok_and(|found| found.is_file() && found.len() <= LARGEST);
    if !is_small && world.collector.written(path).is_none() {
        return None;
    }
    world.read(path).filter(|text| !text.contains('\0'))
}

/// The matching file names, sorted. They keep the directory prefix as written in the pattern.
pub(crate) fn wildcard(world: &mut World, directory: &Path, pattern: &str) -> Vec<String> {
    let options = glob::MatchOptions {
        require_literal_leading_dot: true,
        ..glob::MatchOptions::new()
    };
    let mut names = vec![String::new()];
    let mut visited = 0;
    for (index, part) in pattern.split('/').enumerate() {
        if index > 0 {
            for name in &mut names {
                name.push('/');
            }
        }
        // make and sh read `**` as `*`.
        let glob = if part.contains(['*', '?', '[']) {
            glob::Pattern::new(&part.replace("**", "*")).ok()
        } else {
            None
        };
        match glob {
            Some(glob) => {
                let mut matches = Vec::new();
                for folder in names
                    .iter()
                    .take_while(|_| visited < SEARCHED_FILES)
                    .cloned()
                    .collect::<Vec<_>>()
                {
                    let listing = world.context.files.list(&directory.join(&folder));
                    visited += listing.len();
                    matches.extend(
                        listing
                            .iter()
                            .filter(|name| {
                                visited < SEARCHED_FILES && glob.matches_with(name, options)
                            })
                            .map(|name| format!("{folder}{name}")),
                    );
                }
                names = matches;
            }
            None => {
                for name in &mut names {
                    name.push_str(part);
                }
            }
        }
    }
    if visited < SEARCHED_FILES {
        world.budget.spend(8 * visited);
    } else {
        world.budget.exhaust();
    }
    names.retain(|name| {
        if name.ends_with('/') {
            directory.join(name).is_dir()
        } else {
            world.exists(directory, name)
        }
    });
    if names.is_empty() && assume_toolkit(world, Path::new(pattern)) {
        names.push(pattern.replace("-*", "").replace('*', ""));
    }
    names
}

/// The output of `command`. Returns `None` if the command cannot be emulated and `--run-shell` is
/// off, or if it could not be run to completion.
pub(crate) fn output_of(world: &mut World, directory: &Arc<Path>, command: &Word) -> Option<Word> {
    if world.options.run_shell && command.is_known() {
        let output = world
            .context
            .files
            .run(directory, command, &world.context.environment.given)
            .map_err(|error| {
                let error = error.context(format!("`{command}` did not complete"));
                world.collector.build.cannot_check(error.at(command.span()));
            });
        return output.ok().map(without_secrets);
    }
    let mut host = Query(world);
    let mut shell = Shell::new(&mut host, directory.clone());
    let output = shell.output_of(command);
    let work = shell.work();
    world.budget.spend(work);
    // Unknown text is allowed in the output only if it was copied from the command itself. It then
    // keeps its source location.
    let output = Word::from(output.ok()?.1);
    let passed_through = |unknown: Word| {
        command
            .unknowns()
            .any(|given| given.span() == unknown.span())
    };
    if !output.unknowns().all(passed_through) {
        return None;
    }
    Some(output.clone())
}

/// The shell host for `$(shell ...)`. Only the commands that it emulates have a known output.
struct Query<'w, 'a>(&'w mut World<'a>);

impl Host for Query<'_, '_> {
    fn run(&mut self, call: Call) -> Outcome {
        if let Some(name) = absent_file_read_by(self.0, &call) {
            self.0
                .assume(format!("the missing file `{name}` sets no compiler flag"));
            return Outcome::silent(Status::Failure);
        }
        answer(self.0, &call).unwrap_or_else(|| {
            super::run_in_query(self.0, call);
            Outcome::UNKNOWN
        })
    }

    fn runs_scripts(&self) -> bool {
        true
    }

    fn is_out_of_work(&mut self) -> bool {
        self.0.budget.is_exhausted()
    }

    fn variable(&mut self, name: &str) -> Option<Word> {
        Some(
            self.0
                .context
                .environment
                .get(name)
                .cloned()
                .unwrap_or_default(),
        )
    }

    fn has_file(&mut self, test: &str, path: &Path) -> Option<bool> {
        Some(has_file(self.0, test, path))
    }

    fn glob(&mut self, directory: &Path, pattern: &str) -> Vec<String> {
        wildcard(self.0, directory, pattern)
    }

    fn write(&mut self, path: &Path, text: Word, append: bool) {
        self.0.collector.write(path, text, append);
    }
}

/// Detects a command such as `cat local.flags` whose file does not exist and is not generated by
/// the build.
fn absent_file_read_by<'c>(world: &mut World, call: &'c Call) -> Option<&'c Word> {
    let [program, name] = call.words.as_slice() else {
        return None;
    };
    let is_read = program_name(program) == "cat" && name.is_known() && !name.starts_with('-');
    let path = resolve(call.directory, name);
    if !is_read
        || !path.starts_with(&world.options.root)
        || path.exists()
        || world.read(&path).is_some()
        || world.is_made(call.directory, name)
    {
        return None;
    }
    Some(name)
}

fn succeeding(lines: impl IntoIterator<Item = impl AsRef<str>>) -> Outcome {
    Outcome {
        status: Status::Success,
        ..printing_lines(lines)
    }
}

/// The status is a failure if there is no line.
fn printing_lines(lines: impl IntoIterator<Item = impl AsRef<str>>) -> Outcome {
    let text: String = lines
        .into_iter()
        .map(|line| format!("{}\n", line.as_ref()))
        .collect();
    Outcome {
        status: Some(!text.is_empty()).into(),
        output: Some(Traced::plain(text)),
    }
}

/// Emulates a command. Returns `None` if the command is not supported.
pub(crate) fn answer(world: &mut World, call: &Call) -> Option<Outcome> {
    let program = program_name(&call.words[0]);
    if matches!(program, "mkdir" | "rm" | "chmod" | "ln" | "sleep") {
        world.note_changed_files(call);
        return Some(Outcome::silent(Status::Success));
    }
    if !call.words.iter().all(Word::is_known) {
        return None;
    }
    let arguments: Vec<&str> = call.words[1..].iter().map(Word::as_str).collect();
    let operands = || {
        arguments
            .iter()
            .copied()
            .filter(|argument| !argument.starts_with('-'))
    };
    let path = |name: &str| resolve(call.directory, name);
    let is_lost = call.directory.to_string_lossy().contains(UNKNOWN)
        && matches!(program, "ls" | "find" | "cat" | "realpath" | "readlink")
        && operands().next().is_none_or(|name| !name.starts_with('/'));
    if is_lost {
        return None;
    }
    // A search path that the script has changed may hold any program.
    let found = |world: &mut World, name| {
        let found = which(world, call.directory, name);
        let has_own_path = call.environment.iter().any(|(name, _)| name == "PATH");
        if found.is_some() || !has_own_path {
            Some(found)
        } else {
            None
        }
    };
    let input = call.input.filter(|input| input.is_known());
    // These programs cost extra work, because they compile a pattern or walk a directory tree.
    let cost = if matches!(program, "grep" | "sed" | "find" | "expr") {
        2048
    } else {
        0
    };
    world.budget.spend(cost);
    let system = if cfg!(target_os = "macos") {
        "Darwin"
    } else {
        "Linux"
    };
    Some(match (program, arguments.as_slice()) {
        ("uname", [] | ["-s"]) => printing_lines([system]),
        ("uname", ["-m"]) => printing_lines([std::env::consts::ARCH]),
        ("getconf", ["LONG_BIT"]) => printing_lines([usize::BITS.to_string()]),
        ("which", [name]) | ("command", ["-v", name]) | ("type", ["-p" | "-P", name]) => {
            printing_lines(found(world, name)?.map(|found| found.display().to_string()))
        }
        ("expr", _) => expr::expr(&arguments)?,
        ("hash", [name]) => Outcome::silent(Some(found(world, name)?.is_some()).into()),
        ("dirname", [_, ..]) => printing_lines(operands().map(|name| {
            name.trim_end_matches('/')
                .rsplit_once('/')
                .map_or(
                    ".",
                    |(folder, _)| if folder.is_empty() { "/" } else { folder },
                )
        })),
        ("basename", [name, suffix @ ..]) if !name.starts_with('-') => {
            let file = crate::base::file_name(name.trim_end_matches('/'));
            printing_lines([suffix
                .first()
                .and_then(|suffix| file.strip_suffix(suffix))
                .unwrap_or(file)])
        }
        ("realpath", [name]) | ("readlink", ["-f" | "-e" | "-m", name]) => {
            printing_lines([path(name)
                .canonicalize()
                .unwrap_or(path(name))
                .display()
                .to_string()])
        }
        ("ls", _)
            if arguments
                .iter()
                .all(|word| matches!(*word, "-1" | "-d" | "-1d") || !word.starts_with('-')) =>
        {
            let lists_folders = !arguments
                .iter()
                .any(|word| word.starts_with('-') && word.contains('d'));
            match *operands().collect::<Vec<_>>() {
                [] => succeeding(wildcard(world, call.directory, "*")),
                [folder] if lists_folders && path(folder).is_dir() => {
                    succeeding(wildcard(world, &path(folder), "*"))
                }
                ref names if lists_folders && names.iter().any(|name| path(name).is_dir()) => {
                    return None;
                }
                ref names => {
                    let mut present = names.to_vec();
                    present.retain(|name| has_file(world, "-e", &path(name)));
                    present.sort_unstable();
                    Outcome {
                        status: Some(present.len() == names.len()).into(),
                        ..printing_lines(present)
                    }
                }
            }
        }
        ("find", _) => {
            world.note_search(&call.words);
            find::find(call.directory, &arguments, &mut world.budget)?
        }
        // Read only project files, so that a report cannot expose other files on the machine.
        ("cat", [name]) if path(name).starts_with(&world.options.root) => {
            let mut text = Traced::default();
            world.read(&path(name))?.append_to(&mut text);
            Outcome {
                status: Status::Success,
                output: Some(text),
            }
        }
        ("seq", [first @ .., last]) if first.len() < 2 => {
            let numbers = first.first().unwrap_or(&"1").parse::<i64>().ok()?..=last.parse().ok()?;
            // A list that is too long stays unknown, because a truncated list would be wrong.
            if numbers.clone().nth(SEARCHED_FILES).is_some() {
                return None;
            }
            succeeding(numbers.map(|number| number.to_string()))
        }
        _ => {
            let input = input?;
            let outcome = match program {
                "grep" => patterns::grep(&arguments, input)?,
                "sed" => patterns::sed(&arguments, input)?,
                _ => Outcome::printing(filters::filter(program, &arguments, input)?),
            };
            world.budget.spend(input.len());
            outcome
        }
    })
}

fn which(world: &mut World, directory: &Path, name: &str) -> Option<PathBuf> {
    if name.contains('/') {
        if !has_file(world, "-f", &resolve(directory, name)) {
            return None;
        }
        return Some(name.into());
    }
    let folders: Vec<PathBuf> = world
        .context
        .environment
        .get("PATH")
        .map(|path| std::env::split_paths(path.as_str()).collect())
        .unwrap_or_default();
    let found = folders
        .iter()
        .map(|folder| folder.join(name))
        .find(|path| path.is_file());
    found.or_else(|| {
        if name == "nvcc" && has_file(world, "-f", Path::new(USUAL_COMPILERS[0])) {
            Some(USUAL_COMPILERS[0].into())
        } else {
            None
        }
    })
}
