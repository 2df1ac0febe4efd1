//! Growing a buffer with zeros.

static ZEROS: [u8; 8192] = [0; 8192];

/// Like `Vec::resize`, which in an unoptimised build writes a byte at a time, and so would take most of the tests' time.
pub(crate) fn resize(bytes: &mut Vec<u8>, len: usize) {
    bytes.truncate(len);
    bytes.reserve(len - bytes.len());
    while bytes.len() < len {
        bytes.extend_from_slice(ZEROS.get(..len - bytes.len()).unwrap_or(&ZEROS));
    }
}
