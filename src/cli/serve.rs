//! `serve` and `token`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use serde::Serialize;

use super::access::Wait;
use super::exit::Outcome;
use super::input;
use super::output::{Output, complain, count};
use super::trust::{signer, verifier};
use crate::Conclusion;
use crate::operation::{self, Role};
use crate::server::{Cosigner, Listener, Server, Settings, tls_from, tokens};

/// Offer a ledger over HTTP, so that its URL works wherever a directory does
///
/// It prints the URL, and runs until SIGTERM or Ctrl-C. With no tokens it listens only on loopback.
#[derive(Args)]
#[command(after_help = "Examples:
  sealbook serve run
  sealbook serve run --listen 0.0.0.0:7325 --tokens tokens.jsonl --tls-cert cert.pem --tls-key key.pem")]
pub struct Serve {
    /// The ledger's directory, or its bucket's URL
    #[arg(value_name = "LEDGER")]
    ledger: PathBuf,
    /// Where to listen; port 0 picks a free one
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:7325")]
    listen: String,
    /// The file that `sealbook token` keeps; a change to it holds at once
    #[arg(long, value_name = "FILE")]
    tokens: Option<PathBuf>,
    /// Speak HTTPS, with this chain of certificates in PEM
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key, in PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Sign what this authority's tokens write, with the key in this file; may be repeated
    #[arg(long, value_name = "NAME=FILE", value_parser = input::setting, requires = "tokens")]
    sign_for: Vec<(String, String)>,
    #[command(flatten)]
    cosigning: Cosigning,
    #[command(flatten)]
    wait: Wait,
}

#[derive(Args)]
struct Cosigning {
    /// Also cosign other ledgers' checkpoints, with the key in this file
    #[arg(long, value_name = "FILE", requires_all = ["cosign_for", "cosigner_state"])]
    cosigner_key: Option<PathBuf>,
    /// A ledger to cosign for: its origin, and the verifier key of its checkpoints; may be repeated
    #[arg(long, num_args = 2, value_names = ["ORIGIN", "VKEY"], requires = "cosigner_key")]
    cosign_for: Vec<String>,
    /// The folder that remembers what was cosigned; never restore it from a backup
    #[arg(long, value_name = "DIR", requires = "cosigner_key")]
    cosigner_state: Option<PathBuf>,
}

impl Cosigning {
    fn read(self) -> operation::Outcome<Option<Cosigner>> {
        let Some((key, memory)) = self.cosigner_key.zip(self.cosigner_state) else { return Ok(None) };
        let pair = |[origin, key]: &[String; 2]| Ok((origin.clone(), verifier("--cosign-for", key)?));
        let followed = self.cosign_for.as_chunks().0.iter().map(pair).collect::<operation::Outcome<_>>()?;
        Cosigner::new(signer(&key)?, followed, memory).map(Some)
    }
}

impl Serve {
    pub fn run(self, out: &mut Output) -> Outcome {
        #[derive(Serialize)]
        struct Serving<'a> {
            url: &'a str,
        }
        let read_key = |(name, file): (String, String)| Ok((name, signer(file.as_ref())?));
        let key_files = input::by_key("--sign-for", self.sign_for)?;
        let tls = self.tls_cert.zip(self.tls_key).map(|(chain, key)| tls_from(&chain, &key)).transpose()?;
        let is_plain = tls.is_none();
        let server = Server::new(Settings {
            options: self.wait.options(),
            ledger: self.ledger,
            tokens: self.tokens,
            keys: key_files.into_iter().map(read_key).collect::<operation::Outcome<_>>()?,
            cosigner: self.cosigning.read()?,
            note: |note| complain(note),
        })?;
        let listener = Listener::bind(server, &self.listen, tls)?;
        let url = listener.url();
        out.report(&Serving { url: &url }, |text| text.line(&url))?;
        out.flush()?;
        if is_plain && !listener.address.ip().is_loopback() {
            complain("tokens cross the network in the clear; add --tls-cert, unless a proxy in front has TLS");
        }
        listener.run().map(|()| Conclusion::Yes)
    }
}

/// Make a token for a served ledger, or revoke some
///
/// The token is printed once, and the file keeps only its hash. Clients take it from SEALBOOK_TOKEN.
#[derive(Args)]
#[command(after_help = "Examples:
  sealbook token tokens.jsonl --authority ci --role write
  sealbook token tokens.jsonl --authority ci --revoke")]
pub struct Token {
    /// The file for `serve --tokens`, which is made if need be
    file: PathBuf,
    /// The name that its holder writes under
    #[arg(long, value_name = "NAME")]
    authority: String,
    /// What its holder may do
    #[arg(long, ignore_case = true, required_unless_present = "revoke")]
    role: Option<RoleName>,
    /// Remove that authority's tokens, or only those with --role
    #[arg(long)]
    revoke: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum RoleName {
    /// See the log and public material
    Read,
    /// Also add to them
    Write,
    /// Also see private material, and change who writes and what is in force
    Admin,
}

impl From<RoleName> for Role {
    fn from(name: RoleName) -> Self {
        match name {
            RoleName::Read => Self::Read,
            RoleName::Write => Self::Write,
            RoleName::Admin => Self::Admin,
        }
    }
}

impl Token {
    pub fn run(self, out: &mut Output) -> Outcome {
        #[derive(Serialize)]
        struct Made<'a> {
            token: &'a str,
            authority: &'a str,
            role: Role,
        }
        #[derive(Serialize)]
        struct Revoked {
            revoked: usize,
        }
        let authority = &self.authority;
        match self.role.map(Role::from) {
            Some(role) if !self.revoke => {
                let token = &tokens::add(&self.file, authority, role)?;
                out.report(&Made { token, authority, role }, |text| text.line(token))?;
            }
            role => {
                let revoked = tokens::revoke(&self.file, authority, role)?;
                let tokens = count(revoked as u64, "token");
                out.report(&Revoked { revoked }, |text| text.line(format_args!("Revoked {tokens} of {authority:?}.")))?;
            }
        }
        Ok(Conclusion::Yes)
    }
}
