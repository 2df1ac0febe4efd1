//! A ledger in which every transaction has a retry key.

use anyhow::Result;
use sealbook::events::{Body, Event};
use sealbook::{Options, Transaction};
use serde_json::json;

use crate::command::{Folder, compare};

const KEYS: [u64; 3] = [100_000, 1_000_000, 10_000_000];

fn stream_of(number: u64, keys: u64) -> &'static str {
    if number.is_multiple_of(keys / 10) { "short" } else { "long" }
}

fn filled(keys: u64) -> Result<Folder> {
    let folder = Folder::new()?;
    let ledger = Options::built_in().create(folder.path("run"))?;
    for number in 0..keys {
        let event = Event::new(stream_of(number, keys), Body::of(&number)?);
        drop(ledger.submit(Transaction::from(&event).key(format!("job-{number}")))?);
    }
    ledger.close()?;
    folder.sign().map(|()| folder)
}

pub fn run() -> Result<()> {
    println!("\n{KEYS:?} retry keys");
    let folders = KEYS.map(filled).into_iter().collect::<Result<Vec<_>>>()?;
    compare(&folders, 21, |size, round| {
        let keys = KEYS[size];
        let line = |number: u64, stream| {
            json!({"key": format!("job-{number}"), "type": "event", "data": {"stream": stream, "body": number}})
                .to_string()
        };
        let old = fastrand::u64(..keys);
        folders[size].write("new", line(keys + round, "long"))?;
        folders[size].write("again", line(old, stream_of(old, keys)))?;
        Ok(vec![
            ("status", "status run".into()),
            ("append, a new key", "append run new".into()),
            ("append, a retry", "append run again".into()),
            ("prove", format!("prove run {old} --checkpoint note")),
            ("a stream of ten events", "log run --stream short".into()),
        ])
    })?;
    compare(&folders, 1, |_, _| Ok(vec![("verify", "verify run".into())]))
}
