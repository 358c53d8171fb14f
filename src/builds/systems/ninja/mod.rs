//! Reads the CUDA commands of a Ninja build.

mod manifest;

pub(crate) use manifest::manifest;

use crate::base::{Error, Reason, Word};
use crate::builds::Context;
use crate::builds::collect::steps::Steps;
use crate::builds::collect::windows;
use crate::builds::{Build, Collector, Origin};
use crate::shell::{Call, Host, Outcome, Shell};
use crate::toolchain::mentions_cuda;
use std::path::Path;

/// Reads a manifest that CMake did not generate, such as one from Meson or a PyTorch extension.
pub(crate) fn read(path: &Path, context: Context) -> Build {
    let mut collector = Collector::new(Build::new(path, Origin::Generated), context);
    let manifest = match manifest(path, context.files) {
        Ok(manifest) => manifest,
        Err(unchecked) => {
            collector.build.cannot_check(unchecked);
            return collector.build;
        }
    };
    let cut = manifest.cut.into_iter().map(Error::truncated);
    collector.build.coverage.cannot_check_any(cut);
    let own = manifest.generator_inputs.into_iter().chain([path.into()]);
    let directory = path.parent().unwrap_or(path);
    let steps = Steps::new(context.files, directory, own);
    let mut runner = EdgeRunner { collector, steps };
    for edge in manifest.edges {
        if let Some((file, text)) = edge.response {
            runner.write(&file, text, false);
        }
        if let Some(problem) = run(&mut runner, directory, &edge.command) {
            runner.collector.build.cannot_check(problem);
        }
    }
    runner.collector.build
}

struct EdgeRunner<'a> {
    collector: Collector<'a>,
    steps: Steps<'a>,
}

impl Host for EdgeRunner<'_> {
    fn run(&mut self, call: Call) -> Outcome {
        self.steps.note(&call, &mut self.collector);
        self.collector.run(call)
    }

    fn variable(&mut self, name: &str) -> Option<Word> {
        self.collector.variable(name)
    }

    fn write(&mut self, path: &Path, text: Word, append: bool) {
        self.collector.write(path, text, append);
    }

    fn cannot_follow(&mut self, error: Error) {
        self.collector.cannot_follow(error);
    }
}

/// Evaluates a generated command line. A Windows command is split by Windows quoting rules.
pub(crate) fn run(host: &mut dyn Host, directory: &Path, command: &Word) -> Option<Error> {
    let mut shell = Shell::new(host, directory.into());
    if !windows::is_command(command) {
        let error = shell.run(command).err();
        return error.filter(|error| may_hide_cuda(error, command));
    }
    for words in windows::commands(command) {
        shell.run_words(words);
    }
    None
}

/// Whether an error in a generated command matters. A host command need not be understood.
pub(crate) fn may_hide_cuda(error: &Error, command: &str) -> bool {
    error.reason == Reason::Limit || mentions_cuda(command)
}
