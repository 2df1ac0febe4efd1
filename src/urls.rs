//! Which kind of ledger a URL names.

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::sync::Arc;

use parking_lot::Mutex;

use crate::ledger::Connector;
use crate::storage::{Process, Storage};
use crate::{Error, Options, Result};

impl Options {
    /// Lets a URL stand wherever the path of a ledger does.
    ///
    /// | URL | Is | Needs the feature |
    /// |---|---|---|
    /// | `http://`, `https://` | A served ledger. The token comes from `SEALBOOK_TOKEN` | `client` |
    /// | `s3://`, `file://` | A ledger in a bucket. The keys come from the `AWS_*` variables | `mirror` |
    ///
    /// A server checks the rules itself, so it takes only the records of built-in domains. A bucket takes a host's too.
    #[must_use]
    pub fn allow_urls(mut self) -> Self {
        self.connector = Some(Arc::new(Connections { made_by: Process::current(), by_url: Mutex::default() }));
        self
    }
}

/// The clones of some options share a connection to each URL, and what has been fetched through it.
struct Connections {
    made_by: Process,
    by_url: Mutex<HashMap<String, Arc<dyn Storage>>>,
}

impl Connector for Connections {
    fn connect(&self, options: &Options, url: &str) -> Result<Arc<dyn Storage>> {
        if !self.made_by.is_current() {
            return connect(options, url);
        }
        let mut by_url = self.by_url.lock();
        match by_url.get(url) {
            Some(known) => Ok(known.clone()),
            None => connect(options, url).inspect(|new| drop(by_url.insert(url.into(), new.clone()))),
        }
    }
}

impl Drop for Connections {
    /// A forked child lacks the threads that closing them would wait for.
    fn drop(&mut self) {
        if !self.made_by.is_current() {
            std::mem::forget(std::mem::take(self.by_url.get_mut()));
        }
    }
}

#[allow(unused_variables, reason = "a build may have neither kind")]
fn connect(options: &Options, url: &str) -> Result<Arc<dyn Storage>> {
    match url.split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase()).as_deref() {
        Some("http" | "https") => cfg_select! {
            feature = "client" => Ok(Arc::new(crate::ledger::Link::to(crate::client::Served::at(url, options)?))),
            _ => Err(lacks_feature("a served ledger", "client")),
        },
        Some("s3" | "file") => cfg_select! {
            feature = "mirror" => Ok(Arc::new(crate::ledger::Link::to(crate::bucket::Bucket::at(url)?))),
            _ => Err(lacks_feature("an object store", "mirror")),
        },
        _ => Err(Error::invalid(
            "a ledger is a directory, or a URL that starts with http://, https://, s3:// or file://",
        )),
    }
}

#[allow(dead_code, reason = "a build may have both kinds")]
fn lacks_feature(what: &str, feature: &str) -> Error {
    let how =
        format!("this build cannot; install one that can with `cargo install --locked --path . --features {feature}`");
    Error::io("use", what, io::Error::new(ErrorKind::Unsupported, how))
}
