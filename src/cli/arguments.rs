//! The commands and options. Their doc comments are the `--help` text.

use super::help;
use crate::gpu::choice::GpuChoice;
use crate::gpu::{Profiler, Version};
use crate::policy::FailOn;
use clap::{Args, Parser, Subcommand, ValueEnum};
use std::path::PathBuf;

/// Checks that CUDA builds keep the line information a profiler needs to show source.
#[derive(Parser)]
#[command(name = "lineinfo-lint", version, max_term_width = 100, after_help = help::PROGRAM)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub command: Action,
    #[command(flatten)]
    pub shared: Shared,
    #[command(flatten)]
    pub terminal: super::terminal::Terminal,
}

#[derive(Subcommand)]
pub(crate) enum Action {
    /// Check build files, logs and binaries for missing line information
    #[command(after_help = help::CHECK)]
    Check {
        /// Files or folders; `-` is standard input [default: `paths` of the configuration, else .]
        paths: Vec<PathBuf>,
        /// Check the kernel caches of Triton, CuPy and the other frameworks, instead of the default path
        #[arg(long)]
        caches: bool,
        /// Write the report to this file. With FORMAT=FILE, write one more report in that format (repeatable)
        #[arg(long = "output", value_name = "FILE")]
        outputs: Vec<ReportFile>,
        #[command(flatten)]
        gate: Gate,
        #[command(flatten)]
        fixing: Fixing,
        #[command(flatten)]
        baselines: Baselines,
    },
    /// Write a configuration with this project's builds and their goals
    #[command(after_help = help::INIT)]
    Init {
        /// Print the configuration, and write no file
        #[arg(long)]
        stdout: bool,
    },
    /// Run a build or a program, check what it compiles, and optionally add line information
    #[command(after_help = help::RUN)]
    Run {
        #[command(flatten)]
        watching: RunOptions,
        #[command(flatten)]
        gate: Gate,
        #[command(flatten)]
        baselines: Baselines,
    },
    /// Add lines and source to an Nsight Compute report that was taken without them
    #[command(after_help = help::REPAIR)]
    Repair(Repairing),
    /// Explain what the profiler will show for each kernel, and how to fix it
    #[command(after_help = help::WHY)]
    Why {
        /// Programs, libraries, modules or Nsight Compute reports, and optionally their build files
        #[arg(required = true)]
        paths: Vec<PathBuf>,
        /// Only this kernel, by its name as ncu, c++filt, compute-sanitizer or Python prints it (repeatable)
        #[arg(long = "kernel", value_name = "NAME")]
        kernels: Vec<String>,
        #[command(flatten)]
        gate: Gate,
    },
    /// Print the corrected form of a compiler or profiler command
    #[command(after_help = help::SUGGEST)]
    Suggest {
        /// The command, after `--`
        #[arg(required = true, trailing_var_arg = true)]
        command: Vec<String>,
    },
    /// List commands, device images and functions, without checking them
    #[command(after_help = help::INSPECT)]
    Inspect {
        /// Files or folders; `-` is standard input
        #[arg(required = true)]
        paths: Vec<PathBuf>,
        #[command(flatten)]
        detail: Detail,
    },
    /// Add file, line and inlined callers to each device address in a log or a GPU core dump
    #[command(after_help = help::RESOLVE)]
    Resolve(Resolving),
    /// Print a rule's page, or list the rules
    #[command(after_help = help::EXPLAIN)]
    Explain {
        /// A rule's id, or could-not-check
        rule: Option<String>,
    },
    /// Print a shell's completion script
    #[command(after_help = help::COMPLETIONS)]
    Completions {
        /// The shell to generate it for
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
    /// Print the manual page, as roff
    #[command(after_help = help::MAN)]
    Man,
}

#[derive(Args)]
#[command(next_help_heading = "Settings")]
pub(crate) struct Shared {
    /// The output format. html is for `inspect --lines`, and the formats for CI are for check, run and why
    #[arg(long, global = true, value_enum, default_value_t = Format::Human)]
    pub format: Format,
    /// A GPU that must run the code: sm_90, 9.0, h100 or native (repeatable)
    #[arg(long = "gpu", global = true, value_name = "GPU", value_delimiter = ',')]
    pub gpus: Vec<GpuChoice>,
    /// ncu, nvvp, nvprof or cupti, optionally with @VERSION [default: ncu]
    #[arg(long, global = true, value_name = "NAME")]
    pub profiler: Option<Profiler>,
    /// What the build is for [default: profile]
    #[arg(long, global = true, value_enum)]
    pub goal: Option<crate::load::Goal>,
    /// The CUDA toolkit's version [default: detected from the input]
    #[arg(long, global = true, value_name = "VERSION")]
    pub cuda: Option<Version>,
    /// Use only this build of the configuration
    #[arg(long, global = true, value_name = "NAME")]
    pub build: Option<String>,
    /// The CMake configure preset to check
    #[arg(long, global = true, value_name = "NAME")]
    pub preset: Option<String>,
    /// A goal or VAR=value to pass to make (repeatable)
    #[arg(
        long = "make-arg",
        global = true,
        value_name = "ARG",
        allow_hyphen_values = true
    )]
    pub make_arguments: Vec<String>,
    /// Run a Makefile's $(shell ...) commands. Use this only for a project that you trust
    #[arg(long, global = true)]
    pub run_shell: bool,
    /// An argument that CMake projects are configured with, such as -DUSE_CUDA=ON (repeatable)
    #[arg(
        long = "cmake-arg",
        global = true,
        value_name = "ARG",
        allow_hyphen_values = true
    )]
    pub cmake_arguments: Vec<String>,
    /// Run CMake in a temporary folder, and check that. Use this only for a project that you trust
    #[arg(long, global = true)]
    pub configure: bool,
    /// Look under TO for the sources that were compiled under FROM (repeatable)
    #[arg(long, global = true, value_name = "FROM=TO")]
    pub source_map: Vec<crate::load::SourceMapping>,
    /// The CMake or Visual Studio configuration to check and fix [default: those that were built, else all]
    #[arg(long, global = true, value_name = "NAME")]
    pub build_type: Option<String>,
    /// The configuration file [default: the nearest .lineinfo-lint.yaml]
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Read no configuration file
    #[arg(long, global = true, conflicts_with = "config")]
    pub no_config: bool,
}

