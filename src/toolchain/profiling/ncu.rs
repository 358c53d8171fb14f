//! Parses an `ncu` command. The options of `ncu` end at the name of the profiled program.

use super::Argument;
use crate::base::{UNKNOWN, Word};

/// The options that take no value, from `ncu --help` of 2026.1. All other options take one.
const SWITCHES: &[&str] = &[
    "-f",
    "--force-overwrite",
    "--nvtx",
    "--call-stack",
    "--csv",
    "--quiet",
    "--verbose",
    "--open-in-ui",
    "--print-fp",
    "--details-all",
    "--disable-extra-suffixes",
    "--disable-profiler-start-stop",
    "--forward-signals",
    "--null-stdin",
    "--section-folder-restore",
    "--disable-pm-warp-sampling",
    "--print-metric-attribution",
    "--print-rule-details",
    "--lockstep-kernel-launch",
];

/// The options with a value that are read here, or whose names start the name of another.
const WITH_VALUE: &[&str] = &[
    "--import",
    "--import-source",
    "--export",
    "--config-file",
    "--config-file-path",
    "--set",
    "--section",
    "--section-folder",
    "--metrics",
];

/// ncu takes any beginning that only one of its long options has.
fn full_name(name: &str) -> &str {
    let known = || SWITCHES.iter().chain(WITH_VALUE).copied();
    if !name.starts_with("--") || known().any(|known| known == name) {
        return name;
    }
    known()
        .find(|known| known.starts_with(name))
        .unwrap_or(name)
}

/// ncu reads this file in its current folder, unless it is told otherwise.
const CONFIGURATION: &str = "config.ncu-cfg";

fn is_off(value: &str) -> bool {
    matches!(
        value.to_ascii_lowercase().as_str(),
        "no" | "off" | "false" | "0"
    )
}

#[derive(Debug, Clone)]
pub(crate) struct Ncu {
    /// The option that writes a report.
    pub export: Option<Argument>,
    pub source_import: SourceImport,
    pub collection: Collection,
}

/// What a command measures.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Collection {
    Default,
    Other,
    /// It may measure single instructions.
    ForLines,
}

impl Collection {
    /// `value` is that of `--set`, `--section` or `--metrics`. An unknown name may be the user's own section.
    fn of(option: &str, value: &str) -> Self {
        let is_for_kernels = match option {
            "--set" => {
                regex::regex!("^(basic|default|roofline|nvlink|pmsampling)$").is_match(value)
            }
            "--section" => regex::regex!(
                r"^(SpeedOfLight\w*|LaunchStats|Occupancy|\w*Workload\w*|SchedulerStats|Nvlink\w*)$"
            )
            .is_match(value),
            _ => !regex::regex!(
                r"(^|,)(thread_)?inst_executed|pcsamp|memory_|regex:|group:|[^[:ascii:]]"
            )
            .is_match(value),
        };
        if is_for_kernels {
            Self::Other
        } else {
            Self::ForLines
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) enum SourceImport {
    NotAsked,
    Off(Argument),
    On,
    /// The setting may come from an options file or from an unknown value.
    Unknown,
}

impl Ncu {
    /// The name given to `-o`. It can have macros such as `%p`, and may lack the extension.
    pub(crate) fn report_name(&self) -> Option<&str> {
        let export = self.export.as_ref()?;
        let name = export.name.as_str();
        let attached = || name.strip_prefix("-o").or(name.strip_prefix("-fo"));
        export.value.as_deref().or_else(attached)
    }

    /// Returns `None` unless the command profiles a program.
    pub(crate) fn read(words: &[Word], read: &dyn Fn(&str) -> Option<Word>) -> Option<Self> {
        let mut ncu = Self {
            export: None,
            source_import: SourceImport::NotAsked,
            collection: Collection::Default,
        };
        let mut at = 1;
        let mut is_open = false;
        let mut configuration = Some(CONFIGURATION.to_owned());
        while let Some(word) = words.get(at).filter(|word| word.starts_with(['-', '@'])) {
            if word.as_str() == "--" {
                at += 1;
                break;
            }
            // A later version may have more switches, and no value starts with two dashes.
            let is_switch = words.get(at + 1).is_some_and(|next| next.starts_with("--"));
            let option =
                Argument::read(words, at, |name| takes_value(full_name(name)) && !is_switch);
            at = option.extent.end;
            let name = option.name.clone();
            match full_name(&name) {
                name @ ("--set" | "--section" | "--metrics") => {
                    ncu.collection = ncu
                        .collection
                        .max(Collection::of(name, option.value.as_deref()?))
                }
                "-i" | "--import" => return None,
                "--config-file-path" => configuration = option.value.as_deref().map(str::to_owned),
                "--config-file" if option.value.as_deref().is_some_and(is_off) => {
                    configuration = None
                }
                "--import-source" => {
                    ncu.source_import = match option.value.as_deref()? {
                        value if is_off(value) => SourceImport::Off(option),
                        value if value.contains(UNKNOWN) => SourceImport::Unknown,
                        _ => SourceImport::On,
                    }
                }
                name if name.starts_with('@') => is_open = true,
                name if name == "--export" || name.starts_with("-o") || name.starts_with("-fo") => {
                    ncu.export = Some(option)
                }
                _ => {}
            }
        }
        let program = words.get(at)?;
        is_open |= program.starts_with(UNKNOWN) && !program.contains('/') && at + 1 < words.len();
        let text = configuration.as_deref().and_then(read);
        is_open |= text.is_none() && configuration.is_some_and(|name| name != CONFIGURATION);
        if is_open
            || text
                .as_ref()
                .is_some_and(|text| regex::regex!("--(set|section|metrics)").is_match(text))
        {
            ncu.collection = Collection::ForLines;
        }
        if matches!(ncu.source_import, SourceImport::NotAsked) {
            let setting = regex::regex!(r"(?m)^\s*--import-source\s*=\s*(\w+)");
            if text.is_some_and(|text| {
                setting
                    .captures(&text)
                    .is_some_and(|found| !is_off(&found[1]))
            }) {
                ncu.source_import = SourceImport::On;
            } else if is_open {
                ncu.source_import = SourceImport::Unknown;
            }
        }
        if !(at > 1 || program.contains('/')) {
            return None;
        }
        Some(ncu)
    }
}

/// A short option may have its value attached, as in `-c1`. `-fo` means `-f -o`.
fn takes_value(name: &str) -> bool {
    !SWITCHES.contains(&name) && (name.starts_with("--") || name.len() == 2 || name == "-fo")
}
