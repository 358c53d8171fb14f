#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    lineinfo_lint::fuzzing::Target::Dump.run(bytes);
});
