//! Connects the shell evaluator to a recipe or script. Collects compiler commands, and follows
//! calls to make and to other scripts.

pub(super) mod emulated;
mod started;

pub(crate) use started::is_shell_script;

use super::make::gnu::{self, MakeArguments};
use super::make::world::{Caller, World};
use crate::base::{Error, MAKE_NESTING, Result, Span, Word};
use crate::builds::collect::indirect::{MPI_VARIABLES, is_mpi_wrapper};
use crate::builds::edits::places_between;
use crate::shell::{Call, Host, Outcome, Shell, Status};
use crate::toolchain::{Program, is_host_compiler, mentions_line_or_debug_flag};
use std::hash::{BuildHasher, Hash, Hasher};
use std::path::Path;
use std::sync::Arc;

/// The caller of the shell: a run of make, or the linter itself.
pub(crate) trait Parent<'a> {
    fn world(&mut self) -> &mut World<'a>;
    /// Returns `None` if the value is unknown.
    fn variable(&mut self, name: &str) -> Option<Word>;
    /// The variables that the caller exports in addition to the linter's environment.
    fn environment(&mut self) -> Vec<(String, Word)>;
}

/// A script that is checked directly has the linter's variables, as a Makefile does. Any other is unknown.
impl<'a> Parent<'a> for World<'a> {
    fn world(&mut self) -> &mut Self {
        self
    }

    fn variable(&mut self, name: &str) -> Option<Word> {
        self.collector
            .variable(name)
            .or_else(|| self.context.environment.get(name).cloned())
    }

    fn environment(&mut self) -> Vec<(String, Word)> {
        Vec::new()
    }
}

/// A script's name, arguments and inherited variables.
pub(crate) struct Script {
    pub words: Vec<Word>,
    pub environment: Vec<(String, Word)>,
}

struct Runner<'p, 'a> {
    parent: &'p mut dyn Parent<'a>,
    text: &'p Word,
    explores: bool,
    stop: Option<Error>,
}

pub(crate) fn run(
    parent: &mut dyn Parent,
    directory: Arc<Path>,
    text: &Word,
    script: Option<Script>,
) -> Result<()> {
    let has_callers = parent.world().make_level + parent.world().script_depth > 0;
    let mut runner = Runner {
        explores: !parent.world().is_aside(),
        parent,
        text,
        stop: None,
    };
    let mut shell = Shell::new(&mut runner, directory);
    if let Some(script) = script {
        shell.start_script(script.words, &script.environment);
        if !has_callers {
            shell.forget_arguments();
        }
    }
    let result = shell.run(text);
    let work = shell.work();
    let world = runner.parent.world();
    world.budget.spend(work / 4);
    match result {
        // The work limit is exceeded, so stop the whole evaluation.
        Err(error) if world.budget.is_exhausted() => _ = runner.stop.get_or_insert(error),
        Err(error) => runner.cannot_follow(error),
        Ok(_) => {}
    }
    runner.stop.map_or(Ok(()), Err)
}

/// Follows a program that `$(shell)` starts, in case it builds something.
fn run_in_query(world: &mut World, call: Call) {
    let was_querying = std::mem::replace(&mut world.collector.is_querying, true);
    let mut runner = Runner {
        parent: world,
        text: &Word::default(),
        explores: false,
        stop: None,
    };
    runner.run(call);
    if let Some(error) = runner.stop {
        world.collector.build.cannot_check(error);
    }
    world.collector.is_querying = was_querying;
}

/// The output of a script is unknown. A guess about it, such as that it holds only architectures,
/// is not safe if the script has a line flag.
fn account_for_printed_flag(world: &mut World, name: &Word, text: &str) {
    if mentions_line_or_debug_flag(text) {
        let message = format!(
            "the output of `{name}` is unknown without running it, and it may contain a line flag; for a Makefile that you trust, pass `--run-shell`"
        );
        world.cannot_read(name, Error::unknown(message));
    }
}

