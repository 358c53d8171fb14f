// With the system's allocator, over a quarter of a large run is the kernel supplying memory a page at a time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    lineinfo_lint::main()
}
