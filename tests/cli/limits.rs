//! Each bound of `src/base/limits.rs`, and troubles of the disk, under a cap on memory and time.

use std::fs;
use std::io::{Cursor, Write};
use std::os::unix::fs::symlink;

use object::{Object, ObjectSection};
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::support::{self, GOOD, PLAIN, Project, Report, Run, fixture, list, text};

// Some bounds take minutes or gigabytes to reach, so the unit tests beside their code hold them.
#[allow(dead_code)]
#[path = "../../src/base/limits.rs"]
mod bounds;
use bounds::*;

/// Runs `prelude` and then the linter in a shell, with 2 GiB of addresses and a minute of CPU time.
fn capped_after(project: &Project, prelude: &str, arguments: &[&str]) -> Run {
    // macOS has no cap on addresses. Every thread takes some, so their number is fixed.
    let caps = "ulimit -S -v 2097152 2>/dev/null; ulimit -t 60; export RAYON_NUM_THREADS=2";
    let script = format!("{caps}\n{prelude}\nexec \"$0\" \"$@\"");
    project.launch(
        support::program("sh")
            .args(["-c", &script, env!("CARGO_BIN_EXE_lineinfo-lint")])
            .args(arguments),
    )
}

fn capped(project: &Project, arguments: &[&str]) -> Report {
    capped_after(project, "", &[arguments, &["--format", "json"]].concat()).report()
}

fn check(name: &str, content: impl AsRef<[u8]>) -> Report {
    capped(Project::new().write(name, content), &["check", name])
}

fn unchecked(report: &Report) -> &[serde_json::Value] {
    list(&report.json["summary"]["unchecked"])
}

#[track_caller]
fn assert_refused(report: &Report, limit: impl std::fmt::Display) {
    let named = format!("limit of {limit}");
    assert_eq!(report.status, 2, "{report}");
    assert!(
        unchecked(report)
            .iter()
            .any(|entry| text(&entry["message"]).contains(&named)),
        "{report}"
    );
}

fn repeated(times: usize, line: impl Fn(usize) -> String) -> String {
    (0..times).map(line).collect()
}

/// Makes a file longer without using the disk.
fn lengthen(project: &Project, name: &str, length: u64) {
    fs::File::options()
        .write(true)
        .open(project.path(name))
        .unwrap()
        .set_len(length)
        .unwrap();
}

fn put(bytes: &mut [u8], at: usize, value: &[u8]) {
    bytes[at..at + value.len()].copy_from_slice(value);
}

#[test]
fn image_bytes() {
    const FIRST_IMAGE_SIZE: usize = 16 + 56;
    for name in ["lz4.fatbin", "zstd.fatbin"] {
        let mut bytes = fixture(name);
        put(
            &mut bytes,
            FIRST_IMAGE_SIZE,
            &(IMAGE_BYTES + 1).to_le_bytes(),
        );
        assert_refused(&check(name, bytes), IMAGE_BYTES);
    }
    assert_refused(&check("a.ncu-rep", b"NVR\0\xff\xff\xff\xff"), IMAGE_BYTES);
}

/// A fatbin of zstd entries that each hold `ptx` and claim to hold `size` bytes.
fn fatbin(entries: u64, ptx: &str, size: u64) -> Vec<u8> {
    let (payload, mut entry) = (zstd::encode_all(ptx.as_bytes(), 1).unwrap(), vec![0; 64]);
    let stored = payload.len() as u64;
    for (at, value) in [
        (0, 1),
        (4, 64),
        (8, stored),
        (16, stored),
        (28, 90),
        (40, 0x8000),
        (56, size),
    ] {
        put(&mut entry, at, &value.to_le_bytes());
    }
    let entries = [entry, payload].concat().repeat(entries as usize);
    [
        &b"\x50\xed\x55\xba\x01\0\x10\0"[..],
        &(entries.len() as u64).to_le_bytes(),
        &entries,
    ]
    .concat()
}

#[test]
fn file_image_bytes() {
    let bytes = fatbin(FILE_IMAGE_BYTES / IMAGE_BYTES + 1, "", IMAGE_BYTES);
    assert_refused(&check("a.fatbin", bytes), FILE_IMAGE_BYTES);
}

/// Gives a cubin's section new contents, at the end of the file.
fn replace_section(cubin: &mut Vec<u8>, name: &str, change: impl FnOnce(&[u8]) -> Vec<u8>) {
    let file = object::File::parse(&**cubin).unwrap();
    let section = file.section_by_name(name).unwrap();
    let (data, index) = (change(section.data().unwrap()), section.index().0);
    let header = u64::from_le_bytes(cubin[40..48].try_into().unwrap()) as usize + 64 * index;
    cubin.resize(cubin.len().next_multiple_of(8), 0);
    let extent = [cubin.len() as u64, data.len() as u64]
        .map(u64::to_le_bytes)
        .concat();
    put(cubin, header + 24, &extent);
    cubin.extend(data);
}

#[test]
fn fact_bytes() {
    let ptx = format!(
        ".version 8.0\n.target sm_90\n{}",
        ".func f{}".repeat(1 << 16)
    );
    assert_refused(
        &check("a.fatbin", fatbin(2, &ptx, ptx.len() as u64)),
        FACT_BYTES_PER_BYTE,
    );

    // Many functions that share one long name.
    let (mut cubin, mut name) = (fixture("lineinfo.cubin"), 0);
    replace_section(&mut cubin, ".strtab", |names| {
        name = names.len() as u32;
        [names, &[b'k'; 100_000], &[0]].concat()
    });
    let function = [&name.to_le_bytes()[..], &[0x12, 0, 1, 0], &[0; 16]].concat();
    replace_section(&mut cubin, ".symtab", |symbols| {
        [symbols, &function.repeat(5000)].concat()
    });
    assert_refused(&check("a.cubin", cubin), FACT_BYTES_PER_BYTE);
}

