use std::path::PathBuf;

use clap::Subcommand;

use super::access::{Reading, Writing};
use super::exit::Outcome;
use super::input;
use super::output::{Output, Text, count, list};
use crate::Digest;
use crate::ops::material::{self, Listed, Listing};

/// Keep bytes beside the log, named by their digest
#[derive(Subcommand)]
#[command(after_help = "Example:\n  sealbook material put run prompt.txt --role prompt --private")]
pub enum Material {
    /// Store a file, and print its digest
    #[command(after_help = "Example:\n  sealbook material put run prompt.txt --role prompt --private")]
    Put {
        #[command(flatten)]
        writing: Writing,
        /// The bytes, or - for stdin
        file: PathBuf,
        /// What they are: lower-case letters, digits, `-` or `_`
        #[arg(long, default_value_t = material::Put::default_role())]
        role: String,
        /// Salt the digest, so that the log gives away nothing of the bytes but their number
        #[arg(long)]
        private: bool,
    },
    /// Check material against its digest, and write it out (exit 3 if it is unavailable)
    #[command(after_help = "Example:\n  sealbook material get run DIGEST --output prompt.txt")]
    Get {
        #[command(flatten)]
        reading: Reading,
        /// The digest that `put` printed
        digest: Digest,
        /// Where to write it, or - for stdout
        #[arg(long, value_name = "FILE", default_value = "-")]
        output: PathBuf,
    },
    /// List all the material that was ever stored, and check that it is available
    #[command(after_help = "Example:\n  sealbook material list run")]
    List {
        #[command(flatten)]
        reading: Reading,
    },
    /// Erase material and its salt, and record that; the history still verifies
    #[command(after_help = "Example:\n  sealbook material forget run DIGEST --reason 'retention ended'")]
    Forget {
        #[command(flatten)]
        writing: Writing,
        /// The digest that `put` printed
        digest: Digest,
        /// Why, for the log
        #[arg(long, value_name = "TEXT", default_value = "")]
        reason: String,
    },
}

impl Material {
    pub fn run(self, out: &mut Output) -> Outcome {
        match self {
            Self::Put { writing, file, role, private } => {
                let request = material::Put { file: input::open(&file)?, role, private };
                out.answer(&writing.caller()?, request, |stored, text| text.line(stored.digest))
            }
            Self::Get { reading, digest, output } => {
                reading.check_apart(&output)?;
                out.answer_with_document(reading.caller(), material::Get { digest }, &output, |_, _| ())
            }
            Self::List { reading } => out.answer(&reading.caller(), material::List {}, describe),
            Self::Forget { writing, digest, reason } => {
                out.answer(&writing.caller()?, material::Forget { digest, reason }, |forgotten, text| {
                    match forgotten.seq {
                        Some(seq) => text.line(format_args!("Erased {digest}, in transaction {seq}.")),
                        None => text.line(format_args!("{digest} is forgotten already.")),
                    }
                })
            }
        }
    }
}

fn describe(listing: &Listing, text: &mut Text) {
    for Listed { material, available } in &listing.material {
        let standing = match (material.forgotten, available) {
            (true, _) => "forgotten",
            (_, false) => "unavailable",
            _ if material.private => "private",
            _ => "public",
        };
        let size = count(material.bytes, "byte");
        text.line(format_args!("{}  {standing:<11}  {size}  {}", material.digest, list(&material.roles)));
    }
}
