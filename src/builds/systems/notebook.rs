//! Reads a Jupyter notebook as one shell script and one Python script. Their text keeps its place in
//! the notebook's file.

use super::compile_db::string;
use crate::base::{Error, Result, Source, Span, Traced, Word};
use regex::regex;
use serde::Deserialize;
use serde_json::value::RawValue;
use std::path::Path;
use std::sync::Arc;

#[derive(Deserialize)]
struct Notebook<'t> {
    #[serde(borrow)]
    cells: Vec<Cell<'t>>,
}

#[derive(Deserialize)]
struct Cell<'t> {
    cell_type: String,
    /// A string, or a list of lines.
    #[serde(borrow)]
    source: &'t RawValue,
}

pub(crate) fn is_notebook(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension == "ipynb")
}

fn cells(source: &Source) -> Result<Vec<Cell<'_>>> {
    let notebook: Notebook = serde_json::from_str(&source.text).map_err(|error| {
        Error::damaged(format!("this is not a valid notebook: {error}")).in_file(&source.path)
    })?;
    Ok(notebook.cells)
}

fn code_cells(source: &Arc<Source>) -> Result<Vec<Word>> {
    Ok(cells(source)?
        .iter()
        .filter(|cell| cell.cell_type == "code")
        .map(|cell| cell_text(cell, source))
        .collect())
}

fn cell_text(cell: &Cell, source: &Arc<Source>) -> Word {
    let lines = serde_json::from_str(cell.source.get()).unwrap_or(vec![cell.source]);
    let mut text = Traced::default();
    for line in lines.into_iter().filter_map(|line| string(source, line)) {
        line.append_to(&mut text);
    }
    Word::from(text)
}

/// The number of the cell that holds `span`. The first cell is 1, and text cells count.
fn cell_of(span: &Span) -> Option<usize> {
    let text = &span.source.text;
    let start = |cell: &Cell| cell.source.get().as_ptr() as usize - text.as_ptr() as usize;
    let cells = cells(Some(&*span.source).filter(|source| is_notebook(&source.path))?).ok()?;
    Some(cells.partition_point(|cell| start(cell) <= span.start))
}

pub(super) fn part_of_file(span: &Span) -> Option<String> {
    Some(format!("cell {} of the notebook", cell_of(span)?))
}

/// The name, the arguments and the body of the `%%` command that starts a cell.
fn cell_command(cell: &Word) -> Option<[Word; 3]> {
    let found = regex!(r"\A\s*%%(\w+)([^\n]*)\n?((?s).*)").captures(cell)?;
    Some(found.extract().1.map(|part| cell.part(part)))
}

/// The lines of a cell, each with the lines that continue it.
fn lines(cell: &Word) -> impl Iterator<Item = Word> {
    cell.continued(cell.split('\n'), b'\\')
}

/// The commands that the notebook gives to a shell.
pub(crate) fn shell_text(source: &Arc<Source>) -> Result<Word> {
    let mut script = Traced::default();
    let mut add = |parts: &[&Word]| {
        for part in parts {
            part.append_to(&mut script);
        }
    };
    let plain = |text: &str| Word::plain(text);
    for cell in code_cells(source)? {
        let command = cell_command(&cell);
        match command
            .as_ref()
            .map(|[name, arguments, body]| (name.as_str(), arguments, body))
        {
            Some(("bash" | "sh" | "shell" | "script", arguments, body))
                if !arguments.contains("python") =>
            {
                add(&[&plain("( :\n"), body, &plain("\n)\n")]);
            }
            Some(("writefile" | "file", arguments, body)) => {
                let name = arguments.trim().trim_start_matches("-a ");
                let start = if name.len() < arguments.trim().len() {
                    "cat >> "
                } else {
                    "cat > "
                };
                add(&[
                    &plain(start),
                    &arguments.part(name),
                    &plain(" <<'END OF CELL'\n"),
                    body,
                    &plain("\nEND OF CELL\n"),
                ]);
            }
            // nvcc4jupyter compiles the cell, with the options that follow `--compiler-args`.
            Some(("cuda" | "cu" | "cuda_group_run", arguments, _)) => {
                let options = regex!(r#"(?:--compiler-args|-c)[ =](?:"([^"]*)"|'([^']*)')"#)
                    .captures(arguments);
                let options = options.and_then(|found| found.get(1).or(found.get(2)));
                let options = options
                    .map(|found| arguments.part(found.as_str()))
                    .unwrap_or_default();
                let name = command
                    .as_ref()
                    .map(|[name, ..]| name.clone())
                    .unwrap_or_default();
                let mut compiler = Traced::default();
                compiler.push_derived(
                    "nvcc",
                    name.span()
                        .map(|span| span.source.span(span.start - 2..span.end)),
                );
                add(&[
                    &compiler.into(),
                    &plain(" "),
                    &options,
                    &plain(" cell.cu\n"),
                ]);
            }
            _ => {
                for line in lines(&cell) {
                    let Some(found) = regex!(
                        r"(?s)\A\s*(?:[\w, ]+=\s*)?(!!?|%s[xy]\w* |%cd |%(?:set_)?env +)(.*)"
                    )
                    .captures(&line) else {
                        continue;
                    };
                    let [mark, rest] = found.extract().1;
                    let rest = with_python_values(&line.part(rest));
                    match mark {
                        "%cd " => add(&[&plain("cd "), &rest, &plain("\n")]),
                        _ if mark.contains("env") => {
                            if let Some((name, value)) = rest.split_once(['=', ' ']) {
                                add(&[
                                    &plain("export "),
                                    &rest.part(name),
                                    &plain("='"),
                                    &rest.part(value.trim()),
                                    &plain("'\n"),
                                ]);
                            }
                        }
                        _ => add(&[&plain("( :\n"), &rest, &plain("\n)\n")]),
                    }
                }
            }
        }
    }
    Ok(script.into())
}

/// IPython replaces `{expression}` with a value from the notebook's Python code, which is unknown.
fn with_python_values(command: &Word) -> Word {
    let mut text = Traced::default();
    let mut from = 0;
    for field in regex!(r"\$?\{[A-Za-z_][^{}\s,]*\}")
        .find_iter(command)
        .filter(|field| !field.as_str().starts_with('$'))
    {
        command.slice(from..field.start()).append_to(&mut text);
        text.push(&Traced::unknown(command.part(field.as_str()).span()));
        from = field.end();
    }
    command.slice(from..command.len()).append_to(&mut text);
    text.into()
}

/// The Python cells, with IPython's own lines replaced by `pass`.
pub(crate) fn python_text(source: &Arc<Source>, is_valid: fn(&str) -> bool) -> Result<Word> {
    let mut all = Traced::default();
    for cell in code_cells(source)? {
        let mut script = Traced::default();
        let is_python =
            |[name, ..]: [Word; 3]| matches!(name.as_str(), "time" | "timeit" | "capture");
        for line in lines(&cell).take(if cell_command(&cell).is_none_or(is_python) {
            usize::MAX
        } else {
            0
        }) {
            match regex!(r"\A(\s*)(?:[\w, ]+=\s*)?(?:![^=]|%%?\w|\?|pip install)").captures(&line) {
                Some(found) => script.push_plain(&format!("{}pass", &found[1])),
                None => line.append_to(&mut script),
            }
            script.push_plain("\n");
        }
        // IPython parses each cell alone, and takes one such as `cd data` for a command.
        let script = Word::from(script);
        if regex!(r"cpp_extension|load_inline|extra_cuda_cflags").is_match(&script)
            || is_valid(&script)
        {
            script.append_to(&mut all);
        }
    }
    Ok(all.into())
}