impl Runner<'_, '_> {
    fn start_make(&mut self, call: Call) -> Result<()> {
        let arguments = MakeArguments::default().with(&call.words[1..]);
        let environment = [self.parent.environment(), call.environment].concat();
        self.parent.world().budget.spend(
            environment
                .iter()
                .map(|(_, value)| 32 + value.len() / 2)
                .sum::<usize>(),
        );
        gnu::run(
            self.parent.world(),
            call.directory,
            arguments,
            &environment,
            &call.words[0],
        )
    }

    fn start_script(&mut self, words: Vec<Word>, text: &Word, call: Call) -> Result<()> {
        if self.parent.world().script_depth == MAKE_NESTING {
            let error = Error::limit("the depth of nested scripts", MAKE_NESTING);
            return if self.parent.world().caller.is_unrelated {
                Ok(())
            } else {
                Err(error.at(words[0].span()))
            };
        }
        self.parent.world().script_depth += 1;
        let result = run(
            self.parent,
            call.directory.clone(),
            text,
            Some(Script {
                words,
                environment: call.environment,
            }),
        );
        self.parent.world().script_depth -= 1;
        result
    }

    fn start_program(&mut self, mut call: Call) -> Outcome {
        let context = self.parent.world().context;
        for name in crate::toolchain::FLAGS_VARIABLES {
            let inherited = self.parent.variable(name).filter(|value| !value.is_empty());
            if inherited
                .as_ref()
                .is_some_and(|value| context.environment.has(name, value))
            {
                self.parent.world().collector.variable(name);
            }
            call.environment
                .insert(0, (name.to_owned(), inherited.unwrap_or_default()));
        }
        if is_mpi_wrapper(&call.words[0]) {
            for name in MPI_VARIABLES {
                let inherited = self
                    .parent
                    .variable(name)
                    .map(|value| (name.to_owned(), value));
                call.environment.splice(0..0, inherited);
            }
        }
        let world = self.parent.world();
        let mut digest = rustc_hash::FxBuildHasher.build_hasher();
        for word in &call.words {
            word.as_str().hash(&mut digest);
        }
        let is_host_compiler = call.words.iter().take(2).any(|word| is_host_compiler(word));
        let marks: Vec<Span> = marks_of(&call.words, self.text);
        if is_host_compiler && world.trace.tests.is_alternative() {
            world.trace.shared.extend(places_between(&call.words));
        }
        let known = world.collector.build.commands.len();
        let outcome = emulated::answer(world, &call).unwrap_or_else(|| {
            world.note_step(call.directory, &call.words);
            world.steps.note(&call, &mut world.collector);
            world.note_changed_files(&call);
            world.collector.run(call)
        });
        match world.collector.build.commands.get_mut(known) {
            Some(command) => {
                // Also count the later work of checking this command and verifying its fixes.
                world.budget.spend(256 + 4 * command.words.len());
                command.marks = marks;
            }
            None if world.collector.is_querying => {}
            None => {
                world.trace.other_programs.insert(digest.finish());
                if is_host_compiler {
                    world.trace.shared.extend(marks);
                }
            }
        }
        outcome
    }
}

