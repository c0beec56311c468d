//! The `threadle` command.

fn main() -> std::process::ExitCode {
    threadle::cli::main()
}
