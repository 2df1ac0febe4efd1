mod describe;
mod look;
mod record;

super::set::commands! {
    /// Reproduce, shrink and keep counterexamples, and gate releases on them
    ///
    /// An INSTANCE or a SEMANTIC_ID may be cut to its first six digits or more. An INSTANCE may also be
    /// a property's name, for its newest. Programs run with your rights: this is not a sandbox.
    #[command(after_help = "Example:
  sealbook witness property run spec.toml
  sealbook witness submit run INSTANCE case.json --allow-exec
  sealbook witness reapply run SEMANTIC_ID FIXED_INSTANCE --allow-exec
  sealbook witness gate run FIXED_INSTANCE")]
    Witness {
        Property(record::Property),
        Submit(record::Submit),
        Reapply(record::Reapply),
        Waive(record::Waive),
        Gate(look::Gate),
        List(look::List),
        Show(look::Show),
        Replay(look::Replay),
    }
}