impl Host for Runner<'_, '_> {
    fn run(&mut self, mut call: Call) -> Outcome {
        if matches!(Program::named(&call.words[0]), None | Some(Program::Nvcc))
            && !call.words[0].contains('/')
        {
            let context = self.parent.world().context;
            let inherited = self
                .parent
                .variable("PATH")
                .map(|value| ("PATH".to_owned(), value));
            call.environment.splice(
                0..0,
                inherited.filter(|(name, value)| !context.environment.has(name, value)),
            );
        }
        let world = self.parent.world();
        world.budget.spend(64);
        let outer = world.caller;
        call.is_conditional |= outer.is_conditional;
        call.is_doubtful |= outer.is_doubtful || world.has_departed;
        let is_make = Program::Make.is(&call.words[0]);
        let script = match started::script(world, &call) {
            _ if self.stop.is_some() => return Outcome::UNKNOWN,
            None if !is_make => return self.start_program(call),
            script => script,
        };
        // `make -q` and many helper scripts return their result as the exit status.
        let is_question = match &script {
            Some(script) => !script.is_related,
            None => MakeArguments::default().with(&call.words[1..]).is_dry_run(),
        };
        let is_unrelated = script.as_ref().is_some_and(|script| !script.is_related);
        world.caller = Caller {
            is_conditional: call.is_conditional,
            is_doubtful: call.is_doubtful,
            is_unrelated,
        };
        world.builds_started += usize::from(!is_unrelated);
        let result = match script {
            Some(script) => {
                world.note_step(call.directory, &call.words);
                let name = script.words[0].clone();
                let known = world.collector.build.commands.len();
                let result = self.start_script(script.words, &script.text, call);
                let world = self.parent.world();
                if world.collector.is_querying && world.collector.build.commands.len() == known {
                    account_for_printed_flag(world, &name, &script.text);
                }
                result
            }
            None => self.start_make(call),
        };
        self.parent.world().caller = outer;
        self.stop = self.stop.take().or(result.err());
        Outcome {
            status: if is_question {
                Status::Unknown
            } else {
                Status::Success
            },
            output: None,
        }
    }

    fn runs_scripts(&self) -> bool {
        true
    }

    fn is_out_of_work(&mut self) -> bool {
        self.parent.world().budget.is_exhausted()
    }

    fn variable(&mut self, name: &str) -> Option<Word> {
        self.parent.variable(name)
    }

    /// A missing file gives an unknown result, because the build may create it before the test
    /// runs. It does not create one whose name is an unmatched pattern.
    fn has_file(&mut self, test: &str, path: &Path) -> Option<bool> {
        let holds = emulated::has_file(self.parent.world(), test, path);
        let is_pattern = path
            .file_name()
            .is_some_and(|name| name.as_encoded_bytes().contains(&b'*'));
        if !(holds || is_pattern) {
            return None;
        }
        Some(holds)
    }

    fn may_lack_folder(&mut self, path: &Path) -> bool {
        !self.parent.world().generators.may_have_made_folder && !path.is_dir()
    }

    fn glob(&mut self, directory: &Path, pattern: &str) -> Vec<String> {
        emulated::wildcard(self.parent.world(), directory, pattern)
    }

    fn read(&mut self, path: &Path) -> Option<Word> {
        let world = self.parent.world();
        let text = world.read(path);
        if text.is_none() && !path.starts_with("/etc") {
            world.assume(format!(
                "the missing file `{}` sets no compiler flag",
                path.display()
            ));
        }
        text
    }

    fn small_text(&mut self, path: &Path) -> Option<Word> {
        emulated::small_text(self.parent.world(), path)
    }

    fn explores(&self) -> bool {
        self.explores
    }

    fn write(&mut self, path: &Path, text: Word, append: bool) {
        self.parent.world().collector.write(path, text, append);
    }

    fn cannot_follow(&mut self, error: Error) {
        let world = self.parent.world();
        if world.is_aside() {
            world.assume("the parts of helper scripts that are not followed compile no CUDA");
        } else {
            world.collector.build.cannot_check(error);
        }
    }

    fn choose(&mut self, condition: Option<Span>, likely: Option<bool>) -> bool {
        self.parent.world().holds(condition, likely)
    }
}

/// The marks in the part of `line` that contains `words`, plus the marks in any word that the shell
/// rebuilt (for example, by removing quotes).
fn marks_of(words: &[Word], line: &Word) -> Vec<Span> {
    let mut located = words.iter().filter_map(|word| line.locate(word));
    let stretch = located.next().map(|first| {
        let end = located
            .next_back()
            .unwrap_or(first.clone())
            .end
            .max(first.end);
        line.slice(first.start..line.len() - line[end..].trim_start_matches([' ', '\t']).len())
    });
    stretch
        .iter()
        .chain(words.iter().filter(|word| line.locate(word).is_none()))
        .flat_map(Word::marks)
        .collect()
}
