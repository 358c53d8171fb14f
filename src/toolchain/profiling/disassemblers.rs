//! Parses nvdisasm and cuobjdump commands. Both take one file, and options in any order.

use super::{Argument, DisassemblerInput};
use crate::base::{UNKNOWN, Word};

const OPTIONS_FILE: &[&str] = &["-optf", "--options-file"];
const RAW: &[&str] = &["-b", "--binary"];
const FUNCTION: &[&str] = &[
    "-fun",
    "--cuda-function-index",
    "--function",
    "-findex",
    "--function-index",
];
const ARCHITECTURE: &[&str] = &["-arch", "--gpu-architecture"];
const EXTRACT: &[&str] = &["-xelf", "--extract-elf"];
const OTHERS_WITH_VALUE: &[&str] = &[
    "-base",
    "--base-address",
    "-lrm",
    "--life-range-mode",
    "-xptx",
    "--extract-ptx",
    "-xtext",
    "--extract-text",
];
const WITH_VALUE: [&[&str]; 6] = [
    OPTIONS_FILE,
    RAW,
    FUNCTION,
    ARCHITECTURE,
    EXTRACT,
    OTHERS_WITH_VALUE,
];
const LINES: &[&str] = &[
    "-g",
    "--print-line-info",
    "-gi",
    "--print-line-info-inline",
    "-gp",
    "--print-line-info-ptx",
];
/// With these options, nvdisasm prints no line information, even with `-g`.
#[rustfmt::skip]
const WITHOUT_LINES: &[&str] = &[
    "-plr", "--print-life-ranges", "-lrm", "--life-range-mode", "-raw", "--print-raw", "-json", "--emit-json",
    "-cfg", "--output-control-flow-graph", "-bbcfg", "--output-control-flow-graph-with-basic-blocks",
];

#[derive(Debug, Clone)]
pub(crate) struct Nvdisasm {
    pub file: Word,
    pub image: DisassemblerInput,
    /// The `-b` option, which means that the file contains raw instructions.
    pub raw: Option<Argument>,
    pub functions: Option<Argument>,
    /// Whether `-g` is known to be missing, and adding it would print a cubin's line information.
    pub omits_lines: bool,
    /// An option that makes nvdisasm ignore the `-g` of this command.
    pub cancels_lines: Option<Argument>,
}

#[derive(Debug, Clone)]
pub(crate) struct Cuobjdump {
    pub file: Word,
    pub image: DisassemblerInput,
    pub sass: Option<Argument>,
    pub functions: Option<Argument>,
    /// The options that choose which cubins are read.
    pub selection: Vec<Argument>,
}

struct ParsedArguments {
    options: Vec<Argument>,
    file: Word,
    hides_options: bool,
}

impl ParsedArguments {
    fn read(words: &[Word]) -> Option<Self> {
        let takes_value = |name: &str| WITH_VALUE.iter().any(|names| names.contains(&name));
        let mut options = Vec::new();
        let mut operands = Vec::new();
        let mut at = 1;
        while let Some(word) = words.get(at) {
            if word.starts_with('-') {
                let option = Argument::read(words, at, takes_value);
                at = option.extent.end;
                options.push(option);
            } else {
                operands.push(word);
                at += 1;
            }
        }
        let (unknown, named): (Vec<&Word>, Vec<&Word>) = operands
            .iter()
            .partition(|word| word.chars().all(|c| c == UNKNOWN));
        let file = match named.as_slice() {
            [] => unknown.last()?,
            [file] => file,
            _ => return None,
        };
        let hides_options =
            operands.len() > 1 || options.iter().any(|option| option.is(OPTIONS_FILE));
        // A plain word and no options, as in "nvdisasm failed", is a message and not a command.
        let is_talk = options.is_empty()
            && file.is_known()
            && !file.trim_end_matches('.').contains(['.', '/']);
        if is_talk {
            return None;
        }
        Some(Self {
            options,
            file: (*file).clone(),
            hides_options,
        })
    }

    fn find(&self, names: &[&str]) -> Option<Argument> {
        let last = self.options.iter().rfind(|option| option.is(names));
        last.cloned()
    }
}

impl Nvdisasm {
    pub(super) fn read(
        words: &[Word],
        image: &mut dyn FnMut(&Word) -> DisassemblerInput,
    ) -> Option<Self> {
        let parsed = ParsedArguments::read(words)?;
        Some(Self {
            image: image(&parsed.file),
            raw: parsed.find(RAW),
            functions: parsed.find(FUNCTION),
            omits_lines: !parsed.hides_options
                && parsed.find(LINES).or(parsed.find(WITHOUT_LINES)).is_none(),
            cancels_lines: parsed.find(LINES).and(parsed.find(WITHOUT_LINES)),
            file: parsed.file,
        })
    }
}

impl Cuobjdump {
    /// Returns `None` unless the command disassembles or extracts cubins.
    pub(super) fn read(
        words: &[Word],
        image: &mut dyn FnMut(&Word) -> DisassemblerInput,
    ) -> Option<Self> {
        let parsed = ParsedArguments::read(words)?;
        let sass = parsed.find(&["-sass", "--dump-sass"]);
        if !(sass.is_some() || parsed.find(EXTRACT).is_some()) {
            return None;
        }
        Some(Self {
            image: image(&parsed.file),
            sass,
            functions: parsed.find(FUNCTION),
            selection: [ARCHITECTURE, &["-all", "--all-fatbin"]]
                .iter()
                .filter_map(|names| parsed.find(names))
                .collect(),
            file: parsed.file,
        })
    }
}

/// Whether `value` is valid for nvdisasm's `-fun`, which takes a decimal or hexadecimal number.
pub(crate) fn is_symbol_index(value: &str) -> bool {
    match value.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => u32::from_str_radix(digits, 16).is_ok(),
        _ => value.parse::<u32>().is_ok(),
    }
}
