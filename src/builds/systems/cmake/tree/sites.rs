//! Finds where to add a flag for a target in the project's CMake files.

use super::flags::holds;
use super::{Owner, OwnerKind, Tree};
use crate::base::{Edit, Span};
use crate::builds::systems::cmake::insertion::{
    compiler_of, line_after, line_before, project_call, project_edit,
};
use crate::builds::systems::cmake::listfile::{Listfile, ListfileCall};
use rustc_hash::FxHashMap;
use std::path::Path;

/// The CMake call that defines a target, and the edits that add the flag to it.
pub(crate) struct TargetSite {
    pub span: Span,
    /// Empty if the location is uncertain or the flag is already present.
    pub edits: Vec<Edit>,
    pub has_flag: bool,
}

impl TargetSite {
    pub(crate) fn is_certain(&self) -> bool {
        self.has_flag || !self.edits.is_empty()
    }
}

const PROJECT_NAME: &str = "PROJECT_NAME";
const DEFINITIONS: [&str; 2] = ["add_library", "add_executable"];

type Written<'t> = (&'t Listfile, &'t ListfileCall);

/// An index of the calls in a tree's CMake files.
pub(crate) struct CallIndex<'t> {
    tree: &'t Tree,
    /// Calls by their first argument. A variable is resolved if its file sets it exactly once.
    naming: FxHashMap<&'t str, Vec<Written<'t>>>,
    files: FxHashMap<&'t Path, &'t Listfile>,
    /// The custom commands that run nvcc, each with the span of the compiler name.
    custom: Vec<(&'t Listfile, &'t ListfileCall, Span)>,
}

/// Each variable that a file sets, with its value if it is set only once.
fn settings(file: &Listfile) -> FxHashMap<&str, Option<&str>> {
    let mut values = FxHashMap::default();
    for call in &file.calls {
        let (name, value) = match (call.name.as_str(), call.arguments.as_slice()) {
            ("project", [name, ..]) => (PROJECT_NAME, name),
            ("set", [name, value, ..]) => (name.as_str(), value),
            _ => continue,
        };
        values
            .entry(name)
            .and_modify(|once| *once = None)
            .or_insert(Some(value.as_str()));
    }
    values
}

fn names_source(call: &ListfileCall, name: &str) -> bool {
    call.arguments
        .iter()
        .any(|argument| argument.ends_with(name))
}

