//! `resolve` on core dumps of a real GPU. The places are those that cuda-gdb gives for the build with lines.

use std::fs;

use crate::resolve::{path, places, resolve};
use crate::support::Project;

const PLAIN: &str = "crashes/plain/drive.nvcudmp";

#[test]
fn a_dump_gets_the_same_places_from_a_build_as_from_its_own_lines() {
    let from_build = resolve("crashes/lines/drive.cubin", &[&path(PLAIN)]);
    assert_eq!(
        (from_build.status, places(&from_build.stdout)),
        (0, vec!["callee.cu:3", "drive.cu:6"]),
        "{from_build}"
    );
    assert!(from_build.stdout.starts_with(
        "Warp Illegal Address on NVIDIA H100 80GB HBM3, in block (0,0,0), thread (0,0,0)\n"
    ));
    assert_eq!(
        resolve("crashes/lines/drive.nvcudmp", &[]).stdout,
        from_build.stdout
    );
}

#[test]
fn an_assertion_has_only_the_place_where_it_stopped() {
    let run = resolve(
        "crashes/lines/kinds.cubin",
        &[&path("crashes/plain/assert.nvcudmp")],
    );
    assert_eq!(
        (run.status, places(&run.stdout)),
        (0, vec!["kinds.cu:5"]),
        "{run}"
    );
    assert!(run.stdout.starts_with("Warp Assert on "), "{run}");
}

#[test]
fn no_line_is_given_for_other_code() {
    let mut edited = fs::read(path("crashes/lines/drive.cubin")).unwrap();
    let code = {
        use object::{Object, ObjectSection};
        let cubin = object::File::parse(&*edited).unwrap();
        cubin
            .section_by_name(".text._Z5storePfl")
            .unwrap()
            .file_range()
            .unwrap()
            .0
    };
    edited[code as usize + 0xb2] ^= 1;
    let project = Project::new();
    project.write("edited.cubin", edited);
    for (binary, why) in [
        (
            vec!["edited.cubin".into()],
            "does not have the machine code that ran on sm_90",
        ),
        (
            vec![path("crashes/lines/kinds.cubin")],
            "does not have this function",
        ),
        (vec![], "rebuild the same source for sm_90"),
    ] {
        let arguments = [vec!["resolve".into()], binary, vec![path(PLAIN)]].concat();
        let run = project.run(&arguments.iter().map(String::as_str).collect::<Vec<_>>());
        assert!(
            run.status == 2 && run.says(why) && places(&run.stdout).is_empty(),
            "{run}"
        );
        assert!(run.says("failed at   store(float*, long)+0xb0\n"), "{run}");
    }
}

#[test]
fn an_exception_with_no_address_is_no_success() {
    use object::read::elf::{ElfFile64, SectionHeader};
    const MULTIPROCESSORS: u32 = 0x8000_000b;
    const BLOCKS: u32 = 0x8000_000d;
    let whole = fs::read(path("crashes/lines/drive.nvcudmp")).unwrap();
    let mut dump = whole.clone();
    let file = ElfFile64::<object::LittleEndian>::parse(whole.as_slice()).unwrap();
    let table = u64::from_le_bytes(whole[40..48].try_into().unwrap()) as usize;
    let order = file.endian();
    for (index, section) in file.elf_section_table().iter().enumerate() {
        let start = section.sh_offset(order) as usize;
        match section.sh_type(order).0 {
            // The warps have ended.
            BLOCKS => dump[table + 64 * index + 4..][..4].fill(0),
            MULTIPROCESSORS => {
                dump[start + 8] = 10;
                let rows = &mut dump[start..][..section.sh_size(order) as usize];
                for row in rows.chunks_mut(section.sh_entsize(order) as usize) {
                    row[12..16].fill(0);
                }
            }
            _ => {}
        }
    }
    let project = Project::new();
    let run = project
        .write("late.nvcudmp", dump)
        .run(&["resolve", "late.nvcudmp"]);
    assert!(
        run.status == 2 && run.says("no address for `Device Illegal Address`"),
        "{run}"
    );
}

#[test]
fn a_dump_that_was_cut_off_is_named() {
    let project = Project::new();
    project.write("cut.nvcudmp", &fs::read(path(PLAIN)).unwrap()[..20_000]);
    let run = project.run(&["resolve", "cut.nvcudmp"]);
    assert!(
        run.status == 2 && run.says("cut.nvcudmp: truncated or damaged"),
        "{run}"
    );
}

#[test]
fn a_dump_in_the_wrong_place_says_where_it_belongs() {
    let swapped = resolve(PLAIN, &[&path("crashes/lines/drive.cubin")]);
    assert!(
        swapped.status == 2 && swapped.says("name the binary first"),
        "{swapped}"
    );
    assert!(
        Project::new()
            .run(&["why", &path(PLAIN)])
            .says("`lineinfo-lint resolve DUMP`")
    );
}
