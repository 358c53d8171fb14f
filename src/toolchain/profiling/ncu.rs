//! Parses an `ncu` command. The options of `ncu` end at the name of the profiled program.

use super::Argument;
use crate::base::{UNKNOWN, Word};

/// The options that take no value. All other options take one.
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
];

#[derive(Debug, Clone)]
pub(crate) struct Ncu {
    /// The option that writes a report.
    pub export: Option<Argument>,
    pub source_import: SourceImport,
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
    /// Returns `None` unless the command profiles a program.
    pub(super) fn read(words: &[Word]) -> Option<Self> {
        let mut ncu = Self {
            export: None,
            source_import: SourceImport::NotAsked,
        };
        let mut at = 1;
        // A short option may have its value attached, as in `-c1`. `-fo` means `-f -o`.
        let takes_value = |name: &str| {
            !SWITCHES.contains(&name)
                && (name.starts_with("--") || name.len() == 2 || name == "-fo")
        };
        let mut is_open = false;
        while let Some(word) = words.get(at).filter(|word| word.starts_with(['-', '@'])) {
            if word.as_str() == "--" {
                at += 1;
                break;
            }
            let option = Argument::read(words, at, takes_value);
            at = option.extent.end;
            match option.name.as_str() {
                "-i" | "--import" => return None,
                "--config-file-path" => is_open = true,
                "--import-source" => {
                    ncu.source_import = match option.value.as_deref()?.to_ascii_lowercase().as_str()
                    {
                        "no" | "off" | "false" | "0" => SourceImport::Off(option),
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
        if is_open && matches!(ncu.source_import, SourceImport::NotAsked) {
            ncu.source_import = SourceImport::Unknown;
        }
        (at > 1 || program.contains('/')).then_some(ncu)
    }
}