impl<'t> CallIndex<'t> {
    fn top(&self) -> Option<&'t Listfile> {
        self.files
            .get(&*self.tree.source_directory.join("CMakeLists.txt"))
            .copied()
    }

    /// The one place for all targets of CMake's own languages.
    pub(crate) fn project_site(&self, owner: &Owner, flag: &str) -> Option<TargetSite> {
        let is_safe = owner.kind == OwnerKind::Language && owner.language.excludes_host_compilers();
        let top = self.top()?;
        if !is_safe {
            return None;
        }
        let edit = project_edit(top, &self.tree.guarded(flag, owner));
        let has_flag = top
            .calls
            .iter()
            .any(|call| call.span.text() == edit.text.trim());
        Some(TargetSite {
            span: edit.span.clone(),
            edits: if has_flag { Vec::new() } else { vec![edit] },
            has_flag,
        })
    }

    pub(crate) fn of(tree: &'t Tree) -> Self {
        let mut naming = FxHashMap::<_, Vec<_>>::default();
        for file in &tree.listfiles {
            let settings = settings(file);
            for call in file.calls.iter().filter(|call| call.name != "project") {
                let name = match call
                    .first()
                    .strip_prefix("${")
                    .and_then(|rest| rest.strip_suffix('}'))
                {
                    Some("CMAKE_PROJECT_NAME") => settings.get(PROJECT_NAME).copied().flatten(),
                    Some(variable) => settings.get(variable).copied().flatten(),
                    None => Some(call.first()),
                };
                name.into_iter()
                    .for_each(|name| naming.entry(name).or_default().push((file, call)));
            }
        }
        Self {
            tree,
            naming,
            files: tree
                .listfiles
                .iter()
                .map(|file| (file.source.path.as_path(), file))
                .collect(),
            custom: tree
                .calls()
                .filter_map(|(file, call)| Some((file, call, compiler_of(call)?)))
                .collect(),
        }
    }

    fn naming(&self, target: &str) -> impl Iterator<Item = Written<'t>> {
        self.naming.get(target).into_iter().flatten().copied()
    }

    pub(crate) fn site(&self, owner: &Owner, source_name: &str, flag: &str) -> Option<TargetSite> {
        let own_file = owner.source_folder.join("CMakeLists.txt");
        let in_own_file = || {
            self.files
                .get(&*own_file)
                .into_iter()
                .flat_map(|file| &file.calls)
        };
        let certain = match (owner.kind, &owner.target) {
            (OwnerKind::Language, Some(target)) => self.target_site(owner, target, flag),
            (OwnerKind::FindCuda, Some(target)) => self.find_cuda_site(owner, target, flag),
            _ => self.custom_site(&own_file, source_name, flag),
        };
        certain.or_else(|| {
            let named = owner
                .target
                .as_deref()
                .and_then(|target| self.naming(target).find(|(_, call)| call.first() == target));
            let call = named
                .map(|(_, call)| call)
                .or_else(|| in_own_file().find(|call| names_source(call, source_name)))
                .or_else(|| in_own_file().find(|call| may_define(call, owner)))
                .or_else(|| {
                    in_own_file()
                        .find(|call| call.arguments.iter().any(|word| word.contains(".cu")))
                })
                .or_else(|| project_call(self.top()?))?;
            Some(TargetSite {
                span: call.span.clone(),
                edits: Vec::new(),
                has_flag: false,
            })
        })
    }

    fn target_site(&self, owner: &Owner, target: &str, flag: &str) -> Option<TargetSite> {
        let naming: Vec<_> = self
            .naming(target)
            .filter(|(_, call)| !call.repeats)
            .collect();
        let mut anchors: Vec<_> = naming
            .iter()
            .filter(|(_, call)| DEFINITIONS.contains(&call.name.as_str()) && is_real_target(call))
            .collect();
        let first = anchors.first().copied().or(naming.first())?;
        if anchors.is_empty() {
            // A project-specific function defined the target. A `target_*` call in the same block
            // proves that the target exists at that point.
            let beside = |(file, call): &&(&Listfile, &ListfileCall)| {
                std::ptr::eq(*file, first.0)
                    && call.block == first.1.block
                    && call.name.starts_with("target_")
            };
            anchors.push(naming.iter().find(beside)?);
        }
        let addition = |call: &ListfileCall| {
            format!(
                "target_compile_options({} PRIVATE {})",
                call.first(),
                self.tree.guarded(flag, owner)
            )
        };
        let has_flag = anchors.iter().all(|(_, anchor)| {
            naming
                .iter()
                .any(|(_, call)| call.span.text() == addition(anchor))
        });
        let mut edits = Vec::new();
        if !has_flag && owner.language.excludes_host_compilers() {
            edits.extend(
                anchors
                    .iter()
                    .map(|(_, call)| line_after(&call.span, &addition(call))),
            );
        }
        Some(TargetSite {
            span: first.1.span.clone(),
            edits,
            has_flag,
        })
    }

    fn find_cuda_site(&self, owner: &Owner, target: &str, flag: &str) -> Option<TargetSite> {
        let definitions: Vec<_> = self
            .naming(target)
            .filter(|(_, call)| defines_find_cuda_target(call))
            .collect();
        let addition = format!(
            "list(APPEND {} {flag})",
            self.tree.flags_variable(flag, owner)
        );
        let has_flag = definitions.iter().all(|(file, call)| {
            file.source.text[..call.span.start]
                .trim_end()
                .ends_with(&addition)
        });
        let mut edits = Vec::new();
        if !has_flag {
            edits.extend(
                definitions
                    .iter()
                    .map(|(_, call)| line_before(&call.span, &addition)),
            );
        }
        Some(TargetSite {
            span: definitions.first()?.1.span.clone(),
            edits,
            has_flag,
        })
    }

    fn custom_site(&self, own_file: &Path, source_name: &str, flag: &str) -> Option<TargetSite> {
        let mut commands: Vec<_> = self.custom.iter().collect();
        let names_source = |call| names_source(call, source_name);
        if commands
            .iter()
            .any(|(file, ..)| file.source.path == own_file)
        {
            commands.retain(|(file, ..)| file.source.path == own_file);
        }
        if commands.iter().any(|(_, call, _)| names_source(call)) {
            commands.retain(|(_, call, _)| names_source(call));
        }
        let (file, call, compiler) = commands.first()?;
        let end = compiler.end + usize::from(file.source.text[compiler.end..].starts_with('"'));
        let has_flag = holds(call, flag);
        let edit = if commands.len() == 1 && !has_flag {
            Some(file.source.span(end..end).replaced_by(format!(" {flag}")))
        } else {
            None
        };
        Some(TargetSite {
            span: call.span.clone(),
            edits: edit.into_iter().collect(),
            has_flag,
        })
    }
}

fn may_define(call: &ListfileCall, owner: &Owner) -> bool {
    match owner.kind {
        OwnerKind::Language => {
            DEFINITIONS.contains(&call.name.as_str()) && call.first().contains("${")
        }
        OwnerKind::FindCuda => call.name.starts_with("cuda_"),
        OwnerKind::Custom => call.name.starts_with("add_custom_"),
    }
}

fn is_real_target(call: &ListfileCall) -> bool {
    !call
        .arguments
        .iter()
        .any(|word| matches!(word.as_str(), "IMPORTED" | "ALIAS" | "INTERFACE"))
}

fn defines_find_cuda_target(call: &ListfileCall) -> bool {
    matches!(
        call.name.as_str(),
        "cuda_add_library" | "cuda_add_executable"
    ) && !call.repeats
}
