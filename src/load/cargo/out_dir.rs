//! Finds the `OUT_DIR` folders of a build script, and reads the device code in them.

use crate::base::disk::{self, modified};
use crate::base::{Coverage, Error, Skip, file_name};
use crate::binaries::{Binary, Dependency, Producer, ScriptRun, may_hold_device_code};
use crate::builds::systems::cargo::build_script::BuildScript;
use crate::gpu::libraries::Vendor;
use crate::load::{Loaded, binaries, item};
use crate::toolchain::is_probe;
use rustc_hash::FxHashSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .collect();
    paths.sort();
    paths
}

fn name_of(path: &Path) -> &str {
    path.file_name()
        .and_then(|name| name.to_str())
        .unwrap_or_default()
}

/// Since Cargo 1.100, the folder of a run is `PACKAGE/HASH`. Before, it was `PACKAGE-HASH`.
fn has_package_folder(out_dir: &Path) -> bool {
    !name_of(out_dir.parent().unwrap_or(out_dir)).contains('-')
}

/// When the script last finished. `None` if the folder belongs to no finished run of a script.
pub(super) fn finished(out_dir: &Path) -> Option<SystemTime> {
    let outputs = ["run/stdout", "output"];
    outputs
        .iter()
        .find_map(|name| modified(&out_dir.with_file_name(name)))
}

/// Parses a path of the form `[TARGET/]PROFILE/build/RUN/out`.
fn run_of(out_dir: &Path) -> ScriptRun {
    let above = |levels| out_dir.ancestors().nth(levels).unwrap_or(out_dir);
    let (package, profile) = if has_package_folder(out_dir) {
        (name_of(above(2)), 4)
    } else {
        (name_of(above(1)).rsplit_once('-').unwrap_or_default().0, 3)
    };
    let target = name_of(above(profile + 1));
    let is_target =
        target.matches('-').count() >= 2 && above(profile + 2).join("CACHEDIR.TAG").exists();
    ScriptRun {
        package: package.to_owned(),
        profile: name_of(above(profile)).to_owned(),
        target: if is_target {
            Some(target.to_owned())
        } else {
            None
        },
    }
}

/// The `OUT_DIR` that each profile uses. Cargo never removes those of other settings.
pub(crate) fn live(build_folder: &Path, package: &str, coverage: &mut Coverage) -> Vec<PathBuf> {
    let outer = children(build_folder);
    let of_targets: Vec<_> = outer
        .iter()
        .filter(|folder| !folder.join("build").is_dir())
        .flat_map(|folder| children(folder))
        .collect();
    outer
        .iter()
        .chain(&of_targets)
        .filter_map(|profile| live_in_profile(profile, package, coverage))
        .collect()
}

fn live_in_profile(profile: &Path, package: &str, coverage: &mut Coverage) -> Option<PathBuf> {
    let build = profile.join("build");
    let out_dirs = children(&build)
        .into_iter()
        .chain(children(&build.join(package)))
        .map(|run| run.join("out"));
    let mut runs: Vec<_> = out_dirs
        .filter(|out_dir| run_of(out_dir).package == package)
        .filter_map(|out_dir| Some((finished(&out_dir)?, out_dir)))
        .collect();
    runs.sort();
    let (_, newest) = runs.last()?;
    if runs.len() == 1 {
        return Some(newest.clone());
    }
    // When a setting is changed back, Cargo links its old products again and runs no script.
    let built = functions_in(&products_of(profile));
    let mut latest_first = runs.iter().rev().map(|(_, out_dir)| out_dir);
    let linked = latest_first.find(|out_dir| !built.is_empty() && is_linked(out_dir, &built));
    let choice = match linked {
        Some(_) => "newest that its programs or libraries were built with",
        None => "newest",
    };
    coverage.assume(format!(
        "of its {} OUT_DIRs, the {} build of {package} uses the {choice}",
        runs.len(),
        name_of(profile),
    ));
    Some(linked.unwrap_or(newest).clone())
}

