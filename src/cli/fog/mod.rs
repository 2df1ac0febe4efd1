mod describe;
mod runtime;
mod world;

super::set::commands! {
    /// Coordinate parallel workers through admitted evidence
    #[command(after_help = "Example:
  sealbook fog create run episode-1 --topology topology-1 --authority harness
  sealbook fog evidence run evidence.json
  sealbook fog submit run submission.json
  sealbook fog rebase run footprint.json")]
    Fog {
        Create(runtime::Create),
        Evidence(runtime::Evidence),
        Submit(runtime::Submit),
        Project(runtime::Project),
        Rebase(runtime::Rebase),
        Wait(runtime::Wait),
        Show(runtime::Show),
        Explain(runtime::Explain),
        Map(world::Map),
        Remember(world::Remember),
        Change(world::Change),
        Reminders(world::Reminders),
        Activate(world::Activate),
        Retrieve(world::Retrieve),
    }
}