#[test]
fn report_kept_bytes() {
    // Blocks of one empty source and then padding, which compresses to nothing.
    const PAYLOAD: usize = 1 << 24;
    let header = [7, 0, 0, 0, 0x08, 1, 0x28, 0x80, 0x80, 0x80, 0x08];
    let frame = |bytes: &[u8]| zstd::encode_all(bytes, 1).unwrap();
    let blocks = frame(&[&header[..], &vec![0; PAYLOAD]].concat())
        .repeat(REPORT_KEPT_BYTES as usize / PAYLOAD);
    assert_refused(
        &check("a.ncu-repz", [frame(b"NVR\0\0\0\0\0"), blocks].concat()),
        REPORT_KEPT_BYTES,
    );
}

#[test]
fn yaml_depth() {
    let project = Project::new();
    project
        .write(
            ".lineinfo-lint.yaml",
            format!("gpus: {}", "[".repeat(1 << 20)),
        )
        .write("a.log", GOOD);
    let run = capped_after(&project, "", &["check", "a.log"]);
    assert!(
        run.status == 2 && run.says(&format!("limit of {YAML_DEPTH}")),
        "{run}"
    );
}

#[test]
fn a_written_file_that_grows_too_long_is_unknown() {
    let script = format!(
        "echo -lineinfo > f\necho -D{} > f\nnvcc -optf f -c a.cu\n",
        "x".repeat(LINE_BYTES)
    );
    assert_eq!(check("a.sh", script).status, 2);
}

#[test]
fn text_file_bytes() {
    let project = Project::new();
    for (name, start) in [
        ("Makefile", "all:"),
        ("compile_commands.json", "["),
        ("build.sh", "true"),
    ] {
        project.write(name, start.to_owned() + &"\n".repeat(1 << 14));
        lengthen(&project, name, TEXT_FILE_BYTES + 1);
        assert_refused(&capped(&project, &["check", name]), TEXT_FILE_BYTES);
    }
    project
        .write("a.mk", format!("-include Makefile\nall: ; {GOOD}"))
        .write("a.sh", format!(". ./build.sh\n{GOOD}"));
    fs::remove_file(project.path("compile_commands.json")).unwrap();
    for name in ["a.mk", "a.sh", "."] {
        assert_refused(&capped(&project, &["check", name]), TEXT_FILE_BYTES);
    }
}

#[test]
#[ignore = "takes gigabytes of memory"]
fn standard_input_is_bounded_too() {
    let run = Project::new().launch(support::program("sh").args([
        "-c",
        "{ echo '[{'; yes | head -c 16384; cat /dev/zero; } | \"$0\" check - --format json",
        env!("CARGO_BIN_EXE_lineinfo-lint"),
    ]));
    assert_refused(&run.report(), TEXT_FILE_BYTES);
}

#[test]
fn report_bytes() {
    // Zeros are empty blocks, and each counts as 3 KiB.
    let project = Project::new();
    project.write("a.ncu-rep", b"NVR\0");
    lengthen(&project, "a.ncu-rep", REPORT_BYTES / 512);
    assert_refused(&capped(&project, &["check", "a.ncu-rep"]), REPORT_BYTES);
}

#[test]
fn archive_depth() {
    let wrap = |inner: Vec<u8>, _| {
        let header = format!(
            "!<arch>\n{:<16}{:<12}{:<6}{:<6}{:<8}{:<10}`\n",
            "a/",
            0,
            0,
            0,
            644,
            inner.len()
        );
        [header.into_bytes(), inner].concat()
    };
    let nested = |depth| check("lib.a", (0..depth).fold(fixture("plain.o"), wrap));
    assert_eq!(nested(ARCHIVE_DEPTH).status, 1);
    assert_refused(&nested(ARCHIVE_DEPTH + 1), ARCHIVE_DEPTH);
}

/// A wheel whose index gives each member this size.
fn forged_wheel(members: u64, size: u64) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for number in 0..members {
        zip.start_file(format!("{number}.o"), SimpleFileOptions::default())
            .unwrap();
        zip.write_all(&fixture("lineinfo.o")).unwrap();
    }
    let mut bytes = zip.finish().unwrap().into_inner();
    for entry in memchr::memmem::find_iter(&bytes.clone(), b"PK\x01\x02") {
        put(
            &mut bytes,
            entry + 24,
            &u32::try_from(size).unwrap().to_le_bytes(),
        );
    }
    bytes
}

/// A zstd stream of `start` and then this many MiB of zeros.
fn zeros_after(start: &[u8], mebibytes: u64) -> Vec<u8> {
    let frame = |bytes: &[u8]| zstd::encode_all(bytes, 1).unwrap();
    [
        frame(start),
        frame(&[0; 1 << 20]).repeat(mebibytes as usize),
    ]
    .concat()
}

fn tar_header(kind: tar::EntryType, size: u64) -> Vec<u8> {
    let mut header = tar::Header::new_gnu();
    header.set_path("a").unwrap();
    header.set_entry_type(kind);
    header.set_size(size);
    header.set_cksum();
    header.as_bytes().to_vec()
}

