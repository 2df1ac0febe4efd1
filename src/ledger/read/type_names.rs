use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use wal_format::RecordView;

use crate::ledger::schema::catalog::Schema;
use crate::ledger::schema::declared::declared_in;
use crate::ledger::schema::record::RecordType;
use crate::wal::Files;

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
