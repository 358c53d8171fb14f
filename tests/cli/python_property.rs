//! For a generated `setup.py`, the verdict agrees with Python or is "could not check", and a fix harms
//! no build.

use std::cell::Cell;
use std::fs;

use proptest::collection::vec;
use proptest::prelude::*;

use crate::grammar::{runner, written};
use crate::oracles::{by_python, harm_of_fix, has_tool, status_of};
use crate::support::Project;

#[rustfmt::skip]
fn alternatives(symbol: &str) -> &'static [&'static str] {
    match symbol {
        "flag" => &["'-O3'", "'-O2'", "'-lineinfo'"],
        "list" => &["[«flag»]", "[]", "[«flag», «flag»]", "common + [«flag»]", "[*common, «flag»]", "list(common)", "'-O1 -w'.split()"],
        "switch" => &["os.getenv('DEBUG')", "os.environ.get('DEBUG', '0') == '1'", "'DEBUG' in os.environ"],
        "condition" => &["«switch»", "not «switch»", "os.getenv('FAST')", "sys.platform == 'win32'", "len(device) > 1"],
        "change" => &[
            "device.append(«flag»)", "device += «list»", "device = «list»", "device.extend(«list»)", "device = device + «list»",
            "device.insert(0, «flag»)", "device = [f for f in device if f != «flag»]", "device = tuned(device)", "tune(device)",
            "common.append('-w')", "device = common", "device = «list» if «condition» else «list»", "device.clear()",
            "options['nvcc'] = «list»", "options['nvcc'] = device", "options['nvcc'].append(«flag»)", "options.update(nvcc=«list»)",
        ],
        "statement" => &[
            "«change»", "«change»", "if «condition»:\n    «change»", "if «condition»:\n    «change»\nelse:\n    «change»",
            "if «switch»:\n    device.append('-G')", "if «switch»:\n    device += ['-G']\nelse:\n    «change»",
            "for _ in range(2):\n    «change»",
        ],
        "arguments" => &[
            ", extra_compile_args={'cxx': common, 'nvcc': device}", ", extra_compile_args=options", "",
            ", extra_compile_args={'cxx': [], 'nvcc': device + «list»}", ", extra_compile_args=common",
            ", extra_compile_args=dict(cxx=common, nvcc=«list»)", ", extra_compile_args={'cxx': common, 'nvcc': common}",
            ", extra_compile_args=None", ", extra_compile_args={'cxx': common, 'nvcc': tuple(device)}",
        ],
        "modules" => &[
            "modules = [CUDAExtension('a', ['a.cu', 'host.cpp']«arguments»)]",
            "modules = [CUDAExtension('a', ['a.cu', 'host.cpp']«arguments»), CUDAExtension('b', ['b.cu']«arguments»)]",
            "modules = [CUDAExtension(n, [n + '.cu', 'host.cpp']«arguments») for n in ['a', 'b']]",
        ],
        "late" => &[
            "", "", "", "«statement»", "modules[0].extra_compile_args = {'cxx': [], 'nvcc': «list»}",
            "for module in modules:\n    module.extra_compile_args = options",
            "modules[-1].extra_compile_args['nvcc'].append(«flag»)",
            "class Build(BuildExtension):\n    def build_extensions(self):\n        for e in self.extensions:\n            e.extra_compile_args = {'cxx': [], 'nvcc': «list»}\n        super().build_extensions()",
        ],
        _ => panic!("no such symbol: {symbol}"),
    }
}

const START: &str = "import os, sys\nfrom setuptools import setup\n\
    from torch.utils.cpp_extension import BuildExtension, CUDAExtension\nBuild = BuildExtension\n\
    common = ['-DX']\ndevice = «list»\noptions = {'cxx': common, 'nvcc': device}\n\
    def tuned(flags):\n    return flags + [«flag»]\ndef tune(flags):\n    flags.append(«flag»)\n";
const END: &str =
    "«modules»\n«late»\nsetup(name='p', ext_modules=modules, cmdclass={'build_ext': Build})\n";
const ENVIRONMENTS: [&[(&str, &str)]; 3] = [&[], &[("DEBUG", "1")], &[("FAST", "1")]];

#[test]
fn verdicts_and_fixes_agree_with_python() {
    if !has_tool("python3") {
        return;
    }
    let inputs = (
        written(alternatives, START),
        vec(written(alternatives, "«statement»\n"), 0..4),
        written(alternatives, END),
    );
    let (all, judged, fixed) = (Cell::new(0), Cell::new(0), Cell::new(0));
    let result = runner(60).run(&inputs, |(start, statements, end)| {
        let script = format!("{start}{}{end}", statements.concat());
        let project = Project::new();
        for source in ["a.cu", "b.cu", "host.cpp"] {
            project.write(source, "");
        }
        project.write("setup.py", &script);
        let before = ENVIRONMENTS.map(|environment| by_python(&project, environment));
        let asked = before[0].clone().map_err(TestCaseError::reject)?;
        let run = project.run_unaudited(&["check", "setup.py"]);
        let is_right = run.status == status_of(&asked);
        prop_assert!(is_right || run.status == 2, "{script}\n{run}");
        all.set(all.get() + 1);
        judged.set(judged.get() + usize::from(is_right));

        let run = project.run_unaudited(&["check", "setup.py", "--fix"]);
        let edited = fs::read_to_string(project.path("setup.py")).unwrap();
        if edited == script {
            return Ok(());
        }
        for (old, environment) in before.iter().zip(ENVIRONMENTS) {
            let Ok(old) = old else { continue };
            let new = by_python(&project, environment)
                .map_err(|error| TestCaseError::fail(format!("{edited}\n{error}")))?;
            prop_assert_eq!(
                harm_of_fix(old, &new),
                None,
                "{:?}\n{}",
                environment,
                edited
            );
            let is_passed = environment.is_empty() && run.status == 0;
            prop_assert!(!is_passed || status_of(&new) == 0, "no effect\n{edited}");
        }
        project.run_unaudited(&["check", "setup.py", "--fix"]);
        prop_assert_eq!(
            fs::read_to_string(project.path("setup.py")).unwrap(),
            edited
        );
        fixed.set(fixed.get() + 1);
        Ok(())
    });
    result.unwrap_or_else(|failure| panic!("{failure}"));
    println!("{all:?} cases, {judged:?} judged, {fixed:?} fixed");
    assert!(4 * judged.get() > all.get() && 8 * fixed.get() > all.get());
}
