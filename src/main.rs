//! The `seaworthy` program.

/// Rendering makes many small allocations, for which this is faster than the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    seaworthy::run(std::env::args_os())
}
