mod commit;
mod import;
mod judge;
mod look;
mod markdown;
mod record;
mod verdict;
mod words;

super::set::commands! {
    /// Show that every planned item has a result, and what the results are
    #[command(after_help = "Example:
  sealbook claim commit run nightly --assignments plan.txt --signing-key evals.key
  sealbook claim import run nightly results.xml
  sealbook claim export run nightly --output nightly.json --close --signing-key evals.key
  sealbook claim verify nightly.json --key VKEY --strict")]
    Claim {
        Commit(commit::Commit),
        Import(import::Import),
        Start(record::Start),
        Record(record::Record),
        Open(record::Open),
        Openings(record::Openings),
        List(look::List),
        Items(look::Items),
        Diff(look::Diff),
        Check(judge::Check),
        Close(judge::Close),
        Export(judge::Export),
        Verify(judge::Verify),
    }
}