#[test]
fn package_ratio() {
    assert_refused(&check("a.whl", forged_wheel(1, 1 << 30)), PACKAGE_RATIO);
    let bomb = zeros_after(&tar_header(tar::EntryType::Regular, 1 << 32), 4096);
    assert_refused(&check("a.tar.zst", bomb), PACKAGE_RATIO);
}

#[test]
fn package_name_bytes() {
    let name = zeros_after(&tar_header(tar::EntryType::GNULongName, 1 << 32), 100);
    assert_refused(&check("a.tar.zst", name), PACKAGE_NAME_BYTES);
}

#[test]
#[ignore = "takes gigabytes"]
fn held_member_bytes() {
    let (project, size) = (Project::new(), HELD_MEMBER_BYTES + 512);
    project.write(
        "a.tar",
        [
            tar_header(tar::EntryType::Regular, size),
            b"PK\x03\x04".to_vec(),
        ]
        .concat(),
    );
    lengthen(&project, "a.tar", size + 2048);
    let run = capped_after(
        &project,
        "ulimit -S -v 8000000 2>/dev/null",
        &["check", "a.tar", "--format", "json"],
    );
    assert_refused(&run.report(), HELD_MEMBER_BYTES);
}

#[test]
fn stream_piece_bytes() {
    // The fatbin lies across the end of the first piece.
    let mut library = fixture("host.o");
    library.resize(STREAM_PIECE_BYTES - 5000, 0);
    library.extend(fixture("plain.o").repeat(2));
    let report = check("a.tar", crate::support::tar(&[("a.so", &library)]));
    assert_eq!(report.only_diagnostic()["rule"], "missing-line-table");
    assert!(unchecked(&report).is_empty(), "{report}");
}

#[test]
fn xz_bytes() {
    // The block header has the size of the dictionary, and ends with its own checksum.
    let mut bytes = liblzma::encode_all(&*fixture("plain.cubin"), 0).unwrap();
    bytes[16] = 2 * (XZ_BYTES.ilog2() as u8 - 11);
    let mut checksum = flate2::Crc::new();
    checksum.update(&bytes[12..20]);
    put(&mut bytes, 20, &checksum.sum().to_le_bytes());
    let report = check("a.cubin.xz", bytes);
    assert!(
        report.status == 2 && text(&unchecked(&report)[0]["message"]).contains("memory limit"),
        "{report}"
    );
}

#[test]
fn found_archive_bytes() {
    let project = Project::new();
    project
        .write(
            "data.tar",
            crate::support::tar(&[("a.o", &fixture("plain.o"))]),
        )
        .write("a.o", fixture("lineinfo.o"));
    assert_eq!(capped(&project, &["check"]).status, 1);
    lengthen(&project, "data.tar", FOUND_ARCHIVE_BYTES + 1);
    let run = capped_after(&project, "", &["check", "-v"]);
    assert!(run.status != 1 && run.says("data.tar"), "{run}");
}

#[test]
fn listed_places() {
    // A unit whose every row is inlined into the one before, so that n rows list n²/2 places.
    let mut cubin = fixture("lineinfo.cubin");
    let table = object::File::parse(&*cubin)
        .unwrap()
        .section_by_name(".debug_line")
        .unwrap()
        .data()
        .unwrap();
    let set_address = memchr::memmem::find(table, b"\0\x09\x02").unwrap();
    let mut table = table[..set_address + 11].to_vec();
    // The function is short, so the chain stays at one address and only the last rows advance.
    const ADVANCING: usize = 256;
    let rows = LISTED_PLACES / ADVANCING * 2;
    for row in 0..rows {
        let call_site = [row as u8 | 0x80, (row >> 7) as u8 | 0x80, (row >> 14) as u8];
        table.extend(
            [
                &[0, 5, 0x90][..],
                &call_site,
                &[0, 9, u8::from(row + ADVANCING > rows), 0, 1],
            ]
            .concat(),
        );
    }
    table.extend([0, 1, 1]);
    let length = table.len();
    put(&mut table, 0, &(length as u32 - 4).to_le_bytes());
    replace_section(&mut cubin, ".debug_line", |_| table);
    let project = Project::new();
    project.write("a.cubin", cubin);
    assert_refused(
        &capped(&project, &["inspect", "a.cubin", "--lines", "saxpy"]),
        LISTED_PLACES,
    );
}

#[test]
fn name_bytes() {
    let shown = |length: usize| {
        let symbol = format!("_Z{length}{}v", "k".repeat(length));
        let ptx =
            format!(".version 8.0\n.target sm_90\n.visible .entry {symbol}()\n{{\nret;\n}}\n");
        let report = capped(Project::new().write("a.ptx", ptx), &["why", "a.ptx"]);
        assert_eq!(report.status, 1);
        report.json.to_string().contains("kk()")
    };
    assert!(shown(NAME_BYTES - 2));
    assert!(!shown(NAME_BYTES));
}

#[test]
fn line_bytes() {
    assert_refused(
        &check("a.log", format!("{GOOD}{}", "x".repeat(LINE_BYTES + 1))),
        LINE_BYTES,
    );
}

#[test]
fn log_packages() {
    let log = repeated(LOG_PACKAGES + 1, |number| {
        format!("[p{number} 1.0.0] NVCC = None\n")
    });
    assert_refused(&check("a.log", log), LOG_PACKAGES);
}

#[test]
fn announced_bytes() {
    let name = "x".repeat(ANNOUNCED_BYTES / 64);
    let log = repeated(65, |number| {
        format!("Building CUDA object {name}{number}.cu.o\n")
    });
    assert_refused(&check("a.log", log), ANNOUNCED_BYTES);
}

