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
    let values = |name: &str| -> Vec<Word> {
        let setting = listfile
            .calls
            .iter()
            .find(|call| call.name == "set" && call.block.is_none() && call.first() == name);
        setting
            .into_iter()
            .flat_map(|call| &call.arguments[1..])
            .flat_map(|argument| argument.pieces(|c| c == ';'))
            .collect()
    };
    let flags = |name: &str| {
        values(name)
            .iter()
            .flat_map(double_quoted_words)
            .collect::<Vec<_>>()
    };
    let defined = |name: &str| {
        arguments
            .iter()
            .find_map(|argument| argument.strip_prefix(name)?.strip_prefix(":STRING="))
    };
    let configuration = defined("build_configuration")
        .filter(|name| !name.is_empty())
        .unwrap_or("Debug")
        .to_ascii_uppercase();

    let mut words = vec![
        values("CUDA_NVCC_EXECUTABLE").pop()?,
        values("source_file").pop()?,
    ];
    words.extend([flags("cuda_language_flag"), flags("format_flag")].concat());
    words.extend(["-o", defined("generated_file")?].map(Word::plain));
    words.extend(flags("nvcc_flags"));
    let host_flags = [
        flags("CMAKE_HOST_FLAGS"),
        flags(&format!("CMAKE_HOST_FLAGS_{configuration}")),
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
            flags("CUDA_NVCC_FLAGS"),
            flags(&format!("CUDA_NVCC_FLAGS_{configuration}")),
        ]
        .concat(),
    );
    Some(words)
}
