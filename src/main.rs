//! The `seaworthy` program.

fn main() -> std::process::ExitCode {
    seaworthy::run(std::env::args_os())
}
