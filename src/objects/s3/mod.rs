//! The clients for S3.

mod headers;
mod settings;
mod uploader;

use object_store::ObjectStore;
use object_store::path::Path;
use object_store::prefix::PrefixStore;
pub(super) use settings::{RETRIES, redacted, warnings};
pub(super) use uploader::Uploader;

use crate::{Error, Result};

/// A client that reads, and one that writes. Nothing is sent yet.
///
/// They are two because the HTTP client's read time-out starts again with each byte of a download,
/// as it should, but runs through the whole of an upload.
pub(super) fn clients(bucket: &str, prefix: Path) -> Result<(Box<dyn ObjectStore>, Uploader)> {
    let settings::Settings { builder, options, patience } = settings::from_environment(bucket)?;
    let unusable = |error: object_store::Error| Error::Invalid(redacted(&error));
    let for_reads = options.clone().with_read_timeout(patience);
    let reader = builder.clone().with_client_options(for_reads).build().map_err(unusable)?;
    let for_writes = options.with_read_timeout_disabled();
    let builder = builder.with_client_options(for_writes).with_credentials(reader.credentials().clone());
    let writer = PrefixStore::new(builder.build().map_err(unusable)?, prefix.clone());
    Ok((Box::new(PrefixStore::new(reader, prefix)), Uploader::new(Box::new(writer), patience)))
}