#[test]
fn damaged_lines() {
    let log = repeated(2 * DAMAGED_LINES, |number| {
        format!("nvcc -lineinfo -c {number}.cu -DA=\"cut\n\n")
    });
    let report = check("a.log", log);
    assert_eq!(
        (report.status, unchecked(&report).len()),
        (2, DAMAGED_LINES),
        "{report}"
    );
}

#[test]
fn log_chores() {
    let status = |bytes: usize| {
        let chores = format!("echo -D{} > other.txt\n", "x".repeat(LOG_SIDE_EFFECTS / 16))
            .repeat(bytes / (LOG_SIDE_EFFECTS / 16));
        check(
            "a.log",
            format!("{chores}echo -lineinfo > flags.txt\nnvcc -optf flags.txt -c a.cu\n"),
        )
        .status
    };
    assert_eq!([status(0), status(LOG_SIDE_EFFECTS)], [0, 2]);
}

#[test]
fn log_directories() {
    let status = |depth| {
        let [enter, leave] = ["Entering", "Leaving"]
            .map(|verb| repeated(depth, |n| format!("make: {verb} directory '{n}'\n")));
        let log = format!(
            "make: Entering directory 'first'\n{enter}{leave}nvcc -optf flags.txt -c a.cu\n"
        );
        capped(
            Project::new()
                .write("first/flags.txt", "-lineinfo")
                .write("a.log", log),
            &["check", "a.log"],
        )
        .status
    };
    assert_eq!(
        [status(LOG_DIRECTORIES - 1), status(LOG_DIRECTORIES)],
        [0, 2]
    );
}

#[test]
fn log_variables() {
    let status = |others, rest: &str| {
        check(
            "a.log",
            repeated(others, |n| format!("export V{n}=1\n")) + rest,
        )
        .status
    };
    let uses_one = "export FLAGS=-lineinfo\nnvcc $FLAGS -c a.cu\n";
    assert_eq!(
        [
            status(LOG_VARIABLES - 1, uses_one),
            status(LOG_VARIABLES, uses_one)
        ],
        [0, 2]
    );
    assert_eq!(
        status(
            LOG_VARIABLES,
            &format!("export NVCC_APPEND_FLAGS=-lineinfo\n{PLAIN}")
        ),
        0
    );
}

#[test]
fn options_files() {
    let project = Project::new();
    project
        .write("a.log", "nvcc -optf self.txt -c a.cu\n")
        .write("self.txt", "-optf self.txt -optf self.txt");
    assert_refused(&capped(&project, &["check", "a.log"]), OPTIONS_FILES);
}

#[test]
fn shell_depth() {
    let nested =
        |open: &str, close: &str| format!("{}true{}", open.repeat(2000), close.repeat(2000));
    for script in [
        nested("( ", " )"),
        nested("echo $(", ")"),
        nested("if true; then ", "; fi"),
        "f() { f; }; f".into(),
    ] {
        assert_refused(&check("a.sh", format!("{GOOD}{script}\n")), SHELL_DEPTH);
    }
}

#[test]
fn shell_work() {
    let script = format!(
        "{GOOD}for a in $(seq 1000); do for b in $(seq 200); do :;:;:;:;:;:;:;:; done; done\n"
    );
    assert_refused(&check("a.sh", script), SHELL_WORK);
}

/// A script that sets `a` to 8 MiB and then runs `body` a million times.
fn large_loop(body: &str) -> String {
    let large = "a=$a$a\n".repeat(19);
    format!(
        "{GOOD}a=0123456789abcdef\n{large}for i in $(seq 1000); do for j in $(seq 1000); do {body}; done; done\n"
    )
}

#[test]
fn bytes_count_as_work() {
    for body in [
        "b=$a",
        "eval \"# $a\"",
        "case $a in *$a.) ;; esac",
        "b=${i%$a}",
    ] {
        assert_refused(&check("a.sh", large_loop(body)), SHELL_WORK);
    }
}

#[test]
fn shell_work_per_byte() {
    let command = "for a in 0 1 2 3 4 5 6 7 8 9; do ".repeat(6)
        + "nvcc -lineinfo -c a.cu"
        + &"; done".repeat(6);
    assert_refused(&check("a.log", format!("{command}\n")), SHELL_WORK_PER_BYTE);
    let database = serde_json::json!([{"directory": "/", "command": command}]).to_string();
    assert_refused(
        &check("compile_commands.json", database),
        SHELL_WORK_PER_BYTE,
    );
}

#[test]
fn a_short_command_has_room_for_long_variables() {
    let flags = repeated(1000, |n| format!("-DOPTION_{n} "));
    let path = "/folder".repeat(400);
    let log = format!(
        "export F='{flags}-lineinfo' S={path}/a.cu\necho $F > f\nnvcc $F $S\nnvcc -optf f -c ${{S##*/}}\n"
    );
    let report = check("a.log", log);
    assert_eq!(
        (report.status, &report.json["summary"]["commands"]),
        (0, &2.into()),
        "{report}"
    );
}

#[test]
fn a_chore_past_its_work_is_reported() {
    let log = format!("export F='{}'\necho $F > f\n{GOOD}", "-w ".repeat(1 << 17));
    assert_refused(&check("a.log", log), SHELL_WORK_PER_BYTE);
}

#[test]
fn a_run_of_launchers_takes_no_time_in_its_square() {
    for launcher in ["ccache ", "kokkos_launch_compiler a b "] {
        let command = launcher.repeat(200_000) + PLAIN;
        let database = serde_json::json!([{"directory": "/", "command": command}]).to_string();
        assert_eq!(check("compile_commands.json", database).status, 1);
    }
}

