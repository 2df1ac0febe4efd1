use crate::wire::{checked, checksummed};
use crate::{Digest, FormatError, LedgerId, Tip};

/// As many as the largest number of a segment has digits.
const ZEROS: &str = "00000000000000000000";

/// The version of the framing that this crate reads and writes.
pub const FORMAT_VERSION: u32 = 1;

const MAGIC: &[u8] = b"SEALBOOK";

/// The first bytes of a segment.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SegmentHeader {
    /// The ledger that the segment belongs to.
    pub ledger: LedgerId,
    /// The chain before the segment's first transaction.
    pub start: Tip,
}

impl SegmentHeader {
    /// The size of the header.
    pub const LEN: usize = 72;

    /// The header's bytes.
    pub fn encode(&self) -> [u8; Self::LEN] {
        let (version, seq) = (FORMAT_VERSION.to_le_bytes(), self.start.next_seq.to_le_bytes());
        checksummed(&[], &[MAGIC, &version, self.ledger.as_bytes(), &seq, self.start.digest.as_bytes()])
    }

    /// Reads the header at the front of `bytes`.
    ///
    /// # Errors
    /// If it is not whole, or is whole and of another format version.
    pub fn decode(bytes: &[u8]) -> Result<Self, FormatError> {
        let mut fields = checked::<{ Self::LEN }>("segment header", &[], MAGIC, bytes)?;
        match fields.u32()? {
            FORMAT_VERSION => Ok(Self {
                ledger: LedgerId::from_bytes(fields.array()?),
                start: Tip { next_seq: fields.u64()?, digest: Digest::from_bytes(fields.array()?) },
            }),
            other => Err(FormatError::UnknownVersion(other)),
        }
    }
}

/// The name of the file of the segment that starts at `first_seq`. Names sort in log order.
pub fn segment_file_name(first_seq: u64) -> String {
    // Zero padding by `format!` takes several times as long, and every open of a segment comes here.
    let digits = first_seq.to_string();
    [ZEROS.split_at(digits.len()).1, &digits, ".seg"].concat()
}

/// The segment that a file holds, or `None` for a name that is not a segment's.
pub fn segment_of_file_name(name: &str) -> Option<u64> {
    name.strip_suffix(".seg").filter(|digits| digits.len() == ZEROS.len() && !digits.starts_with('+'))?.parse().ok()
}
