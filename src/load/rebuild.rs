//! Finds the tool behind a build, and the commands that make it compile everything again.

use super::Loader;
use super::item::Item;
use crate::base::{decoded, quoted};
use crate::builds::collect::windows;
use crate::builds::systems::make::find_makefile;
use crate::builds::systems::notebook;
use crate::builds::{Build, BuildKind};
use crate::toolchain::{BuildSystem, Reader};
use std::io::Read;
use std::path::Path;

/// Quotes a word for the shell of this system.
pub(super) fn for_user(word: &str) -> String {
    if cfg!(windows) {
        windows::quoted(word)
    } else {
        quoted(word).into_owned()
    }
}

/// Fills in the fields of a text from the table of build tools.
pub(super) struct Fields<'a> {
    pub base: &'a Path,
    pub folder: &'a Path,
    pub build: &'a Path,
    pub file: &'a Path,
    pub settings: &'a str,
    pub goals: &'a str,
}

impl Fields<'_> {
    pub(super) fn fill(&self, text: &str) -> String {
        let shown = |path: &Path| {
            let relative = pathdiff::diff_paths(path, self.base).unwrap_or_else(|| path.to_owned());
            let name = path_clean::clean(relative).to_string_lossy().into_owned();
            // A command for cmd.exe is for that shell, wherever the linter runs.
            if text.starts_with("cmd /c") {
                return windows::quoted(&name);
            }
            for_user(&name)
        };
        let field = |found: &regex::Captures| match (&found[1], shown(self.folder)) {
            ("build", _) => shown(self.build),
            ("file", _) => shown(self.file),
            ("settings", _) => self.settings.to_owned(),
            ("goals", _) => self.goals.to_owned(),
            // pip takes a bare name for a package to download.
            (_, name) if text.contains("pip ") && name != "." && !name.contains(['/', '\\']) => {
                format!("./{name}")
            }
            (_, name) => name,
        };
        let filled = regex::regex!(r"\{(dir|build|file|settings|goals)\}").replace_all(text, field);
        let in_place = regex::regex!(r" -C \.( |$)|\(cd \. && ([^)]*)\)");
        in_place.replace_all(&filled, "$1$2").into_owned()
    }
}

/// Fills in a text for the project in `folder`.
pub(super) fn step_in(step: &str, folder: &Path, base: &Path) -> String {
    step_with(step, None, folder, base)
}

pub(super) fn step_with(step: &str, switch: Option<&String>, folder: &Path, base: &Path) -> String {
    Fields {
        base,
        folder,
        build: &folder.join("build"),
        file: folder,
        settings: &as_arguments(switch),
        goals: "",
    }
    .fill(step)
}

pub(super) fn as_arguments<'w>(words: impl IntoIterator<Item = &'w String>) -> String {
    words
        .into_iter()
        .map(|word| format!(" {}", for_user(word)))
        .collect()
}

/// The text that shows which tool wrote a build. Only builds with CUDA need it.
fn sample(build: &Build) -> String {
    const BYTES: u64 = 256 << 10;
    if let Some(project) = build.project() {
        // A Makefile can name other tools in its recipes, so only a generated one has a sample.
        let mut texts = project
            .trace
            .sources
            .values()
            .map(|source| source.text.as_str());
        let is_generated =
            |text: &&str| regex::regex!(r"\A(#.*\n){0,2}#.*(?i:generated)").is_match(text);
        return String::from_iter(
            texts
                .by_ref()
                .filter(is_generated)
                .take(8)
                .map(|text| &text[..text.floor_char_boundary(8192)]),
        );
    }
    let item = Item::found(&build.path);
    let mut bytes = Vec::new();
    if let Some(stream) = (!item.is_stream()).then(|| item.stream().ok()).flatten() {
        _ = stream.take(BYTES).read_to_end(&mut bytes);
    }
    decoded(&bytes).into_owned()
}