#[test]
fn lists_in_variables_and_written_files_count_as_kept() {
    let blanks = " ".repeat(1 << 20);
    let commands = repeated(100, |n| format!("nvcc -lineinfo -optf f -c {n}.cu\n"));
    for start in [
        format!("export PTXAS_FLAGS='-v{blanks}'"),
        format!("echo '-w{blanks}' > f"),
    ] {
        assert_refused(&check("a.log", format!("{start}\n{commands}")), BUILD_BYTES);
    }
}

#[test]
fn build_bytes() {
    const WORD: usize = 1 << 22;
    let command = |n| format!("nvcc -lineinfo -optf flags.txt -c {n}.cu");
    let commands: Vec<String> = (0..=BUILD_BYTES / WORD).map(command).collect();
    let entries = commands
        .iter()
        .map(|command| serde_json::json!({"directory": ".", "command": command}));
    let project = Project::new();
    project
        .write("flags.txt", format!("-DA={}", "x".repeat(WORD)))
        .write("a.log", commands.join("\n"))
        .write(
            "compile_commands.json",
            serde_json::Value::from_iter(entries).to_string(),
        );
    for name in ["a.log", "compile_commands.json"] {
        assert_refused(&capped(&project, &["check", name]), BUILD_BYTES);
    }
}

#[test]
fn linked_files() {
    let side = LINKED_FILES.isqrt() + 2;
    let (members, links) = (
        " a.o".repeat(side),
        repeated(side, |n| format!("nvcc all.a -o p{n}\n")),
    );
    let report = check("a.log", format!("{GOOD}ar rc all.a{members}\n{links}"));
    assert!(
        report.json["summary"]["assumed"]
            .to_string()
            .contains(&LINKED_FILES.to_string()),
        "{report}"
    );
}

