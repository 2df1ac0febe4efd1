//! The `sealbook` binary.

fn main() -> std::process::ExitCode {
    sealbook::cli::main()
}
