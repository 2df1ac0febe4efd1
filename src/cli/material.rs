use std::io::{self, BufReader};
use std::path::PathBuf;

use crate::material::{self, Privacy};
use crate::{Digest, Error};
use clap::Subcommand;
use serde::Serialize;
use serde_json::json;

use crate::cli::access::{Reading, Writing};
use crate::cli::exit::{Exit, Outcome};
use crate::cli::input::Input;
use crate::cli::output::{Output, count, list, write_file};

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
        #[arg(long, default_value = "file")]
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

#[derive(Serialize)]
struct Listed {
    #[serde(flatten)]
    material: material::Material,
    available: bool,
}

impl Material {
    pub fn run(self, out: &mut Output) -> Outcome {
        match self {
            Self::Put { writing, file, role, private } => {
                let (input, privacy) = (Input::open(&file)?, if private { Privacy::Private } else { Privacy::Public });
                let digest = writing.with(|ledger| material::put(ledger, &role, privacy, input.bytes))?;
                out.report(&json!({"digest": digest}), |text| text.line(digest))?;
            }
            Self::Get { reading, digest, output } => {
                reading.check_apart(&output)?;
                let mut contents = BufReader::with_capacity(1 << 20, material::get(&reading.reader()?, digest)?);
                let bytes = write_file(&output, |file| io::copy(&mut contents, file))?;
                if output.as_os_str() != "-" {
                    out.report(&json!({"bytes": bytes}), |_| ())?;
                }
            }
            Self::List { reading } => list_all(&reading.reader()?, out)?,
            Self::Forget { writing, digest, reason } => {
                let seq = writing.with(|ledger| material::forget(ledger, digest, &reason))?.map(|receipt| receipt.seq);
                out.report(&json!({"seq": seq}), |text| match seq {
                    Some(seq) => text.line(format_args!("Erased {digest}, in transaction {seq}.")),
                    None => text.line(format_args!("{digest} is forgotten already.")),
                })?;
            }
        }
        Ok(Exit::Yes)
    }
}

fn list_all(reader: &crate::Reader, out: &mut Output) -> crate::Result<()> {
    let listed = |material: material::Material| match material.open(reader) {
        Err(Error::Unavailable { .. }) => Ok(Listed { material, available: false }),
        opened => opened.map(|_| Listed { material, available: true }),
    };
    let all = reader.state()?.all_material().map(listed).collect::<Result<Vec<_>, _>>()?;
    out.report(&json!({"material": all}), |text| {
        for Listed { material, available } in &all {
            let standing = match (material.forgotten, available) {
                (true, _) => "forgotten",
                (_, false) => "unavailable",
                _ if material.private => "private",
                _ => "public",
            };
            let (size, roles) = (count(material.bytes, "byte"), list(&material.roles));
            text.line(format_args!("{}  {standing:<11}  {size}  {roles}", material.digest));
        }
    })
}