#[derive(Args)]
pub(crate) struct Detail {
    /// Map the addresses of a kernel or device function to source: a plain, demangled or mangled name
    #[arg(long, value_name = "KERNEL")]
    pub lines: Option<String>,
    /// With --lines, add the instructions and live registers. Needs nvdisasm on PATH
    #[arg(long, requires = "lines")]
    pub sass: bool,
    /// List only the functions with this name, and no commands (repeatable)
    #[arg(long = "kernel", value_name = "NAME", conflicts_with = "lines")]
    pub kernels: Vec<String>,
}

#[derive(Args)]
pub(crate) struct Resolving {
    /// A build with line information: anything that `inspect` reads. Or a GPU core dump of such a build
    pub binary: PathBuf,
    /// A GPU core dump, the output of compute-sanitizer or cuda-gdb, or any text with NAME+OFFSET [default: standard input]
    pub log: Option<PathBuf>,
    /// The build that ran. A function whose machine code differs between the two is refused
    #[arg(long, value_name = "BINARY")]
    pub ran: Option<PathBuf>,
    /// Resolve this address, and read no log unless one is named (repeatable)
    #[arg(long = "at", value_name = "NAME+OFFSET")]
    pub addresses: Vec<String>,
    /// Read no log, and check that BINARY can resolve every function of the build in --ran
    #[arg(long, conflicts_with = "addresses")]
    pub verify: bool,
}

#[derive(Args)]
pub(crate) struct Repairing {
    /// The .ncu-rep or .ncu-repz file. It is not changed
    pub report: PathBuf,
    /// Builds of the same code with line information: anything that `inspect` reads
    #[arg(value_name = "BUILD")]
    pub builds: Vec<PathBuf>,
    /// The new report. A name that ends in .ncu-repz is compressed [default: NAME.repaired.ncu-rep]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// A command that compiles the code again, after `--`. It runs as under `run --add-lineinfo`
    #[arg(last = true)]
    pub command: Vec<std::ffi::OsString>,
}

#[derive(Args)]
pub(crate) struct RunOptions {
    /// Give line information to each compile that lacks it. No file of the project is edited
    #[arg(long)]
    pub add_lineinfo: bool,
    /// Write the compiles to this file, as a compile database
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
    /// Write the report to this file [default: standard error]
    #[arg(long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// The command, after `--`
    #[arg(required = true, trailing_var_arg = true)]
    pub command: Vec<std::ffi::OsString>,
}

#[derive(Args)]
pub(crate) struct Baselines {
    /// Report only the findings that are not in this baseline
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// Accept the current findings by writing them to this file
    #[arg(long, value_name = "FILE", conflicts_with = "baseline")]
    pub write_baseline: Option<PathBuf>,
}

#[derive(Args)]
pub(crate) struct Fixing {
    /// Apply the safe fixes to build files
    #[arg(long, conflicts_with = "write_baseline")]
    pub fix: bool,
    /// Print the fixes as a patch, without changing any file
    #[arg(long, conflicts_with = "write_baseline")]
    pub diff: bool,
    /// With --fix or --diff, include the fixes that change the generated code
    #[arg(long)]
    pub unsafe_fixes: bool,
}

#[derive(Args)]
pub(crate) struct Gate {
    /// Exit with 1 on a finding of this level or above [default: error]
    #[arg(long, value_enum, value_name = "LEVEL")]
    pub fail_on: Option<FailOn>,
    /// Do not exit with 2 for what could not be checked, unless an input has no CUDA at all
    #[arg(long)]
    pub allow_unchecked: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    Human,
    Concise,
    Json,
    Sarif,
    Github,
    Gitlab,
    Junit,
    Html,
}

/// A file for the report of `check`.
#[derive(Clone)]
pub(crate) struct ReportFile {
    /// `None` if it gets the report that would go to standard output.
    pub format: Option<Format>,
    pub path: PathBuf,
}

impl From<std::ffi::OsString> for ReportFile {
    fn from(argument: std::ffi::OsString) -> Self {
        if let Some((name, path)) = argument.to_str().and_then(|text| text.split_once('='))
            && let Ok(format) = Format::from_str(name, false)
        {
            return Self {
                format: Some(format),
                path: path.into(),
            };
        }
        Self {
            format: None,
            path: argument.into(),
        }
    }
}
