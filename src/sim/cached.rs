//! Whatever a crash has left in `cache/`, each answer must be the one that the log alone gives.

use super::stop::{Check, ensure};
use super::trial::{LEDGER, Trial};
use crate::proof::Tree;
use crate::{Entry, Reader, Result, State};

impl Trial<'_> {
    pub(super) fn cache_agrees_about(&self, entry: &Entry) -> Check {
        let cached = self.options.read(LEDGER)?;
        let readers = [&cached, &cached.without_cache()];
        let seq = entry.seq();

        let [loaded, replayed] = readers.map(|reader| reader.look(State::whole_digests));
        ensure!(loaded? == replayed?, "a snapshot gives another state than the log does");

        let of_its_topic = |reader: &Reader| -> Result<Vec<u64>> {
            reader.entries(..).about_the_same_as(entry).map(|found| Ok(found?.seq())).collect()
        };
        let [indexed, scanned] = readers.map(of_its_topic);
        ensure!(indexed? == scanned?, "an index finds other transactions than a scan does, for the topic of {seq}");

        let Some(checkpoint) = &self.checkpoint else { return Ok(()) };
        let prove = |reader| -> Result<_> {
            let proof = Tree::for_proving(reader, &[seq], &[checkpoint])?.prove(seq, checkpoint);
            Ok(proof.map(|proof| proof.to_string()).ok())
        };
        let [stored, hashed] = readers.map(prove);
        ensure!(stored? == hashed?, "the stored tree gives another proof of {seq} than the log does");
        Ok(())
    }
}
