//! Finds the calls that can bring a flag to a compile, whether they run or not. The options that
//! their conditions test are the ones worth trying.

use crate::base::{DECLARED_DEPTH, Word};
use crate::builds::eval::flags::mentions;
use crate::builds::systems::cmake::listfile::{Listfile, ListfileCall};
use regex::regex;
use rustc_hash::FxHashSet;

/// How often a flag may be handed on, as from a variable to a function and then to its caller.
const MOST_ROUNDS: usize = 4;
const MOST_CALLS: usize = 128;

/// The flags that a call may pass on to a compile.
pub(super) fn flags_in(call: &ListfileCall) -> impl Iterator<Item = Word> {
    let text = call.span.text();
    let may_have_one = (text.contains("-G")
        || text.contains("-line")
        || text.contains("-dev")
        || text.contains("-opt"))
        && !regex!("^(message|option|if|elseif|execute_process|add_test|cmake_dependent_option)$")
            .is_match(&call.name);
    // The last argument of a cached variable is its description.
    let is_description = |at: usize| at >= 2 && call.arguments[at - 2] == *"CACHE";
    let arguments = call.arguments.iter().enumerate();
    let arguments = arguments.filter(move |(at, _)| may_have_one && !is_description(*at));
    let flags = arguments.flat_map(|(_, argument)| mentions(argument));
    flags.filter(move |flag| flag != "-G" || !names_generator(text))
}

/// In such a text, `-G` is the option of CMake itself.
pub(super) fn names_generator(text: &str) -> bool {
    regex!("GENERATOR|Ninja|Makefiles|Visual Studio").is_match(text)
}

/// A call, and the calls that open the blocks around it.
pub(super) fn blocks_around<'f>(
    file: &'f Listfile,
    call: &'f ListfileCall,
) -> impl Iterator<Item = &'f ListfileCall> {
    std::iter::successors(Some(call), |call| file.calls.get(call.block?)).take(DECLARED_DEPTH)
}

/// The words in and around each call that has such a flag, or that uses what holds one. `carriers`
/// are the names that are known to hold one. Empty if there is no such call.
pub(super) fn words_near<'f>(
    files: &[&'f Listfile],
    is_flag: fn(&str) -> bool,
    mut carriers: FxHashSet<&'f str>,
) -> FxHashSet<&'f str> {
    let mut words = FxHashSet::default();
    let mut found = FxHashSet::default();
    for _ in 0..MOST_ROUNDS {
        let known = carriers.len();
        for &file in files {
            for call in &file.calls {
                let is_involved =
                    flags_in(call).any(|flag| is_flag(&flag)) || uses_any(call, &carriers);
                if !is_involved || found.len() == MOST_CALLS || !found.insert(&call.span) {
                    continue;
                }
                for block in blocks_around(file, call) {
                    words.extend(words_of(block));
                    carriers.extend(carrier_of(block));
                }
            }
        }
        if carriers.len() == known {
            break;
        }
    }
    words
}

fn words_of(call: &ListfileCall) -> impl Iterator<Item = &str> {
    let words = call
        .span
        .text()
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    words.filter(|word| !word.is_empty())
}

fn uses_any(call: &ListfileCall, carriers: &FxHashSet<&str>) -> bool {
    !carriers.is_empty() && words_of(call).any(|word| carriers.contains(word))
}

/// The function, variable or target through which a flag in `call` can travel further.
fn carrier_of(call: &ListfileCall) -> Option<&str> {
    let is_shared = call
        .arguments
        .iter()
        .any(|word| word == "INTERFACE" || word == "PUBLIC");
    let name = match call.name.as_str() {
        "function" | "macro" | "set" => call.first(),
        "list" | "string" => call.arguments.get(1)?,
        "target_compile_options" | "target_link_libraries" if is_shared => call.first(),
        _ => return None,
    };
    // These reach the compiles by themselves, and many unrelated calls use them.
    if name.starts_with("CMAKE_") || name == "CUDA_NVCC_FLAGS" {
        return None;
    }
    Some(name)
}
