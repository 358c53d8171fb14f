//! The examples under `--help`, shell completions and the manual page.

use super::arguments::Arguments;
use super::terminal::print;
use crate::base::Result;
use crate::policy::Exit;
use clap::CommandFactory;
use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};
use std::io::{self, Write};

pub(crate) const PROGRAM: &str = "\
Examples:
  lineinfo-lint run --add-lineinfo -- make -B  Build with line information, with no edit
  lineinfo-lint repair a.ncu-rep -- make -B    Give source to a report that was taken without it
  lineinfo-lint why ./app --gpu h100           Find out why the profiler shows no source
  lineinfo-lint check                          Check the project in this folder
  lineinfo-lint check --fix                    Add the missing flags to its build files
  lineinfo-lint init                           Give each of its builds a goal
  lineinfo-lint explain missing-lineinfo       Read about a finding

Exit status:
  0  No finding fails the check
  1  There is a finding at or above --fail-on
  2  Something could not be checked, or the arguments are wrong";

pub(crate) const CHECK: &str = "\
Examples:
  lineinfo-lint check                              The builds and binaries under this folder
  lineinfo-lint check build --gpu a100,h100        A CMake tree that must run on two GPUs
  lineinfo-lint check Makefile --make-arg DEBUG=0  A Makefile, with a variable set
  lineinfo-lint check --preset profile             One CMake preset
  lineinfo-lint check --output sarif=lines.sarif   Also write a report for code scanning
  lineinfo-lint check - < build.log                The commands in a log
  lineinfo-lint check --caches                     The kernels that Python frameworks cached
  lineinfo-lint check --diff                       The fixes, as a patch";

pub(crate) const INIT: &str = "\
Examples:
  lineinfo-lint init           Write .lineinfo-lint.yaml in this folder
  lineinfo-lint init --stdout  See what it would write

The exit status is 2 if the folder has a configuration already, or has no CUDA.";

pub(crate) const RUN: &str = "\
Examples:
  lineinfo-lint run -- pip install .                         Check what was really compiled
  lineinfo-lint run --add-lineinfo -- make -B                Build with line information, with no edit
  lineinfo-lint run --add-lineinfo -- ncu -o r python a.py   Profile kernels that are compiled at run time
  lineinfo-lint run --record compile_commands.json -- ninja  Keep the compiles, to check them later

If the command is ncu and writes a report, that report is checked.
If the command fails, its exit status is returned.";

pub(crate) const REPAIR: &str = "\
Examples:
  lineinfo-lint repair report.ncu-rep -- make -B  Rebuild with lines, with no edit, and repair
  lineinfo-lint repair report.ncu-rep build/      Take the lines from a build, a package or a cache
  lineinfo-lint repair report.ncu-rep             Store the sources, to open it on another machine

The new report contains the text of the source files.
The exit status is 0 if each of your kernels now has source, and 2 otherwise.";

pub(crate) const WHY: &str = "\
Examples:
  lineinfo-lint why ./app --gpu h100               Every kernel of a program
  lineinfo-lint why ./app Makefile --kernel saxpy  One kernel, traced to its build
  lineinfo-lint why report.ncu-rep                 The kernels in an Nsight Compute report";

pub(crate) const SUGGEST: &str = "\
Examples:
  lineinfo-lint suggest -- nvcc -O3 -c saxpy.cu         Add line information
  lineinfo-lint suggest --gpu h100 -- nvcc -c saxpy.cu  Also build for a GPU
  lineinfo-lint suggest -- ncu -o report ./app          Keep the source in a report";

pub(crate) const INSPECT: &str = "\
Examples:
  lineinfo-lint inspect Makefile             The compiles that make would run
  lineinfo-lint inspect libkernels.so        Its images and functions
  lineinfo-lint inspect ./app --lines saxpy  The source line of each address
  lineinfo-lint inspect ./app --lines saxpy --format html > saxpy.html";

pub(crate) const RESOLVE: &str = "\
Examples:
  lineinfo-lint resolve rebuilt/app crash.log --ran shipped/app
  compute-sanitizer shipped/app | lineinfo-lint resolve rebuilt/app
  lineinfo-lint resolve rebuilt/app --at saxpy+0x1a0 --gpu h100
  lineinfo-lint resolve rebuilt/app core.nvcudmp
  lineinfo-lint resolve kept.whl --ran shipped.whl --verify

