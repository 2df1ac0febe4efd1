use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use wal_format::{RecordView, payload};

use super::Record;
use super::record::RecordType;
use super::registry::records::{LedgerCreated, Upgraded};
use super::schema::Schema;
use crate::Result;
use crate::wal::{Files, Scan};

/// Looks up record types by their codes, for reading without replay.
pub(super) struct TypeNames {
    schema: Arc<Schema>,
    files: Option<Files>,
    /// The names that the ledger declares. They are read when the first unknown record is met.
    declared: OnceLock<BTreeMap<(u32, u8), String>>,
}

impl TypeNames {
    pub fn new(schema: &Arc<Schema>, files: Option<&Files>) -> Self {
        Self { schema: schema.clone(), files: files.cloned(), declared: OnceLock::new() }
    }

    pub fn known(&self, record: &RecordView<'_>) -> Option<&RecordType> {
        self.schema.by_code.get(&(record.kind, record.version))
    }

    pub fn name_of(&self, record: &RecordView<'_>) -> &str {
        let declared = || self.declared.get_or_init(|| self.read_declared()).get(&(record.kind, record.version));
        self.known(record).map(|known| known.name).or_else(|| declared().map(String::as_str)).unwrap_or("unknown")
    }

    /// Capabilities are declared only by the first transaction of a segment. A name is a courtesy,
    /// so a segment that cannot be read is left for the scan itself to report.
    fn read_declared(&self) -> BTreeMap<(u32, u8), String> {
        let mut declarations = Vec::new();
        let Some(files) = &self.files else { return BTreeMap::new() };
        for segment in files.segments().unwrap_or_default() {
            let batch: Result<_> = Scan::from_seq(files, segment, |_| None).and_then(|mut scan| scan.next());
            let Ok(Some(batch)) = batch else { continue };
            for record in batch.get(0).into_iter().flat_map(|first| first.view.records()) {
                match record.kind {
                    LedgerCreated::KIND => declarations.extend(
                        payload::decode(record.payload).into_iter().flat_map(|it: LedgerCreated| it.capabilities),
                    ),
                    Upgraded::KIND => {
                        declarations.extend(payload::decode(record.payload).map(|it: Upgraded| it.capability))
                    }
                    _ => {}
                }
            }
        }
        let records = declarations.into_iter().flat_map(|declared| declared.records);
        records.map(|record| ((record.kind, record.version), record.name)).collect()
    }
}
