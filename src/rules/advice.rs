//! Advice that several rules share, in the terms of the tool that sets the flags.

use super::Finding;
use super::verdict::Verdict;
use crate::base::{ANY_BUILD, Step, step};
use crate::binaries::{Builder, Producer, Profile, ScriptRun, SourceFile};
use crate::gpu::libraries::is_system_header;
use crate::toolchain::{Framework, Wish};

/// The advice of the framework that made the code, or of each likely one. `plainly` is for any other code.
pub(crate) fn in_its_terms(
    finding: Finding,
    verdict: &Verdict,
    wish: Wish,
    plainly: impl Into<Step>,
) -> Finding {
    let advice = |&row: &Framework| row.advice.get(&wish).map(String::as_str);
    match verdict.frameworks() {
        [] => finding.help(plainly),
        [row] => {
            let help: Step = match (advice(row), wish) {
                (Some(help), _) => help.into(),
                (None, Wish::Architectures) => format!(
                    "{} chooses the architecture itself; upgrade it if it does not know this GPU",
                    row.name
                )
                .into(),
                (None, Wish::Source) => plainly.into(),
                (None, _) => format!("{} has no switch for this", row.name).into(),
            };
            let is_cached = row.per_gpu
                && verdict.binary.profile.is_none()
                && wish != Wish::Source
                && advice(row).is_some();
            let finding = finding.help(help);
            if !is_cached {
                return finding;
            }
            finding.help("a cache keeps its old entries, so empty it and run the program again")
        }
        likely => {
            let each = likely
                .iter()
                .filter_map(|row| Some(format!("with {}: {}", row.name, advice(row)?)));
            each.fold(
                finding.note("the report does not show which framework made this code"),
                Finding::help,
            )
        }
    }
}

/// For code without line information.
pub(crate) fn add_lines(finding: Finding, verdict: &Verdict) -> Finding {
    let has_own_compiler = matches!(verdict.frameworks(), [row] if row.built_in.is_some());
    if verdict.ran_with_added_lines && !has_own_compiler {
        return built_before_run(finding, verdict);
    }
    let Some(Producer::Cargo { call, run }) = &verdict.binary.producer else {
        let plainly = if verdict.module.is_embedded {
            "this code is data in the file; compile it with `-lineinfo`, and embed it again"
        } else {
            "compile the file that defines this code with `-lineinfo` (clang: `-gline-tables-only`), and link again"
        };
        let finding = in_its_terms(finding, verdict, Wish::Lines, plainly);
        return match &verdict.binary.profile {
            Some(profile) if !has_own_compiler && !verdict.lacks_counts => finding.help(step![
                "or add the source to this report, with no second profile: `",
                repair_command(profile),
                format!(" -- {ANY_BUILD}`, with a command that compiles this code again"),
            ]),
            _ => finding,
        };
    };
    // `bindgen_cuda` keeps an output that is newer than its source, whatever the flags.
    if call.builder == Builder::BindgenCuda && call.span.source.text.contains("\"-lineinfo\"") {
        let finding = finding
            .label("this builder may have kept an output from before `-lineinfo` was added")
            .help(
                "check that this builder gets the flag, and clean the package before you build it",
            );
        return rebuilding(finding, call.builder, run);
    }
    let finding = finding.label("this call does not pass `-lineinfo`").help(match call.builder {
        Builder::Cc => "add `.debug(false).flag(\"-lineinfo\")` to this builder; `flag_if_supported` and `CXXFLAGS` do not work for this",
        Builder::BindgenCuda | Builder::CudaForge => "add `.arg(\"-lineinfo\")` to this builder",
        Builder::Nvcc => "add `.arg(\"-lineinfo\")` to this command",
        Builder::Indirect => "pass `-lineinfo` to the nvcc that this script runs",
    });
    rebuilding(finding, call.builder, run)
}

