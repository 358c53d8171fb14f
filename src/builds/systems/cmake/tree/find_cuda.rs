//! Reads the script that CMake's FindCUDA module generates for each object file. The script stores
//! the nvcc flags in variables, so they do not appear in the build rule.

use crate::base::Word;
use crate::builds::systems::cmake::listfile::Listfile;
use crate::shell::double_quoted_words;

/// Returns the nvcc command that the script runs with the given `cmake -D` arguments. Returns
/// `None` if this is not a FindCUDA script.
pub(crate) fn command(script: &Word, arguments: &[&str]) -> Option<Vec<Word>> {
    if !script.contains("CUDA_NVCC_EXECUTABLE") {
        return None;
    }
    let listfile = Listfile::parse(&script.span()?.source);
    let configuration = string_definition(arguments, "build_configuration")
        .filter(|name| !name.is_empty())
        .unwrap_or("Debug")
        .to_ascii_uppercase();

    let mut words = vec![
        values_of(&listfile, "CUDA_NVCC_EXECUTABLE").pop()?,
        values_of(&listfile, "source_file").pop()?,
    ];
    words.extend(
        [
            flags_of(&listfile, "cuda_language_flag"),
            flags_of(&listfile, "format_flag"),
        ]
        .concat(),
    );
    words.extend(["-o", string_definition(arguments, "generated_file")?].map(Word::plain));
    words.extend(flags_of(&listfile, "nvcc_flags"));
    let host_flags = [
        flags_of(&listfile, "CMAKE_HOST_FLAGS"),
        flags_of(&listfile, &format!("CMAKE_HOST_FLAGS_{configuration}")),
    ]
    .concat();
    if let Some(first) = host_flags.first() {
        let mut list = first.clone();
        host_flags[1..]
            .iter()
            .for_each(|flag| list.append(",", flag));
        words.extend([Word::plain("-Xcompiler"), list]);
    }
    words.extend(
        [
            flags_of(&listfile, "CUDA_NVCC_FLAGS"),
            flags_of(&listfile, &format!("CUDA_NVCC_FLAGS_{configuration}")),
        ]
        .concat(),
    );
    Some(words)
}

fn values_of(listfile: &Listfile, name: &str) -> Vec<Word> {
    let setting = listfile
        .calls
        .iter()
        .find(|call| call.name == "set" && call.block.is_none() && call.first() == name);
    setting
        .into_iter()
        .flat_map(|call| &call.arguments[1..])
        .flat_map(|argument| argument.pieces(|c| c == ';'))
        .collect()
}

fn flags_of(listfile: &Listfile, name: &str) -> Vec<Word> {
    values_of(listfile, name)
        .iter()
        .flat_map(double_quoted_words)
        .collect()
}

fn string_definition<'a>(arguments: &[&'a str], name: &str) -> Option<&'a str> {
    arguments
        .iter()
        .find_map(|argument| argument.strip_prefix(name)?.strip_prefix(":STRING="))
}