/// Cargo keeps the examples of every setting, each under a name with a hash.
fn products_of(profile: &Path) -> Vec<PathBuf> {
    let mut examples = children(&profile.join("examples"));
    examples.retain(|path| !regex::regex!(r"-[0-9a-f]{16}\b").is_match(name_of(path)));
    [children(profile), examples].concat()
}

/// A device function, with what tells its builds apart.
#[derive(PartialEq, Eq, Hash)]
struct BuiltFunction {
    mangled: Box<str>,
    has_lines: bool,
    is_debug: bool,
}

fn functions_in(paths: &[PathBuf]) -> FxHashSet<BuiltFunction> {
    let mut found = FxHashSet::default();
    for path in paths.iter().filter(|path| path.is_file()) {
        let Ok(file) = disk::map(path, |bytes| crate::binaries::read(path, bytes, &[])) else {
            continue;
        };
        let functions = file.binaries.iter().flat_map(Binary::functions);
        found.extend(functions.map(|function| BuiltFunction {
            mangled: function.mangled.clone(),
            has_lines: function.unit_has_lines,
            is_debug: function.debug,
        }));
    }
    found
}

/// Whether the products have the code of `out_dir`. A linker may leave out a part of it.
fn is_linked(out_dir: &Path, built: &FxHashSet<BuiltFunction>) -> bool {
    let own = functions_in(&children(out_dir));
    let names: FxHashSet<&str> = built.iter().map(|function| &*function.mangled).collect();
    !own.is_disjoint(built)
        && own
            .difference(built)
            .all(|function| !names.contains(&*function.mangled))
}

pub(crate) fn read(
    out_dir: &Path,
    script: Option<&BuildScript>,
    dependency: Option<Dependency>,
    loaded: &mut Loaded,
) {
    let started = if script.is_some_and(BuildScript::always_recompiles) {
        ["run/invoked.timestamp", "invoked.timestamp"]
            .iter()
            .find_map(|name| modified(&out_dir.with_file_name(name)))
    } else {
        None
    };
    let (objects, others): (Vec<_>, Vec<_>) =
        outputs(out_dir, loaded).into_iter().partition(|path| {
            path.extension()
                .is_some_and(|kind| kind == "o" || kind == "obj")
        });
    let first = loaded.input.binaries.len();

    others
        .iter()
        .for_each(|path| binaries::file(path, dependency, loaded));
    let members = loaded.input.binaries[first..]
        .iter()
        .filter_map(|binary| binary.member.as_deref());
    let archived: FxHashSet<String> = members.map(|member| file_name(member).to_owned()).collect();
    for object in objects
        .iter()
        .filter(|object| !archived.contains(name_of(object)))
    {
        if modified(object) < started {
            loaded.coverage.skip(object, Skip::StaleObject);
        } else {
            binaries::file(object, dependency, loaded);
        }
    }
    if let Some(script) = script {
        for binary in &mut loaded.input.binaries[first..] {
            binary.producer = Some(Producer::Cargo {
                call: script.call_for(&binary.path),
                run: run_of(out_dir),
            });
        }
    }
}

fn outputs(out_dir: &Path, loaded: &mut Loaded) -> Vec<PathBuf> {
    let walk = disk::walk(out_dir)
        .filter_entry(|entry| !is_probe(name_of(entry.path())))
        .build();
    let mut found = Vec::new();
    for entry in walk {
        match entry.map(ignore::DirEntry::into_path) {
            Ok(path) if !path.is_file() => {}
            Ok(path) if Vendor::of(&path).is_some() => {
                loaded.coverage.skip(path, Skip::VendorLibrary)
            }
            Ok(path) => {
                let head = loaded.attempt(&path, |_| item::Item::found(&path).head());
                found.extend(head.filter(|head| may_hold_device_code(head)).map(|_| path));
            }
            Err(error) => loaded
                .coverage
                .cannot_check(Error::unreadable(error).in_file(out_dir)),
        }
    }
    found
}
