//! Commands of profilers and disassemblers that will not show the source, each with the one that will.

use super::{Finding, Rewrite};
use crate::base::text::{Word, extension, listed, quoted};
use crate::binaries::{demangle, plain_name};
use crate::toolchain::profiling::{
    Argument, DisassemblerInput, Nvdisasm, ProfilingCommand, SourceImport, Symbol, ToolCall,
    is_symbol_index,
};
use crate::toolchain::programs::program_name;

pub type Correction = (Finding, Rewrite);

/// `command` with `added` after the tool's name, and without the options `removed`.
fn edited(command: &ProfilingCommand, added: Vec<String>, removed: &[&Argument]) -> Rewrite {
    let before: Vec<String> = command.words.iter().map(Word::to_string).collect();
    let is_kept =
        |(at, _): &(usize, &String)| !removed.iter().any(|option| option.extent.contains(at));
    let mut after: Vec<String> = before
        .iter()
        .enumerate()
        .filter(is_kept)
        .map(|(_, word)| word.clone())
        .collect();
    after.splice(1..1, added);
    Rewrite {
        before,
        after,
        then: None,
    }
}

pub fn report_without_source(command: &ProfilingCommand) -> Option<Correction> {
    let ToolCall::Ncu(ncu) = &command.tool else {
        return None;
    };
    let export = ncu.export.as_ref()?;
    let (culprit, label, removed) = match &ncu.source_import {
        SourceImport::NotAsked => (export, "this report will only name the source files", None),
        SourceImport::Off(option) => (option, "this leaves the source out", Some(option)),
        SourceImport::On | SourceImport::Unknown => return None,
    };
    let finding = Finding::new("the report is exported without its source")
        .at(&culprit.name, label)
        .note("the source view will be empty on another machine, and wrong after an edit")
        .help("use `--import-source yes`, unless the report's readers must not see the source");
    Some((
        finding,
        edited(
            command,
            vec!["--import-source".into(), "yes".into()],
            removed.as_slice(),
        ),
    ))
}

fn is_cubin(file: &Word, image: &DisassemblerInput) -> bool {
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
    let symbols = if let DisassemblerInput::Cubin(symbols) = image {
        &**symbols
    } else {
        &[]
    };
    let indices = |name: &str| -> Option<String> {
        if is_symbol_index(name) {
            return Some(name.to_owned());
        }
        let found = symbols.iter().filter(|symbol| is_named(symbol, name));
        let found: Vec<_> = found.map(|symbol| symbol.index.to_string()).collect();
        (!found.is_empty()).then(|| found.join(","))
    };
    // A demangled name has commas of its own.
    indices(list).or_else(|| {
        Some(
            list.split(',')
                .map(indices)
                .collect::<Option<Vec<_>>>()?
                .join(","),
        )
    })
}

/// nvdisasm's option for the functions in `list`. Where there is none, `finding` says why.
fn selecting(list: &Word, image: &DisassemblerInput, finding: Finding) -> (Finding, Vec<String>) {
    match (symbol_indices(list, image), image) {
        (Some(indices), _) => (finding, vec!["-fun".into(), indices]),
        (None, DisassemblerInput::Cubin(symbols)) => {
            let known = symbols
                .iter()
                .map(|symbol| format!("{} ({})", plain_name(&symbol.mangled), symbol.index));
            (
                finding.note(format!(
                    "`{list}` is not among the cubin's functions: {}",
                    listed(known, 8)
                )),
                Vec::new(),
            )
        }
        (None, _) => {
            let help = format!(
                "to see only `{list}`, give nvdisasm's `-fun` its number in `readelf -sW` of the cubin"
            );
            (finding.help(help), Vec::new())
        }
    }
}

fn noting_absent_lines(finding: Finding, image: &DisassemblerInput) -> Finding {
    match image {
        DisassemblerInput::Cubin(symbols) if !symbols.iter().any(|symbol| symbol.has_lines) => {
            finding.note(
                "this cubin has no line table for `-g` to show: compile it with `-lineinfo` too",
            )
        }
        _ => finding,
    }
}

/// The `-b` and the `-fun` that nvdisasm will fail on.
fn misused(run: &Nvdisasm) -> [Option<&Argument>; 2] {
    let holds_name = |list: &Word| list.is_known() && !list.split(',').all(is_symbol_index);
    [
        run.raw.as_ref().filter(|_| is_cubin(&run.file, &run.image)),
        run.functions
            .as_ref()
            .filter(|option| option.value.as_ref().is_some_and(holds_name)),
    ]
}

