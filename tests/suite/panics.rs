//! A panic in a host's serde code is an error, wherever the engine runs that code.

use sealbook::sim::Disk;
use sealbook::{Capability, Context, Error, Options, Record, Reducer, Refusal};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

const UNREADABLE: &str = "unreadable";
const UNWRITABLE: &str = "unwritable";

/// A text. If `BUGGY`, its serde code panics on two of them.
#[derive(Default)]
struct Note<const BUGGY: bool>(String);

impl<const BUGGY: bool> Serialize for Note<BUGGY> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        assert!(!(BUGGY && self.0 == UNWRITABLE), "a bug in the host");
        self.0.serialize(to)
    }
}

impl<'de, const BUGGY: bool> Deserialize<'de> for Note<BUGGY> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let text = String::deserialize(from)?;
        assert!(!(BUGGY && text == UNREADABLE), "a bug in the host");
        Ok(Self(text))
    }
}

impl<const BUGGY: bool> Record for Note<BUGGY> {
    const KIND: u32 = 1024;
    const NAME: &str = "note";
    const TOPIC: Option<fn(&Self) -> &str> = Some(|note| &note.0);
}

/// The state is the last note.
impl<const BUGGY: bool> Reducer for Note<BUGGY> {
    const NAME: &str = "notes";
    type Record = Self;
    type Change = Option<Self>;

    fn capabilities() -> Vec<Capability<Self>> {
        vec![Capability::version(1).record::<Self>()]
    }

    fn check(&self, mut notes: Vec<Self>, _: &Context<'_>) -> Result<Option<Self>, Refusal> {
        Ok(notes.pop())
    }

    fn apply(&mut self, last: Option<Self>) {
        *self = last.unwrap_or_default();
    }
}

type Buggy = Note<true>;
type Sound = Note<false>;

#[track_caller]
fn assert_panicked<T>(outcome: sealbook::Result<T>) {
    assert!(matches!(outcome, Err(Error::Panicked(message)) if message == "a bug in the host"));
}

#[test]
fn a_panic_in_a_records_serde_code_fails_the_commit_and_stores_nothing() {
    let options = Options::new().reducer::<Buggy>().disk(&Disk::new(0));
    let ledger = options.create("run").unwrap();
    assert_panicked(ledger.commit(&Note::<true>(UNREADABLE.into())));
    assert!(matches!(ledger.commit(&Buggy::default()), Err(Error::Halted(_))));
    drop(ledger);

    let ledger = options.open("run").unwrap();
    assert_panicked(ledger.commit(&Note::<true>(UNWRITABLE.into())));
    assert_panicked(ledger.parse_json(r#"{"type": "note", "data": "unreadable"}"#));
    assert_eq!(options.verify("run").unwrap().transactions, 1);
}

#[test]
fn a_panic_while_decoding_a_stored_record_or_snapshot_reaches_no_reader() {
    let disk = Disk::new(0);
    let ledger = Options::new().reducer::<Sound>().disk(&disk).create("run").unwrap();
    // Enough for a snapshot.
    ledger.commit(&Note::<false>("x".repeat(300_000))).unwrap();
    let seq = ledger.commit(&Note::<false>(UNREADABLE.into())).unwrap().seq;
    ledger.close().unwrap();

    let options = Options::new().reducer::<Buggy>().disk(&disk);
    let reader = options.read("run").unwrap();
    let entry = reader.entry(seq).unwrap().unwrap();
    assert_panicked(entry.records_of::<Buggy>().next().unwrap());
    assert_eq!(entry.records().next().unwrap().to_json(), None);
    assert_eq!(reader.entries(..).about::<Buggy>(UNREADABLE).count(), 1);
    assert_panicked(reader.state());
    assert_panicked(options.open("run"));
}
