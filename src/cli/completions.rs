use clap::{Args, CommandFactory};
use serde_json::json;

use crate::cli::exit::Outcome;
use crate::cli::output::Output;

/// Print a script that completes these commands in a shell
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook completions bash > ~/.local/share/bash-completion/completions/sealbook")]
pub struct Completions {
    /// The shell
    #[arg(ignore_case = true)]
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self, out: &mut Output) -> Outcome {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut crate::cli::Cli::command(), "sealbook", &mut script);
        let script = String::from_utf8_lossy(&script);
        out.document(&json!({"script": script}), &script)
    }
}