/// Sets the build's tools and its commands to compile again. Their paths start from the loader's base.
pub(super) fn describe(build: &mut Build, loader: &Loader) {
    let is_configured = matches!(&build.kind, BuildKind::CMake(_));
    if build.tools.is_empty() && !is_configured && build.device_compiles().next().is_some() {
        build.tools = BuildSystem::behind_text(&sample(build));
    }
    let tool = build
        .device_compiles()
        .next()
        .and_then(|command| build.tool_of(command));
    let base = loader.base;
    let path = build.path.clone();
    let folder = loader.folder_of(&path);
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let default_build = folder.join("build");
    let unknown = |name| base.join(name);
    let unknowns = [unknown("BUILD_FOLDER"), unknown("FILE")];
    let mut fields = Fields {
        base,
        folder,
        build: &default_build,
        file: &path,
        settings: "",
        goals: "",
    };
    let [mut settings, mut goals, mut variables] = <[String; 3]>::default();
    let mut needs_configure = false;
    let own = match &build.kind {
        BuildKind::CMake(tree) if tree.is_temporary => {
            (settings, needs_configure) = (as_arguments(&loader.settings.cmake_arguments), true);
            None
        }
        BuildKind::CMake(_) => {
            fields.build = folder;
            Some("cmake --build {build} --clean-first".to_owned())
        }
        BuildKind::Project(_) if notebook::is_notebook(&path) => {
            Some("jupyter execute {file}".into())
        }
        BuildKind::Project(project) if project.options.is_script => Some("bash {file}".into()),
        BuildKind::Project(project) => {
            goals = as_arguments(&project.options.make_arguments);
            let is_default = find_makefile(folder).as_ref() == Some(&path);
            let file = if is_default {
                String::new()
            } else {
                format!(" -f {}", for_user(&name))
            };
            if tool.is_none() {
                Some(format!("make -C {{dir}}{file} -B{{goals}}"))
            } else {
                None
            }
        }
        BuildKind::Declared(project) => {
            let all = project.request.settings.iter().chain(&project.cuda_switch);
            match project.request.reader {
                Reader::Python => variables = as_arguments(all),
                Reader::Msbuild => {
                    settings = for_user(project.request.build_type.as_deref().unwrap_or("Release"))
                }
                _ if tool.is_some_and(|tool| tool.wraps) => {
                    settings = as_arguments(
                        &all.map(|word| format!("-Ccmake.args={word}"))
                            .collect::<Vec<_>>(),
                    );
                }
                Reader::Cmake | Reader::Text => {
                    let build_type = project
                        .request
                        .build_type
                        .as_ref()
                        .map(|name| format!("-DCMAKE_BUILD_TYPE={name}"));
                    settings = as_arguments(
                        all.chain(
                            build_type
                                .iter()
                                .filter(|_| project.request.reader == Reader::Cmake),
                        ),
                    );
                }
            }
            needs_configure = true;
            None
        }
        BuildKind::Database
            if name.ends_with(".ninja") && tool.is_none_or(|tool| tool.name == "Meson") =>
        {
            let file = if name == "build.ninja" {
                ""
            } else {
                " -f {file}"
            };
            build.preparation = Some(fields.fill(&format!("ninja -C {{dir}}{file} -t clean")));
            Some(format!("ninja -C {{dir}}{file}"))
        }
        BuildKind::Database | BuildKind::Log | BuildKind::Run => {
            let is_of = |name| tool.is_some_and(|tool| tool.name == name);
            (fields.folder, fields.file) = (base, &unknowns[1]);
            fields.build = if is_of("setuptools") {
                Path::new("build")
            } else {
                &unknowns[0]
            };
            settings.push_str(if is_of("Visual Studio") {
                "Release"
            } else {
                ""
            });
            None
        }
    };
    (fields.settings, fields.goals) = (&settings, &goals);
    let advice = if own.is_none() {
        tool.and_then(|tool| tool.advice.as_ref())
    } else {
        None
    };
    let prefix = if variables.is_empty() {
        variables
    } else {
        format!("env{variables} ")
    };
    let command = own.as_ref().or(advice.map(|advice| &advice.rebuild));
    build.rebuild = command.map(|command| prefix + &fields.fill(command));
    if let Some(advice) = advice {
        let configure = if needs_configure {
            advice.configure.as_ref()
        } else {
            None
        };
        build.preparation = configure
            .or(advice.clean.as_ref())
            .map(|step| fields.fill(step));
        build.without_edit = advice.no_edit.as_ref().map(|command| fields.fill(command));
    }
}
