mod judge;
mod list;
mod record;
mod verdict;

super::set::commands! {
    /// Show that every planned item has a result
    #[command(after_help = "Example:
  sealbook claim commit run nightly --assignments plan.txt
  sealbook claim import run nightly results.xml
  sealbook claim close run nightly
  sealbook claim export run nightly --output nightly.json
  sealbook claim verify nightly.json")]
    Claim {
        Commit(record::Commit),
        Import(record::Import),
        Open(record::Open),
        List(list::List),
        Check(judge::Check),
        Close(judge::Close),
        Export(judge::Export),
        Verify(judge::Verify),
    }
}
