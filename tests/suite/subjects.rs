//! A host's state that is divided by subject.

use std::cell::Cell;
use std::collections::BTreeMap;

use proptest::prelude::*;
use sealbook::sim::Disk;
use sealbook::{Capability, Context, Health, Ledger, Options, Record, Reducer, Refusal, Subjects, Transaction};
use serde::{Deserialize, Serialize};

use crate::support::cases;

#[derive(Debug, Clone, Serialize, Deserialize)]
enum Edit {
    Write { book: u16, page: u16, text: String },
    TearOut { book: u16, page: u16 },
    Burn { book: u16 },
}

impl Record for Edit {
    const KIND: u32 = 1024;
    const NAME: &str = "edit";
}

thread_local! {
    static TEXTS_LOADED: Cell<u64> = const { Cell::new(0) };
}

/// Counts how often one is loaded.
#[derive(Debug, Serialize, Deserialize)]
#[serde(from = "String")]
struct Text(String);

impl From<String> for Text {
    fn from(text: String) -> Self {
        TEXTS_LOADED.set(TEXTS_LOADED.get() + 1);
        Self(text)
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Library(Subjects<u16, Subjects<u16, Text>>);

/// The same state, all in memory.
#[derive(Default, Serialize, Deserialize)]
struct PlainLibrary(BTreeMap<u16, BTreeMap<u16, String>>);

macro_rules! library {
    ($type:ty, |$books:ident, $book:ident, $page:ident, $text:ident| $write:expr) => {
        impl Reducer for $type {
            const NAME: &str = "library";
            const STATE_VERSION: u32 = stringify!($type).len() as u32;
            type Record = Edit;
            type Change = Vec<Edit>;

            fn capabilities() -> Vec<Capability<Edit>> {
                vec![Capability::version(1).record::<Edit>()]
            }

            fn check(&self, edits: Vec<Edit>, _: &Context<'_>) -> Result<Vec<Edit>, Refusal> {
                Ok(edits)
            }

            fn apply(&mut self, edits: Vec<Edit>) {
                let $books = &mut self.0;
                for edit in edits {
                    match edit {
                        Edit::Write { book: $book, page: $page, text: $text } => drop($write),
                        Edit::TearOut { book, page } => drop($books.get_mut(&book).map(|pages| pages.remove(&page))),
                        Edit::Burn { book } => drop($books.remove(&book)),
                    }
                }
            }
        }
    };
}
library!(Library, |books, book, page, text| [books.update(book, |pages| pages.insert(page, Text(text)))].to_vec());
library!(PlainLibrary, |books, book, page, text| books.entry(book).or_default().insert(page, text));

fn on(disk: &Disk) -> Options {
    Options::new().reducer::<Library>().disk(disk)
}

fn create(disk: &Disk) -> Ledger {
    on(disk).capabilities(["library", "vouched-cache"]).create("run").unwrap()
}

fn write(book: u16, page: u16, len: usize) -> Edit {
    Edit::Write { book, page, text: format!("{book} {page} {}", "x".repeat(len)) }
}

/// Runs of edits, so that maps grow past one leaf and shrink back.
fn edits() -> impl Strategy<Value = Vec<Edit>> {
    (0..5u8, 0..3u16, 0..300u16, 1..250u16, prop_oneof![0..40usize, 300..900usize]).prop_map(
        |(kind, book, first, count, len)| {
            let edit = |number| match kind {
                0 => write(book, number, len),
                1 => write(number, book, len),
                2 => Edit::TearOut { book, page: number },
                3 => Edit::Burn { book: number + 3 },
                _ => write(book, 0, 200),
            };
            (first..first + count).map(edit).collect()
        },
    )
}

proptest! {
    #![proptest_config(cases(24))]

    #[test]
    fn subjects_hold_what_a_map_would_however_they_were_saved(sessions in prop::collection::vec(edits(), 4..16)) {
        let disk = Disk::new(0);
        create(&disk).commit(&write(0, 0, 300_000)).unwrap();
        for edits in &sessions {
            on(&disk).open("run").unwrap().commit(Transaction::from_iter(edits)).unwrap();
        }
        let plain = Options::new().reducer::<PlainLibrary>().disk(&disk).read("run").unwrap().replay().unwrap();
        let reader = on(&disk).read("run").unwrap();
        prop_assert_eq!(reader.state().unwrap().digests().unwrap(), plain.digests().unwrap());
        let as_json = reader.query(|library: &Library| serde_json::to_string(library).unwrap()).unwrap();
        prop_assert_eq!(as_json, serde_json::to_string(plain.get::<PlainLibrary>().unwrap()).unwrap());
        let books = reader.query(|library: &Library| library.0.len()).unwrap();
        prop_assert_eq!(books, plain.get::<PlainLibrary>().unwrap().0.len() as u64);
        let found = on(&disk).verify("run").unwrap();
        prop_assert!(found.status == Health::Ok && found.findings.is_empty() && found.vouchers.recomputed > 0, "{found:?}");
    }

    #[test]
    fn a_voucher_depends_on_the_log_alone(sessions in prop::collection::vec(edits(), 2..8), trusts in any::<u8>()) {
        let disk = Disk::new(0);
        create(&disk).commit(&write(0, 0, 300_000)).unwrap();
        let kept = on(&disk).on_demand("run");
        for (number, edits) in sessions.iter().enumerate() {
            let commit = |ledger: &Ledger| ledger.commit(Transaction::from_iter(edits).with(&write(1, 1, 40_000)));
            match trusts >> number & 3 {
                0 => commit(&on(&disk).trust_cache(false).open("run").unwrap()),
                1 => commit(&on(&disk).open("run").unwrap()),
                _ => sealbook::Access::with(&kept, commit),
            }
            .unwrap();
        }
        let found = on(&disk).verify("run").unwrap();
        prop_assert_eq!((found.findings, found.vouchers.recomputed), (vec![], 1 + sessions.len() as u64));
    }
}

fn texts_loaded_by(work: impl FnOnce()) -> u64 {
    let before = TEXTS_LOADED.get();
    work();
    TEXTS_LOADED.get() - before
}

fn length_of(library: &Library, book: u16) -> usize {
    library.0.get(&book).unwrap().get(&0).unwrap().0.len()
}

#[test]
fn a_query_or_a_commit_loads_only_its_own_subject() {
    let disk = Disk::new(0);
    let ledger = create(&disk);
    ledger.commit(Transaction::from_iter(&Vec::from_iter((0..1000).map(|book| write(book, 0, 1000))))).unwrap();
    ledger.close().unwrap();
    let reader = on(&disk).read("run").unwrap();
    assert_eq!(texts_loaded_by(|| assert_eq!(reader.query(|all| length_of(all, 7)).unwrap(), 1004)), 1);
    assert_eq!(texts_loaded_by(|| _ = on(&disk).open("run").unwrap().commit(&write(7, 1, 1)).unwrap()), 0);
    assert_eq!(texts_loaded_by(|| drop(reader.state().unwrap())), 1000);
}

#[test]
fn subjects_leave_the_memory_of_a_writer_that_stays_open() {
    let disk = Disk::new(0);
    let ledger = create(&disk);
    let loads_of_the_first = || texts_loaded_by(|| assert_eq!(ledger.query(|all| length_of(all, 0)).unwrap(), 500_004));
    ledger.commit(&write(0, 0, 500_000)).unwrap();
    assert_eq!(loads_of_the_first(), 0);
    // Each round is a little more than a writer takes between two saves, however much it holds by then.
    for round in 0..3 {
        for book in 1..=34 {
            ledger.commit(&write(34 * round + book, 0, 500_000)).unwrap();
        }
        assert_eq!((loads_of_the_first(), loads_of_the_first()), (1, 0));
    }
}

#[test]
fn a_subject_that_neither_the_cache_nor_the_log_can_give_is_an_error_and_never_absent() {
    let disk = Disk::new(0);
    create(&disk).commit(&write(7, 0, 300_000)).unwrap();
    let snapshot =
        disk.files("run/cache").into_keys().find(|name| name.extension().is_some_and(|end| end == "snapshot"));
    disk.flip_bit(format!("run/cache/{}", snapshot.unwrap().display()), 150_000, 0);
    let has_page = |library: &Library| library.0.get(&7).and_then(|pages| pages.get(&0)).is_some();
    assert!(on(&disk).read("run").unwrap().query(has_page).unwrap());

    disk.flip_bit("run/segments/00000000000000000000.seg", 150_000, 0);
    let before = disk.files("run/segments");
    let (reader, ledger) = (on(&disk).read("run").unwrap(), on(&disk).open("run").unwrap());
    let looks = [reader.query(has_page), reader.replica().unwrap().read(has_page), ledger.query(has_page)];
    assert_eq!(looks.map(|look| look.unwrap_err().code().name()), ["damaged"; 3]);
    assert!(reader.state().is_err() && ledger.commit(&write(8, 0, 1)).is_err());
    drop(ledger);
    assert_eq!(disk.files("run/segments"), before);
}
