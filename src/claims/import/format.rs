use crate::domain::names;

names! {
    /// The form of a file. Any gives a plan, and all but `List`, `Pytest` and `Nextest` give results too.
    #[non_exhaustive]
    pub enum Format {
        /// JUnit XML. An id is `classname::name`, or `name` where there is no class.
        Junit = "junit",
        /// SWE-bench's final report, its report of one instance, or a leaderboard's results.
        Swebench = "swebench",
        /// An Inspect log, as `.eval` or `.json`. With several epochs an id is `SAMPLE_epoch_N`.
        Inspect = "inspect",
        /// One JSON object a line.
        Jsonl = "jsonl",
        /// Separated values, with a header.
        Csv = "csv",
        /// One id a line.
        List = "list",
        /// An array of rows. A plan may also be an array of ids, or an object keyed by id.
        Json = "json",
        /// What `pytest --collect-only -q` prints.
        Pytest = "pytest",
        /// What `cargo nextest list` prints, in any of its message formats.
        Nextest = "nextest",
        /// Visual Studio's test results, as `dotnet test --logger trx` writes. An id is `Class.Name`.
        Trx = "trx",
        /// NUnit's XML, of version 2 or 3. An id is the test's full name.
        Nunit = "nunit",
        /// xUnit.net's XML. An id is `Class.Name`.
        Xunit = "xunit",
        /// The Common Test Report Format. An id is the test's name.
        Ctrf = "ctrf",
        /// What `go test -json` prints. An id is `package::Test`.
        Gotest = "gotest",
        /// The Test Anything Protocol. An id is a test point's description, after those of its parents.
        Tap = "tap",
        /// A Parquet table.
        Parquet = "parquet",
        /// A sheet of an Excel workbook, with a header.
        Xlsx = "xlsx",
    }
}
