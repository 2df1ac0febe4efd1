//! The headers that C2SP's tlog-tiles asks for. S3 serves an object with those that it was stored with.

use object_store::path::Path;
use object_store::{Attribute, Attributes};

pub(super) fn of(object: &Path) -> Attributes {
    let (content_type, cache_control) = if object.filename() == Some("checkpoint") {
        ("text/plain; charset=utf-8", "no-cache")
    } else if object.parts().any(|part| part.as_ref() == "tile") {
        ("application/octet-stream", "max-age=31536000, immutable")
    } else {
        return Attributes::new();
    };
    Attributes::from_iter([(Attribute::ContentType, content_type), (Attribute::CacheControl, cache_control)])
}
