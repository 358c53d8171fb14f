//! The `lineinfo-lint` executable. It selects the allocator and calls the library.

// With the system allocator, a large run spends over a quarter of its time on page faults.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    lineinfo_lint::main()
}
