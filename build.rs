//! Builds the helper library of `run`, which the program embeds.

use std::env;
use std::path::PathBuf;
use std::process::Command;

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=src/watch/helper");
    println!("cargo::rustc-check-cfg=cfg(can_trace)");
    let variable = |name| env::var(name).unwrap_or_default();
    let library = PathBuf::from(variable("OUT_DIR")).join("helper.so");
    std::fs::write(&library, [])?;
    if variable("CARGO_CFG_TARGET_OS") != "linux"
        || !matches!(&*variable("CARGO_CFG_TARGET_ARCH"), "x86_64" | "aarch64")
    {
        return Ok(());
    }
    println!("cargo::rustc-cfg=can_trace");
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.args(["src/watch/helper/lib.rs", "--crate-type=cdylib"]);
    rustc.args(["--edition=2024", "--target", &variable("TARGET")]);
    rustc.args(["-Copt-level=2", "-Cpanic=abort", "-Cstrip=symbols"]);
    // The library has no C library to call, so a missing function must fail here and not in use.
    rustc.args(["-Ctarget-feature=-crt-static", "-Clink-arg=-nostdlib"]);
    rustc.arg("-Clink-arg=-Wl,--no-undefined");
    if variable("CARGO_CFG_TARGET_ARCH") == "aarch64" {
        // Atomic operations would otherwise ask the C library which instructions the processor has.
        rustc.arg("-Ctarget-feature=-outline-atomics");
    }
    // `core` names this function, but nothing unwinds.
    rustc.args(["-Clink-arg=-Wl,--defsym=rust_eh_personality=0", "-o"]);
    rustc.arg(&library);
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    let built = rustc.output()?;
    if !built.status.success() {
        println!("cargo::warning=the helper library was not built, so `run` cannot watch NVRTC");
        for line in String::from_utf8_lossy(&built.stderr).lines() {
            println!("cargo::warning={line}");
        }
        std::fs::write(&library, [])?;
    }
    Ok(())
}
