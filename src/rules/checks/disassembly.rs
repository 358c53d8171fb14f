//! Helpers for the rules about profiling commands, which build their own corrected command.

use super::*;
use crate::base::extension;
use crate::binaries::{demangle, plain_name};
use crate::toolchain::{Argument, Nvdisasm, Symbol, is_symbol_index};

/// `command` with `added` after the tool's name, and without the options `removed`.
pub(crate) fn edited(
    command: &ProfilingCommand,
    added: Vec<String>,
    removed: &[&Argument],
) -> Rewrite {
    let before: Vec<String> = command.words.iter().map(Word::for_shell).collect();
    let is_kept = |at: &usize| !removed.iter().any(|option| option.extent.contains(at));
    let kept = (0..before.len()).filter(is_kept);
    let mut after: Vec<String> = kept.map(|at| before[at].clone()).collect();
    after.splice(1..1, added);
    Rewrite {
        before,
        after,
        then: None,
    }
}

pub(crate) fn is_cubin(file: &Word, image: &DisassemblerInput) -> bool {
    match image {
        DisassemblerInput::Cubin(_) => true,
        DisassemblerInput::Absent => extension(file) == "cubin",
        DisassemblerInput::Container | DisassemblerInput::Other => false,
    }
}

fn is_named(symbol: &Symbol, name: &str) -> bool {
    *symbol.mangled == *name
        || plain_name(&symbol.mangled) == name
        || demangle(&symbol.mangled) == name
}

/// The symbol indices for a list of names and indices. `None` unless each is found.
fn symbol_indices(list: &str, image: &DisassemblerInput) -> Option<String> {
    let symbols = match image {
        DisassemblerInput::Cubin(symbols) => &**symbols,
        _ => &[],
    };
    let indices = |name: &str| -> Option<String> {
        if is_symbol_index(name) {
            return Some(name.to_owned());
        }
        let found = symbols.iter().filter(|symbol| is_named(symbol, name));
        let found: Vec<_> = found.map(|symbol| symbol.index.to_string()).collect();
        if !found.is_empty() {
            Some(found.join(","))
        } else {
            None
        }
    };
    // A demangled name can contain commas.
    indices(list).or_else(|| {
        let each: Option<Vec<_>> = list.split(',').map(indices).collect();
        Some(each?.join(","))
    })
}

/// nvdisasm's option for the functions in `list`. If they are not found, the finding explains why.
pub(crate) fn selecting(
    list: &Word,
    image: &DisassemblerInput,
    finding: Finding,
) -> (Finding, Vec<String>) {
    match (symbol_indices(list, image), image) {
        (Some(indices), _) => (finding, vec!["-fun".into(), indices]),
        (None, DisassemblerInput::Cubin(symbols)) => {
            let known = symbols
                .iter()
                .map(|symbol| format!("{} ({})", plain_name(&symbol.mangled), symbol.index));
            let known = listed(known, 8);
            let note = format!("`{list}` is not among the cubin's functions: {known}");
            (finding.note(note), Vec::new())
        }
        (None, _) => {
            let help = format!(
                "to see only `{list}`, pass its symbol index to `nvdisasm -fun`; `readelf -sW` on the cubin lists the indices"
            );
            (finding.help(help), Vec::new())
        }
    }
}

pub(crate) fn noting_absent_lines(finding: Finding, image: &DisassemblerInput) -> Finding {
    match image {
        DisassemblerInput::Cubin(symbols) if !symbols.iter().any(|symbol| symbol.has_lines) => {
            finding.note(
                "this cubin has no line information for `-g` to show; also compile it with `-lineinfo`",
            )
        }
        _ => finding,
    }
}

/// The `-b` and the `-fun` that nvdisasm will fail on.
pub(crate) fn misused(run: &Nvdisasm) -> [Option<&Argument>; 2] {
    let holds_name = |list: &Word| list.is_known() && !list.split(',').all(is_symbol_index);
    let raw = match &run.raw {
        Some(raw) if is_cubin(&run.file, &run.image) => Some(raw),
        _ => None,
    };
    [
        raw,
        run.functions
            .as_ref()
            .filter(|option| option.value.as_ref().is_some_and(holds_name)),
    ]
}