#[test]
fn places_far_along_one_line_are_exact() {
    let entry =
        |n| format!(r#"{{"directory":"/é","command":"nvcc -arch=sm_90 -line{n} -c a.cu"}}"#);
    let database = format!("[{}]", Vec::from_iter((0..300).map(entry)).join(","));
    let report = check("compile_commands.json", &database);
    let column = database[..database.find("-line299").unwrap()]
        .chars()
        .count()
        + 1;
    assert_eq!(report.diagnostics()[299]["column"], column);
}

#[test]
fn loop_rounds() {
    assert_refused(
        &check(
            "a.sh",
            format!("{GOOD}i=0; while [ $i -ge 0 ]; do i=$((i + 1)); done\n"),
        ),
        LOOP_ROUNDS,
    );
}

#[test]
fn expansion_bytes() {
    let start = "x".repeat(1 << 16);
    let doubled = |first: &str, again: &str| format!("{first}{start}\n{}", again.repeat(40));
    assert_refused(&check("a.sh", doubled("a=", "a=$a$a\n")), EXPANSION_BYTES);
    assert_refused(
        &check("Makefile", doubled("a := ", "a := $a$a\n")),
        EXPANSION_BYTES,
    );
    assert_refused(
        &check("Makefile", doubled("a := ", "a += $a\n")),
        EXPANSION_BYTES,
    );
    assert_refused(
        &check("build.ninja", doubled("a = ", "a = $a$a\n")),
        EXPANSION_BYTES,
    );
}

#[test]
fn make_expansion_depth() {
    assert_refused(
        &check(
            "Makefile",
            "f = $(call f,$1)\nall: ; nvcc $(call f,1) a.cu\n",
        ),
        MAKE_EXPANSION_DEPTH,
    );
}

#[test]
fn make_nesting() {
    assert_refused(&check("Makefile", "include Makefile\n"), MAKE_NESTING);
    assert_refused(&check("Makefile", "all: ; $(MAKE) N=x$(N)\n"), MAKE_NESTING);
    assert_refused(
        &check("a.sh", format!("#!/bin/sh\n{GOOD}sh ./a.sh\n")),
        MAKE_NESTING,
    );
    assert_refused(&check("build.ninja", "include build.ninja\n"), MAKE_NESTING);
}

#[test]
fn prerequisite_depth() {
    let chain = repeated(PREREQUISITE_DEPTH + 1, |n| format!("t{n}: t{} ;\n", n + 1));
    assert_refused(&check("Makefile", chain), PREREQUISITE_DEPTH);
}

#[test]
fn pattern_chain() {
    let chained = |links: usize| {
        let rules = repeated(links - 1, |n| format!("%.s{n}: %.s{} ; true\n", n + 1));
        let makefile = format!("all: a.s0 ; {GOOD}{rules}%.s{}: %.cu ; {PLAIN}", links - 1);
        capped(
            Project::new().write("a.cu", "").write("Makefile", makefile),
            &["check", "Makefile"],
        )
    };
    assert_eq!(chained(PATTERN_CHAIN).status, 1);
    assert_refused(&chained(PATTERN_CHAIN + 1), PATTERN_CHAIN);
}

#[test]
fn the_deepest_expansion_fits_the_stack_at_the_end_of_the_longest_chain() {
    let last = PREREQUISITE_DEPTH - 2;
    let chain = repeated(last, |n| format!("t{n}: t{} ;\n", n + 1));
    let makefile = format!("{chain}f = $(eval $$(call f))\nt{last}: ; $(call f)\n");
    // The stack is the program's own, whatever the shell allows.
    let prelude = format!("ulimit -s {}", STACK_BYTES >> 18);
    let run = capped_after(
        Project::new().write("Makefile", makefile),
        &prelude,
        &["check", "Makefile", "--format", "json"],
    );
    assert_refused(&run.report(), MAKE_EXPANSION_DEPTH);
}

#[test]
fn make_work() {
    let (large, rounds) = ("x".repeat(1 << 20), "1 ".repeat(1000));
    let makefile = format!(
        "large := {large}\nn := {rounds}\n$(foreach a,$n,$(foreach b,$n,$(if $(large),)))\n"
    );
    assert_refused(&check("Makefile", makefile), MAKE_WORK);
}

#[test]
fn the_origins_of_text_count_as_work() {
    let pieces = |first: &str, again: &str| format!("{first}\n{}", again.repeat(16));
    let makefile = pieces("a := x", "a := $a$a\n") + &repeated(1000, |_| "b := $a\n".into());
    assert_refused(&check("Makefile", makefile), MAKE_WORK);
    assert_refused(
        &check(
            "build.ninja",
            pieces("a = x", "a = $a$a\n") + &"b = $a\n".repeat(1000),
        ),
        MAKE_WORK,
    );
}

#[test]
fn searched_files() {
    // Links to its own folder make a few names into many paths.
    let project = Project::new();
    let width = (SEARCHED_FILES as f64).cbrt() as usize + 1;
    project
        .write(
            "Makefile",
            "all: ; nvcc -lineinfo a.cu $(wildcard d/*/*/*/*.cu)\n",
        )
        .write("d/.keep", "");
    (0..width).for_each(|name| symlink(".", project.path(&format!("d/{name}"))).unwrap());
    assert_refused(&capped(&project, &["check", "Makefile"]), MAKE_WORK);

    let last = SEARCHED_FILES + 1;
    let makefile =
        format!("all: ; nvcc a.cu $(if $(filter {last},$(shell seq {last})),-lineinfo)\n");
    assert_eq!(check("Makefile", makefile).status, 2);
}

/// A Makefile with this many unknown conditions, each around `body`.
fn conditions(count: usize, body: &str, recipe: &str) -> String {
    repeated(count, |n| {
        format!("ifeq ($(shell probe {n}),yes)\n{body}\nendif\n")
    }) + "all:\n\t"
        + GOOD
        + recipe
}

#[test]
fn worlds() {
    assert_refused(
        &check(
            "Makefile",
            conditions(WORLDS, "A = 1", "\t$A\n").replace("A = 1", "A = $B"),
        ),
        WORLDS,
    );
    // Conditions that reach no command are not explored.
    assert_eq!(check("Makefile", conditions(WORLDS, "A = 1", "")).status, 0);
}

/// Recipe lines that make a build count as large. Each costs more than 100 units.
fn large_recipe() -> String {
    repeated(LARGE_BUILD / 100, |n| format!("\tgcc -c {n}.c\n"))
}

#[test]
fn combinations_are_assumed_away_when_they_are_many_or_the_build_is_large() {
    let assumes = |count: u32, recipe: &str| {
        let recipe = format!("\tnvcc -lineinfo $A -c b.cu\n{recipe}");
        let report = check("Makefile", conditions(count as usize, "A = -w", &recipe));
        assert_eq!(report.status, 0, "{report}");
        report.json["summary"]
            .to_string()
            .contains("do not interact")
    };
    let most = COMBINED_WORLDS.ilog2();
    assert_eq!([assumes(most, ""), assumes(most + 1, "")], [false, true]);
    assert!(assumes(2, &large_recipe()));
}

#[test]
fn in_a_large_build_one_condition_does_not_hide_another() {
    let settings = "F = -lineinfo\nifeq ($(shell probe 1),y)\nF = -w\nendif\nifeq ($(shell probe 2),y)\nF += -lineinfo\nendif\n";
    let makefile = format!("{settings}all:\n\tnvcc $F -c a.cu\n{}", large_recipe());
    assert_eq!(check("Makefile", makefile).status, 2);
}

#[test]
fn alternative_names() {
    let variables = repeated(ALTERNATIVE_NAMES + 1, |n| format!("F_{n} = -w\n"));
    let makefile = variables + "all: ; nvcc -lineinfo $(F_$(shell probe)) a.cu\n";
    assert_refused(&check("Makefile", makefile), ALTERNATIVE_NAMES);
}

#[test]
fn advice_work() {
    let advises = |programs: usize| {
        let recipe = repeated(programs, |n| format!("\tgcc -c {n}.c\n"));
        let makefile =
            format!("ifdef PROFILE\nF = -lineinfo\nendif\nall:\n\tnvcc $F -c a.cu\n{recipe}");
        check("Makefile", makefile)
            .json
            .to_string()
            .contains("own switch")
    };
    assert_eq!([advises(1), advises(ADVICE_WORK / 100)], [true, false]);
}

#[test]
#[ignore = "searches 256 MiB"]
fn include_work() {
    let project = Project::new();
    project.write("Makefile", "all: ; nvcc -lineinfo -c a.cu b.cu\n");
    for name in ["a.cu", "b.cu", "unseen.cu"] {
        lengthen(project.write(name, ""), name, INCLUDE_WORK as u64);
    }
    let summary = capped(&project, &["check"]).json["summary"].to_string();
    assert!(
        summary.contains(&format!("limit of {INCLUDE_WORK}")),
        "{summary}"
    );
}

#[test]
fn proofs() {
    // The first edit would change what gcc is given, so the whole plan fails and each step needs a proof.
    let recipes = repeated(PROOFS + 10, |n| format!("\tnvcc -G -c {n}.cu\n"));
    let report = check(
        "Makefile",
        format!("F = -G\nall:\n\tgcc $F a.c\n\tnvcc $F -c a.cu\n{recipes}"),
    );
    let count = |safety| {
        report
            .diagnostics()
            .iter()
            .filter(|found| found["fix"]["safety"] == safety)
            .count()
    };
    assert_eq!([count("unsafe"), count("shown")], [PROOFS - 1, 12]);
}

/// A prelude that puts first on `PATH` a `program` that never answers.
fn stalling(program: &str) -> String {
    let script = r#"#!/bin/sh\n[ "$1" = --version ] || exec sleep 300\n"#;
    format!("printf '{script}' >{program}; chmod +x {program}; PATH=$PWD:$PATH; unset CARGO")
}

#[test]
#[ignore = "waits for 20 seconds"]
fn cargo_wait() {
    let project = Project::new();
    project
        .write("Cargo.toml", "[package]\nname = \"a\"\n")
        .write("build.rs", "fn main() { cc::Build::new().cuda(true); }");
    let run = capped_after(
        &project,
        &stalling("cargo"),
        &["check", "Cargo.toml", "--format", "json"],
    );
    assert_refused(&run.report(), CARGO_WAIT.as_secs());
}

#[test]
#[ignore = "waits for two minutes"]
fn nvdisasm_wait() {
    let arguments = [
        "inspect",
        "lineinfo.o",
        "--lines",
        "saxpy",
        "--sass",
        "--format",
        "json",
    ];
    let run = capped_after(&Project::with_fixtures(), &stalling("nvdisasm"), &arguments);
    assert_refused(&run.report(), NVDISASM_WAIT.as_secs());
}

#[test]
#[ignore = "waits for 20 seconds"]
fn nvidia_smi_wait() {
    let run = capped_after(
        &Project::new(),
        &stalling("nvidia-smi"),
        &["check", "--gpu", "native"],
    );
    assert!(
        run.status == 2 && run.says(&format!("limit of {}", NVIDIA_SMI_WAIT.as_secs())),
        "{run}"
    );
}

#[test]
fn symlink_loops_hang_nothing() {
    let project = Project::new();
    let makefile = "-include self\nall: ; nvcc -arch=sm_90 -lineinfo $(shell find -L . -name '*.cu') $(wildcard */*.cu)\n";
    project
        .write("Makefile", makefile)
        .write("d/a.cu", "")
        .write("plain.o", fixture("plain.o"));
    for (link, target) in [
        ("self", "self"),
        ("d/up", ".."),
        ("a.o", "b.o"),
        ("b.o", "a.o"),
    ] {
        symlink(target, project.path(link)).unwrap();
    }
    let report = capped(&project, &["check"]);
    assert_eq!(report.only_diagnostic()["path"], "plain.o");
    let report = capped(&project, &["check", "a.o"]);
    assert_eq!((report.status, report.unchecked()), (2, vec!["a.o"]));
}

#[test]
fn a_named_pipe_is_never_opened() {
    let project = Project::new();
    project
        .write("folder/plain.o", fixture("plain.o"))
        .write("Makefile", format!("include pipe\nall: ; {GOOD}"))
        .write("build.ninja", "include pipe\n")
        .write("a.sh", format!(". ./pipe\n{PLAIN}"))
        .write("a.log", "nvcc -optf pipe -c a.cu\n");
    let pipes = [
        "pipe",
        "folder/pipe.o",
        "folder/Makefile",
        "folder/compile_commands.json",
        "folder/.gitignore",
    ];
    assert!(
        support::program("mkfifo")
            .args(pipes.map(|name| project.path(name)))
            .status()
            .unwrap()
            .success()
    );
    // Waiting takes no CPU time, so a watchdog ends a run that hangs.
    let watchdog =
        "(for i in $(seq 30); do sleep 1; kill -0 $$ || exit; done; kill $$) >/dev/null 2>&1 &";
    let run = |name| capped_after(&project, watchdog, &["check", name]);
    for name in ["pipe", "Makefile", "build.ninja", "a.log"] {
        let run = run(name);
        assert!(run.status == 2 && run.says("pipe"), "{name}: {run}");
    }
    for (name, said) in [
        ("folder", "plain.o"),
        ("a.sh", "pipe` sets no compiler flag"),
    ] {
        let run = run(name);
        assert!(run.status == 1 && run.says(said), "{name}: {run}");
    }
}

#[test]
fn a_full_disk_during_a_fix_loses_nothing() {
    let makefile = format!("all: ; {PLAIN}{}", "# padding\n".repeat(1000));
    for blocks in [0, 1] {
        let project = Project::new();
        project.write("Makefile", &makefile);
        // With the signal ignored, a write past the cap fails as it does on a full disk.
        let run = capped_after(
            &project,
            &format!("trap '' XFSZ; ulimit -f {blocks}"),
            &["check", "--fix"],
        );
        assert!(
            run.status == 1 && run.says("could not fix Makefile"),
            "{run}"
        );
        assert_eq!(
            fs::read_to_string(project.path("Makefile")).unwrap(),
            makefile
        );
        assert_eq!(fs::read_dir(project.path("")).unwrap().count(), 1);
    }
}

#[test]
fn the_number_of_threads_changes_no_output() {
    let project = Project::with_fixtures();
    project
        .write("cut.o", &fixture("lineinfo.o")[..2000])
        .write("Makefile", format!("all: ; {PLAIN}"));
    // Large enough for images, kernels and entries each to be shared out.
    let module = |m| {
        let ptx = ".version 8.0\n.target sm_90\n".to_owned()
            + &repeated(600, |k| format!(".entry k{m}_{k}() {{ {:64} }}\n", ""));
        fatbin(1, &ptx, ptx.len() as u64)
    };
    let entry = |n| serde_json::json!({"directory": "/b", "command": format!("nvcc -line{} -c {n}.cu $X{}", n % 7, n % 3)});
    project
        .write("many.fatbin", Vec::from_iter((0..8).flat_map(module)))
        .write(
            "compile_commands.json",
            serde_json::Value::from_iter((0..1500).map(entry)).to_string(),
        );
    for command in ["check", "why", "inspect"] {
        for format in ["human", "json"] {
            let [one, eight] = [1, 8].map(|threads| {
                let prelude = format!("export RAYON_NUM_THREADS={threads}");
                capped_after(&project, &prelude, &[command, ".", "--format", format]).to_string()
            });
            assert!(
                one.contains("saxpy") && (format == "human" || one.contains("k7_599")),
                "{one}"
            );
            assert_eq!(one, eight);
        }
    }
}

#[test]
fn process_output_bytes() {
    let project = Project::new();
    project.write("Makefile", "all:\n\tnvcc -lineinfo $(shell yes) -c a.cu\n");
    // While the buffer grows, the allocator reserves addresses for several copies of it.
    let arguments = ["check", "--run-shell", "--format", "json"];
    let run = capped_after(&project, "ulimit -S -v 4194304 2>/dev/null", &arguments);
    assert_refused(&run.report(), PROCESS_OUTPUT_BYTES);
}

#[test]
#[ignore = "waits for a minute"]
fn shell_wait() {
    let project = Project::new();
    project.write(
        "Makefile",
        "all:\n\tnvcc -lineinfo $(shell sleep 1000) -c a.cu\n",
    );
    assert_refused(
        &capped(&project, &["check", "--run-shell"]),
        SHELL_WAIT.as_secs(),
    );
}

const EXTENSION: &str =
    "from torch.utils.cpp_extension import CUDAExtension\nCUDAExtension('a', ['a.cu'])\n";
const CMAKE_TARGET: &str = "project(p CUDA)\nadd_library(a a.cu)\n";

#[test]
fn declared_work() {
    let doubled = |first: &str, line: &str| first.to_owned() + &line.repeat(64);
    let properties = doubled("<A>-O3 -lineinfo</A>", "<A>$(A)$(A)</A>");
    for (name, content) in [
        (
            "CMakeLists.txt",
            CMAKE_TARGET.to_owned() + &doubled("set(a -lineinfo)\n", "set(a \"${a} ${a}\")\n"),
        ),
        (
            "setup.py",
            EXTENSION.to_owned() + &doubled("a = ['-O3']\n", "a = a + a\n"),
        ),
        (
            "a.vcxproj",
            format!(
                "<Project><PropertyGroup>{properties}</PropertyGroup><ItemGroup><CudaCompile Include=\"a.cu\"/></ItemGroup></Project>"
            ),
        ),
    ] {
        assert_refused(&check(name, content), DECLARED_WORK);
    }
}

#[test]
fn declared_depth() {
    let deep = DECLARED_DEPTH + 1;
    for (name, content) in [
        (
            "CMakeLists.txt",
            CMAKE_TARGET.to_owned() + "function(f)\nf()\nendfunction()\nf()\n",
        ),
        (
            "setup.py",
            format!("{EXTENSION}a = {}1", "-".repeat(PYTHON_BYTES - 100)),
        ),
        (
            "setup.py",
            format!(
                "{EXTENSION}def f(): {}{}",
                "[".repeat(PYTHON_BYTES / 3),
                "]".repeat(PYTHON_BYTES / 3)
            ) + "\nf()",
        ),
        (
            "setup.py",
            format!("{EXTENSION}a = {}1", "not ".repeat(PYTHON_BYTES / 5)),
        ),
        (
            "setup.py",
            format!("{EXTENSION}a = f{}", "(1,)".repeat(PYTHON_BYTES / 5)),
        ),
        (
            "a.vcxproj",
            format!("{}<CudaCompile Include=\"a.cu\"/>", "<a>".repeat(deep)),
        ),
    ] {
        assert_refused(&check(name, content), DECLARED_WORK);
    }
}

#[test]
fn python_bytes() {
    assert_refused(
        &check("setup.py", EXTENSION.to_owned() + &"#".repeat(PYTHON_BYTES)),
        PYTHON_BYTES,
    );
}

#[test]
fn resolve_copies_a_line_that_is_too_long_to_search() {
    let (project, long) = (Project::with_fixtures(), "x".repeat(3 * LINE_BYTES));
    project.write("a.log", format!("{long}\nsaxpy+0x50\n"));
    let run = capped_after(&project, "", &["resolve", "lineinfo.o", "a.log"]);
    assert!(run.stdout.starts_with(&long) && run.stdout.ends_with("saxpy.cu:3\n"));
    assert!(
        run.status == 2 && run.stderr.contains(&format!("limit of {LINE_BYTES}")),
        "{}",
        run.stderr
    );
}

#[test]
fn resolve_counts_unknown_names_in_linear_time() {
    let project = Project::with_fixtures();
    let crowded = "(a)+1 ".repeat(20_000) + &")+1".repeat(20_000);
    project.write(
        "a.log",
        repeated(20_000, |number| format!("k{number}+0x10\n")) + &crowded,
    );
    let run = capped_after(&project, "", &["resolve", "lineinfo.o", "a.log"]);
    assert!(
        run.status == 2 && run.stderr.contains("could not resolve 19990 more"),
        "{}",
        run.stderr
    );
}
