//! Commands of ncu, nvdisasm and cuobjdump. Symbol indices are those of `readelf -s`.

use crate::support::{Project, fixture, text};

const REPORT: &str = "report-without-source";
const RAW: &str = "nvdisasm-raw-on-cubin";
const NO_LINES: &str = "disassembly-without-lines";

fn project() -> Project {
    let project = Project::new();
    project
        .write("dump", fixture("cuda12.1.cubin"))
        .write("app", fixture("lineinfo.o"));
    project.write("bare.cubin", [7; 16]);
    project
}

#[test]
fn check_and_suggest_give_the_working_command() {
    let extraction = r#"cuobjdump -xelf all -arch sm_90 app && for cubin in *.sm_*.cubin; do nvdisasm -g "$cubin"; done"#;
    let project = project();
    for (command, rule, corrected) in [
        (
            "ncu --set full -f -o r ./app",
            REPORT,
            "ncu --import-source yes --set full -f -o r ./app",
        ),
        (
            "ncu --set full -fo r app --import-source yes",
            REPORT,
            "ncu --import-source yes --set full -fo r app --import-source yes",
        ),
        (
            "ncu --set full --export r --import-source no app",
            REPORT,
            "ncu --import-source yes --set full --export r app",
        ),
        (
            "ncu --import-source yes -o r app",
            "no-line-metrics",
            "ncu --set detailed --import-source yes -o r app",
        ),
        ("nvdisasm -b SM70 ./dump", RAW, "nvdisasm -g ./dump"),
        (
            "nvdisasm -b SM70 -fun saxpy dump",
            RAW,
            "nvdisasm -g -fun 6 dump",
        ),
        (
            "nvdisasm -gi -fun=_Z5saxpyifPKfPf dump",
            RAW,
            "nvdisasm -fun 6 -gi dump",
        ),
        ("nvdisasm -fun other dump", RAW, "nvdisasm -g dump"),
        (
            "nvdisasm -b SM70 -fun saxpy absent.cubin",
            RAW,
            "nvdisasm -g absent.cubin",
        ),
        (
            "nvdisasm -c -fun 6 dump",
            NO_LINES,
            "nvdisasm -g -c -fun 6 dump",
        ),
        (
            "/cuda/bin/cuobjdump -sass -fun saxpy dump",
            NO_LINES,
            "/cuda/bin/nvdisasm -g -fun 6 dump",
        ),
        (
            "cuobjdump app --dump-sass -arch sm_90",
            NO_LINES,
            extraction,
        ),
    ] {
        let report = project
            .write("run.log", format!("{command}\n"))
            .json(&["check", "run.log"]);
        let found = report.only_diagnostic();
        assert_eq!(
            (text(&found["rule"]), text(&found["fix"]["command"])),
            (rule, corrected)
        );
        assert_eq!(
            (report.status, &report.json["summary"]["commands"]),
            (0, &0.into()),
            "{report}"
        );
        assert_eq!(
            project.run(&["suggest", "--", command]).stdout.trim_end(),
            corrected
        );
    }
}

#[test]
fn sound_commands_are_checked_and_pass() {
    let project = project();
    for command in [
        "ncu --set full ./app -o out",
        "ncu --import-source=on --section SourceCounters -o r app",
        "nvdisasm -g -fun 0x6,7 dump",
        "nvdisasm -plr dump",
        "nvdisasm -b SM90 bare.cubin",
    ] {
        let report = project
            .write("run.log", format!("{command}\n"))
            .json(&["check", "run.log"]);
        assert_eq!(
            (report.status, report.diagnostics().len()),
            (0, 0),
            "{command}: {report}"
        );
    }
}

#[test]
fn talk_and_queries_are_not_cuda() {
    for line in [
        "ncu is a profiler",
        "ncu -u",
        "ncu --version",
        "nvdisasm failed.",
        "nvdisasm error : see -g",
    ] {
        let report = Project::new()
            .write("run.log", format!("{line}\n"))
            .json(&["check", "run.log"]);
        assert_eq!(report.status, 2, "{line}: {report}");
    }
}

#[test]
fn scripts_and_recipes_are_read_and_never_edited() {
    for (name, content) in [
        (
            "run.sh",
            "#!/bin/sh\nfor n in 1 2; do srun -n 1 ncu -o r$n ./app; done\n",
        ),
        ("Makefile", "profile:\n\tncu -o r ./app\n"),
    ] {
        let project = Project::new();
        let report = project
            .write(name, content)
            .json(&["check", name, "--fix", "--unsafe-fixes"]);
        let found = report.only_diagnostic();
        assert_eq!(
            (text(&found["rule"]), text(&found["fix"]["safety"])),
            (REPORT, "shown")
        );
        assert_eq!((report.status, &found["line"]), (0, &2.into()));
        assert_eq!(
            std::fs::read_to_string(project.path(name)).unwrap(),
            content
        );
    }
}
