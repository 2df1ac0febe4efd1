use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use wal_format::{RecordView, payload};

use crate::Result;
use crate::ledger::Record;
use crate::ledger::schema::catalog::Schema;
use crate::ledger::schema::declaration::Declaration;
use crate::ledger::schema::record::RecordType;
use crate::ledger::schema::registry::records::{LedgerCreated, Upgraded};
use crate::wal::{Files, Scan};

/// Looks up record types by their codes, for reading without replay.
pub(in crate::ledger) struct TypeNames {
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
        if let Some(known) = self.known(record) {
            return known.name;
        }
        let declared = self.declared.get_or_init(|| self.read_declared());
        declared.get(&(record.kind, record.version)).map_or("unknown", String::as_str)
    }

    /// A name is a courtesy, so a segment that cannot be read is left for the scan itself to report.
    fn read_declared(&self) -> BTreeMap<(u32, u8), String> {
        let Some(files) = &self.files else { return BTreeMap::new() };
        let segments = files.segments().unwrap_or_default();
        let declarations = segments.into_iter().flat_map(|segment| declared_in(files, segment).unwrap_or_default());
        let records = declarations.flat_map(|declared| declared.records);
        records.map(|record| ((record.kind, record.version), record.name)).collect()
    }
}

/// Capabilities are declared only by the first transaction of a segment, which may be unconfirmed.
pub(super) fn declared_in(files: &Files, segment: u64) -> Result<Vec<Declaration>> {
    let mut scan = Scan::from_seq(files, segment, |_| None)?.beside_writer();
    let batch = match scan.next()? {
        Some(batch) => Some(Arc::new(batch)),
        None => scan.tail()?.unconfirmed,
    };
    let Some(batch) = batch else { return Ok(Vec::new()) };
    let mut declarations = Vec::new();
    for record in batch.get(0).into_iter().flat_map(|first| first.view.records()) {
        match record.kind {
            LedgerCreated::KIND => {
                let created = payload::decode::<LedgerCreated>(record.payload);
                declarations.extend(created.into_iter().flat_map(|created| created.capabilities));
            }
            Upgraded::KIND => {
                declarations.extend(payload::decode::<Upgraded>(record.payload).map(|upgraded| upgraded.capability));
            }
            _ => {}
        }
    }
    Ok(declarations)
}
