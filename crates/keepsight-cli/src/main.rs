//! The `keepsight` command.

fn main() -> std::process::ExitCode {
    keepsight_cli::run(std::env::args_os()).into()
}
