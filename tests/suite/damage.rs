//! What befalls a directory: what is harmless is tolerated, and what loses or replaces data is named.

use std::path::{Path, PathBuf};

use sealbook::sim::Disk;
use sealbook::{Error, Finding, Health};
use wal_format::{FrameHeader, Place, SegmentHeader};

use crate::simulated::{Files, balance, closed, deposit, disk_of, on, segments};
use crate::support::Sandbox;

/// Checks that it verifies as damaged and that a writer refuses it, with no change.
#[track_caller]
fn damage_in(files: &Files) -> Finding {
    let disk = disk_of(0, files);
    let mut found = on(&disk).verify("run").unwrap();
    assert_eq!(found.status, Health::Damaged, "{found:?}");
    assert!(matches!(on(&disk).open("run"), Err(Error::Damaged(_))));
    assert!(disk.files("run") == *files);
    found.findings.remove(0)
}

fn changed(files: &Files, name: &Path, change: impl FnOnce(&mut Vec<u8>)) -> Files {
    let mut files = files.clone();
    change(files.entry(name.into()).or_default());
    files
}

fn without(files: &Files, names: &[PathBuf]) -> Files {
    files.clone().into_iter().filter(|(name, _)| !names.contains(name)).collect()
}

/// Where a segment's header and each of its frames begin.
fn starts_in(segment: &[u8]) -> Vec<usize> {
    let header = SegmentHeader::decode(segment).unwrap();
    let (mut starts, mut next) = (vec![0], SegmentHeader::LEN);
    while next < segment.len() {
        starts.push(next);
        let place = Place { segment: header.start.next_seq, offset: next as u64 };
        next += FrameHeader::decode(&segment[next..], header.ledger, place).unwrap().frame_len();
    }
    starts
}

#[test]
fn every_flipped_byte_and_every_cut_is_damage_with_its_place() {
    let files = closed(15);
    assert_eq!(segments(&files).len(), 3);
    std::thread::scope(|scope| {
        for name in segments(&files) {
            let files = &files;
            scope.spawn(move || {
                let starts = starts_in(&files[&name]);
                for offset in 0..files[&name].len() {
                    let start = *starts.iter().rfind(|&&start| start <= offset).unwrap();
                    let flipped = changed(files, &name, |bytes| bytes[offset] ^= 1 << (offset % 8));
                    for finding in
                        [flipped, changed(files, &name, |bytes| bytes.truncate(offset))].iter().map(damage_in)
                    {
                        assert_eq!(Path::new(&finding.file), name, "at {offset}: {finding}");
                        assert_eq!(finding.offset, start as u64, "at {offset}: {finding}");
                    }
                }
            });
        }
    });
}

#[test]
fn a_segment_that_is_lost_swapped_stale_or_foreign_is_named() {
    let disk = disk_of(0, &closed(16));
    let earlier = disk.files("run");
    deposit(&disk, 2).unwrap();
    let (files, stranger) = (disk.files("run"), Disk::new(1));
    deposit(&stranger, 18).unwrap();
    let (names, stranger) = (segments(&files), stranger.files("run"));
    for (index, name) in names.iter().enumerate() {
        let (other, foreign) = (&files[&names[(index + 1) % names.len()]], &stranger[&segments(&stranger)[index]]);
        let mut mishaps = vec![without(&files, &names[index..=index])];
        mishaps.extend([other, foreign].map(|bytes| changed(&files, name, |old| old.clone_from(bytes))));
        mishaps.iter().for_each(|files| assert_eq!(Path::new(&damage_in(files).file), name));
    }
    let newest = names.last().unwrap();
    damage_in(&changed(&files, newest, |bytes| bytes.clone_from(&earlier[newest])));
    damage_in(&without(&files, &names));
    damage_in(&changed(&files, &names[0], |bytes| bytes.extend(b"\n")));
    damage_in(&changed(&files, &names[0], |bytes| *bytes = String::from_utf8_lossy(bytes).as_bytes().into()));
    let foreign_head = changed(&files, Path::new("head"), |head| head.clone_from(&stranger[Path::new("head")]));
    assert_eq!(damage_in(&foreign_head).file, "head");
}

#[test]
fn a_last_segment_from_a_copy_that_went_another_way_is_named() {
    let base = closed(9);
    let [ours, theirs] = [1, 2].map(|seed| {
        let disk = disk_of(seed, &base);
        on(&disk).open("run").unwrap().commit(&crate::bank::moved("b", seed as i64)).unwrap();
        disk.files("run")
    });
    let newest = segments(&ours).pop().unwrap();
    let finding = damage_in(&changed(&ours, &newest, |bytes| bytes.clone_from(&theirs[&newest])));
    assert!(finding.message.contains("another history"), "{finding}");
}

#[test]
fn losing_the_head_or_the_lock_file_is_harmless() {
    let (files, head) = (closed(9), Path::new("head"));
    let bad_heads = [changed(&files, head, Vec::clear), changed(&files, head, |bytes| bytes.fill(7))];
    for files in bad_heads.into_iter().chain([without(&files, &[head.into(), "lock".into()])]) {
        let disk = disk_of(0, &files);
        let found = on(&disk).verify("run").unwrap();
        assert_eq!((found.status, found.findings[0].file.as_str()), (Health::Ok, "head"));
        assert_eq!((balance(&disk), on(&disk).verify("run").unwrap().findings), (9, vec![]));
    }
}

#[test]
fn a_ledger_can_be_moved_or_reached_through_links() {
    let sandbox = Sandbox::with_ledger();
    std::fs::rename(sandbox.path("run"), sandbox.path("é moved")).unwrap();
    std::fs::rename(sandbox.path("é moved/segments"), sandbox.path("elsewhere")).unwrap();
    std::os::unix::fs::symlink(sandbox.path("elsewhere"), sandbox.path("é moved/segments")).unwrap();
    std::os::unix::fs::symlink("é moved", sandbox.path("link")).unwrap();
    sandbox.feed("append link/ --stream s", "1\n").exits(0);
    assert_eq!(sandbox.json("verify link", 0)["transactions"], 3);
}

#[test]
fn a_scan_that_reads_ahead_gives_all_before_the_damage_and_nothing_after() {
    use sealbook::events::{Body, Event};

    let (sandbox, options, body) =
        (Sandbox::new(), sealbook::Options::built_in(), Body::of(&"x".repeat(50_000)).unwrap());
    let ledger = options.create(sandbox.path("run")).unwrap();
    (0..160).for_each(|_| _ = ledger.commit(&Event::new("s", body.clone())).unwrap());
    ledger.close().unwrap();
    let name = "run/segments/00000000000000000000.seg";
    let (good, reader) = (sandbox.read(name), options.read(sandbox.path("run")).unwrap());
    let bodies = Vec::from_iter((1..good.len()).filter(|&at| good[at - 1..].starts_with(b"\"xxxx")));
    assert!(
        reader.entries(..).map(|entry| entry.unwrap().seq()).eq(0..163),
        "with two of the ledger's own before, and a voucher after"
    );
    for victim in [10, 22, 43, 100, 159] {
        let mut bad = good.clone();
        bad[bodies[victim]] ^= 1;
        sandbox.write(name, bad);
        let read = Vec::from_iter(reader.entries(..));
        assert!(matches!(read.last(), Some(Err(Error::Damaged(_)))) && read.len() == victim + 3, "{victim}");
    }
}
