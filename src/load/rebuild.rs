//! The command that makes a build compile everything again.

use crate::base::quoted;
use crate::builds::make::find_makefile;
use crate::builds::{Build, BuildKind};
use std::path::Path;

/// Its paths start from `base`.
pub(super) fn command(build: &Build, base: &Path) -> Option<String> {
    let shown = |path: &Path| {
        let path = path.strip_prefix(base).unwrap_or(path).to_string_lossy();
        quoted(if path.is_empty() { "." } else { &path }).into_owned()
    };
    let (folder, name) = (
        build.path.parent()?,
        build.path.file_name()?.to_string_lossy(),
    );
    let enter = if folder == base {
        String::new()
    } else {
        format!(" -C {}", shown(folder))
    };
    let file = |is_default: bool| {
        if is_default {
            String::new()
        } else {
            format!(" -f {}", quoted(&name))
        }
    };
    Some(match &build.kind {
        _ if !build.path.is_absolute() => return None,
        BuildKind::CMake(tree) => format!("cmake --build {} --clean-first", shown(&tree.directory)),
        BuildKind::Project(project) if project.options.is_script => {
            format!("bash {}", shown(&build.path))
        }
        BuildKind::Project(project) => {
            let arguments = project.options.make_arguments.iter();
            let arguments: String = arguments.map(|word| format!(" {}", quoted(word))).collect();
            let file = file(find_makefile(folder).as_ref() == Some(&build.path));
            format!("make{enter}{file} -B{arguments}")
        }
        BuildKind::Database if name.ends_with(".ninja") => {
            let ninja = format!("ninja{enter}{}", file(name == "build.ninja"));
            format!("sh -c {}", quoted(&format!("{ninja} -t clean && {ninja}")))
        }
        BuildKind::Database | BuildKind::Log | BuildKind::Run => return None,
    })
}