The exit status is 2 if an address could not be resolved, and 1 if --verify finds a difference.";

pub(crate) const EXPLAIN: &str = "\
Examples:
  lineinfo-lint explain                   List the rules
  lineinfo-lint explain missing-lineinfo  Print one rule's page";

pub(crate) const COMPLETIONS: &str = "\
Examples:
  lineinfo-lint completions bash > ~/.local/share/bash-completion/completions/lineinfo-lint
  lineinfo-lint completions zsh > ~/.zfunc/_lineinfo-lint
  lineinfo-lint completions fish > ~/.config/fish/completions/lineinfo-lint.fish";

pub(crate) const MAN: &str = "\
Examples:
  lineinfo-lint man > ~/.local/share/man/man1/lineinfo-lint.1";

/// The settings that select a build.
const SELECTING: [&str; 7] = [
    "build",
    "preset",
    "make_arguments",
    "run_shell",
    "cmake_arguments",
    "configure",
    "build_type",
];

/// Whether `command` uses one of the options that every command accepts.
fn uses(command: &str, option: &str) -> bool {
    let reads_files = matches!(command, "check" | "why" | "inspect");
    let judges = matches!(command, "check" | "why" | "run" | "suggest");
    match option {
        "help" => true,
        "quiet" | "verbose" | "source_map" | "config" | "no_config" if command == "repair" => true,
        "color" => judges,
        "quiet" | "verbose" => judges || matches!(command, "inspect" | "resolve"),
        "format" => judges || matches!(command, "inspect" | "explain"),
        "gpus" => judges || matches!(command, "inspect" | "resolve"),
        "config" | "no_config" => judges || command == "inspect",
        "profiler" | "goal" | "cuda" | "build" => judges || option == "build" && reads_files,
        "source_map" => reads_files || command == "run",
        _ => reads_files && SELECTING.contains(&option),
    }
}

/// The description of the command line, in which each command shows only the options that it uses.
pub(crate) fn documented() -> clap::Command {
    let mut program = Arguments::command();
    program.build();
    let program = program.mut_subcommands(|command| {
        let name = command.get_name().to_owned();
        command.mut_args(|option| {
            let is_hidden = option.is_global_set() && !uses(&name, option.get_id().as_str());
            option.hide(is_hidden)
        })
    });
    program.mut_args(|option| {
        let is_hidden = option.is_global_set();
        option.hide(is_hidden)
    })
}

pub(crate) fn completions(shell: Shell) -> Result<Exit> {
    const NAME: &str = env!("CARGO_PKG_NAME");
    // The script for bash mistakes a hyphen in the program's name for the start of a subcommand.
    let stand_in = match shell {
        Shell::Bash => NAME.replace('-', "_"),
        _ => NAME.to_owned(),
    };
    // The generator panics when a write fails, so it gets a buffer.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), &stand_in, &mut script);
    let script = String::from_utf8_lossy(&script).replace(
        &format!("-o default {stand_in}"),
        &format!("-o default {NAME}"),
    );
    print(|out| out.write_all(script.as_bytes())).map(|()| Exit::Clean)
}

/// One page, with a section for each command.
pub(crate) fn man() -> Result<Exit> {
    let program = documented();
    print(|out| {
        let page = Man::new(program.clone());
        page.render_title(out)?;
        page.render_name_section(out)?;
        page.render_synopsis_section(out)?;
        verbatim(out, "DESCRIPTION", PROGRAM)?;
        page.render_options_section(out)?;
        program
            .get_subcommands()
            .filter(|command| command.get_name() != "help")
            .try_for_each(|command| {
                let name = format!("{} {}", program.get_name(), command.get_name());
                let help = command
                    .clone()
                    .bin_name(&name)
                    .term_width(100)
                    .render_help();
                verbatim(out, &name.to_uppercase(), &help.to_string())
            })
    })
    .map(|()| Exit::Clean)
}

fn verbatim(out: &mut dyn Write, heading: &str, text: &str) -> io::Result<()> {
    Roff::new()
        .control("SH", [heading])
        .control("nf", [])
        .text([roman(text)])
        .control("fi", [])
        .to_writer(out)
}
