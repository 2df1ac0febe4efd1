//! The schemas of the ledger's types that write their JSON by hand.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator};

use crate::{Digest, Entry, Json};

/// A transaction.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
struct Transaction {
    /// Its sequence number.
    seq: u64,
    /// Its digest, which also commits to every transaction before it.
    digest: Digest,
    /// The writer's clock, in RFC 3339.
    time: Option<String>,
    /// The name that it is written under.
    authority: String,
    /// Whether that name's key signed it.
    signed: bool,
    /// Its retry key.
    key: Option<String>,
    records: Vec<Record>,
}

#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
struct Record {
    /// The name of its type.
    r#type: String,
    /// The version of its type, unless that is 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<u32>,
    /// Its fields, or null if this program cannot interpret it.
    data: Json,
    /// The code of its type, if this program cannot interpret it.
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<u32>,
    /// Its bytes in base64, if this program cannot interpret it.
    #[serde(skip_serializing_if = "Option::is_none")]
    bytes: Option<String>,
}

impl JsonSchema for Entry {
    fn schema_name() -> Cow<'static, str> {
        Transaction::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        Transaction::json_schema(generator)
    }
}