pub(crate) fn repair_command(profile: &Profile) -> Step {
    Step::command(["lineinfo-lint", "repair", &profile.argument])
}

fn built_before_run(finding: Finding, verdict: &Verdict) -> Finding {
    let finding = finding.note("`--add-lineinfo` changes only what the command compiles, and it did not change the compile of this code");
    match verdict.frameworks() {
        [row] if row.per_gpu && row.off_switch.is_some() => in_its_terms(finding, verdict, Wish::Lines, ""),
        [row] if row.per_gpu => finding.help(format!("empty the cache of {}, and run again", row.name)),
        _ => finding.help(format!(
            "build it again from clean with `lineinfo-lint run --add-lineinfo -- {ANY_BUILD}`, or empty the cache that it came from"
        )),
    }
}

/// A block has 65,536 registers at most, and `-G` can raise a kernel's need beyond that.
fn note_registers(finding: Finding, verdict: &Verdict) -> Finding {
    const MOST_FOR_FULL_BLOCK: u32 = 64;
    if verdict.binary.profile.is_some() || verdict.function.registers <= Some(MOST_FOR_FULL_BLOCK) {
        return finding;
    }
    finding.note(format!(
        "with `-G`, a kernel here needs more than {MOST_FOR_FULL_BLOCK} registers, so a block of 1,024 threads fails with \"too many resources requested for launch\""
    ))
}

/// For code compiled with `-G`. `plainly` is the advice if the tool has no setting for it.
pub(crate) fn drop_debug(finding: Finding, verdict: &Verdict, plainly: &'static str) -> Finding {
    let finding = note_registers(finding, verdict);
    match &verdict.binary.producer {
        Some(Producer::Cargo { call, run }) if call.builder == Builder::Cc => {
            let finding = finding
                .label("`cc` adds `-G` whenever the profile has debug information")
                .note("that includes a release profile with `debug = true` or `debug = \"line-tables-only\"`")
                .help("add `.debug(false).flag(\"-lineinfo\")` to this builder, and remove any `-G`; Rust code keeps its debug information");
            rebuilding(finding, call.builder, run)
        }
        Some(Producer::Cargo { call, run }) => rebuilding(
            finding.label("nvcc gets `-G` from here").help(plainly),
            call.builder,
            run,
        ),
        _ => in_its_terms(finding, verdict, Wish::Optimize, plainly),
    }
}

/// The command is a note, because one finding collects the notes of every profile.
fn rebuilding(finding: Finding, builder: Builder, run: &ScriptRun) -> Finding {
    let package = &run.package;
    let profile = &run.profile;
    let mut options = match profile.as_str() {
        "debug" => String::new(),
        "release" => " --release".into(),
        custom => format!(" --profile {custom}"),
    };
    options.extend(
        run.target
            .iter()
            .map(|target| format!(" --target {target}")),
    );
    let clean = match builder {
        // These may keep an output that is newer than its source, whatever the flags.
        Builder::BindgenCuda | Builder::Indirect => {
            format!("cargo clean -p {package}{options} && ")
        }
        Builder::Cc | Builder::CudaForge | Builder::Nvcc => String::new(),
    };
    finding.note(format!(
        "seen in the {profile} build; after the change, run `{clean}cargo build{options}`"
    ))
}

/// The user's own files. `None` if all are system headers.
pub(crate) fn own_files<'a>(files: &[&'a SourceFile]) -> Option<impl Iterator<Item = &'a str>> {
    let paths = files.iter().map(|file| &*file.path);
    let mut own = paths.filter(|path| !is_system_header(path)).peekable();
    own.peek()?;
    Some(own)
}

/// Adds a note for each of the user's own files. `None` if all are system headers.
pub(crate) fn listing_files(
    finding: Finding,
    files: &[&SourceFile],
    note: impl Fn(&str) -> String,
) -> Option<Finding> {
    Some(own_files(files)?.map(note).fold(finding, Finding::note))
}