pub fn raw_on_cubin(command: &ProfilingCommand) -> Option<Correction> {
    let ToolCall::Nvdisasm(run) = &command.tool else {
        return None;
    };
    let [raw, functions] = misused(run);
    let names = functions.and_then(|option| option.value.as_ref());
    let mut finding = match (raw, names) {
        (Some(raw), _) => Finding::new(format!("`nvdisasm {}` is given a cubin", raw.name))
            .at(&raw.name, "this reads the ELF header as instructions")
            .help(format!(
                "drop `{}`: a cubin names its own architecture",
                raw.name
            )),
        (None, Some(names)) => Finding::new("`nvdisasm -fun` is given a name")
            .at(names, "nvdisasm wants a symbol index here"),
        (None, None) => return None,
    };
    let stays_raw = run.raw.is_some() && raw.is_none();
    let mut added = Vec::from_iter((run.omits_lines && !stays_raw).then(|| "-g".to_owned()));
    if let Some(names) = names {
        let selection;
        (finding, selection) = selecting(
            names,
            &run.image,
            finding.note("`-fun` takes symbol indices, not names"),
        );
        added.extend(selection);
    }
    let removed: Vec<_> = raw.into_iter().chain(functions).collect();
    Some((
        noting_absent_lines(finding, &run.image),
        edited(command, added, &removed),
    ))
}

/// The toolkit's tool `name`, in the folder of the one that `command` runs.
fn sibling(command: &ProfilingCommand, name: &str) -> String {
    let program = command.words[0].to_string();
    let file = crate::base::text::file_name(&program);
    let suffix = &file[program_name(file).len()..];
    format!("{}{name}{suffix}", &program[..program.len() - file.len()])
}

/// nvdisasm reads one cubin at a time, and the names that cuobjdump gives them vary with its version.
fn extracting(command: &ProfilingCommand, file: &Word, selection: &[Argument]) -> Rewrite {
    let mut after = vec![sibling(command, "cuobjdump"), "-xelf".into(), "all".into()];
    let selection = selection
        .iter()
        .flat_map(|option| &command.words[option.extent.clone()]);
    after.extend(selection.chain([file]).map(Word::to_string));
    let nvdisasm = sibling(command, "nvdisasm");
    let then = format!(
        "for cubin in *.sm_*.cubin; do {} -g \"$cubin\"; done",
        quoted(&nvdisasm)
    );
    Rewrite {
        after,
        then: Some(then),
        ..edited(command, Vec::new(), &[])
    }
}

pub fn disassembly_without_lines(command: &ProfilingCommand) -> Option<Correction> {
    match &command.tool {
        ToolCall::Nvdisasm(run)
            if run.omits_lines && run.raw.is_none() && misused(run)[1].is_none() =>
        {
            let finding = Finding::new("nvdisasm shows no source lines without `-g`")
                .at(&command.words[0], "no `-g` here")
                .help("add `-g`, or `-gi` to see inlining too");
            Some(match run.image {
                DisassemblerInput::Container => (
                    finding.note("nvdisasm reads only cubins, so they must be extracted first"),
                    extracting(command, &run.file, &[]),
                ),
                _ => (
                    noting_absent_lines(finding, &run.image),
                    edited(command, vec!["-g".into()], &[]),
                ),
            })
        }
        ToolCall::Cuobjdump(run) => {
            let finding = Finding::new("`cuobjdump -sass` never shows source lines").at(
                &run.sass.as_ref()?.name,
                "only instructions, however the code was built",
            );
            let has_cubin = is_cubin(&run.file, &run.image);
            let finding = finding.help(match has_cubin {
                true => "use `nvdisasm -g`",
                false => "extract the cubins and give each to `nvdisasm -g`",
            });
            let (finding, selection) = match run
                .functions
                .as_ref()
                .and_then(|option| option.value.as_ref())
            {
                Some(list) => selecting(list, &run.image, finding),
                None => (finding, Vec::new()),
            };
            if !has_cubin {
                return Some((finding, extracting(command, &run.file, &run.selection)));
            }
            let after = [
                vec![sibling(command, "nvdisasm"), "-g".into()],
                selection,
                vec![run.file.to_string()],
            ]
            .concat();
            Some((
                noting_absent_lines(finding, &run.image),
                Rewrite {
                    after,
                    ..edited(command, Vec::new(), &[])
                },
            ))
        }
        ToolCall::Nvdisasm(_) | ToolCall::Ncu(_) => None,
    }
}
