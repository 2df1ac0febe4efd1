use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::admission::{CONTENT, MOST_ITEMS};
use super::episode::Proposed;
use super::records::{Delta, EpisodeCreated, FogRecord, Rebased};
use super::world::{EpisodeView, LifecycleEvent, MapManifest, PartitionRevision, SemanticRecord, World};
use super::{Admission, Episode, Evidence, EvidenceRef, Footprint, Patch, Proposal, Submitted};
use crate::domain::{check_name, digest_of, limit, require, some_of};
use crate::{Capability, Context, Digest, Grammar, Reducer, Refusal, Result, limits};

/// A ledger's evidence references, its episodes, and what was learned across them.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Fog {
    evidence: BTreeMap<String, Evidence>,
    episodes: BTreeMap<String, Episode>,
    pub(super) world: World,
}

impl Fog {
    /// The episodes, by id.
    pub fn episodes(&self) -> impl Iterator<Item = (&str, &Episode)> {
        self.episodes.iter().map(|(id, episode)| (id.as_str(), episode))
    }

    /// One episode.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`](crate::Error::Invalid) if there is none of that id.
    pub fn episode(&self, episode_id: &str) -> Result<&Episode> {
        self.named(episode_id).map_err(crate::Error::invalid)
    }

    /// One evidence reference.
    pub fn evidence(&self, evidence_id: &str) -> Option<&Evidence> {
        self.evidence.get(evidence_id)
    }

    /// The changes that apply to a worker and meet its footprint: those since its known version,
    /// and older ones that no recorded rebase has given it.
    ///
    /// # Errors
    ///
    /// [`Error::Refused`](crate::Error::Refused) if the footprint does not fit its episode.
    pub fn project(&self, footprint: &Footprint) -> Result<Patch> {
        Ok(self.named(&footprint.episode_id)?.project(footprint)?)
    }

    pub(super) fn named(&self, id: &str) -> Result<&Episode, Refusal> {
        let unknown = || {
            format!(
                "there is no episode {id:?} (the ledger has {}); `sealbook fog create` comes first",
                some_of(self.episodes.keys())
            )
        };
        Ok(self.episodes.get(id).ok_or_else(unknown)?)
    }

    pub(super) fn check_cited(&self, by: &str, cited: &[EvidenceRef]) -> Result<(), Refusal> {
        require!(cited.len() <= MOST_ITEMS, "{by:?} cites more than {MOST_ITEMS} pieces of evidence");
        for reference @ EvidenceRef { evidence_id: id, .. } in cited {
            let known = &self
                .evidence
                .get(id)
                .ok_or_else(|| format!("the evidence {id:?} that {by:?} cites does not exist"))?
                .reference;
            require!(
                known.digest == reference.digest,
                "{by:?} cites the evidence {id:?} with another digest than its own, {}",
                known.digest
            );
            require!(
                known == reference,
                "{by:?} cites the evidence {id:?} with another media type or producer than its own"
            );
        }
        Ok(())
    }

    pub(super) fn check_evidence(
        &self,
        EvidenceRef { evidence_id: id, digest, media_type, producer }: &EvidenceRef,
    ) -> Result<(), Refusal> {
        [id, media_type, producer]
            .into_iter()
            .try_for_each(|name| check_name("an evidence id, media type or producer", name))?;
        let hex = digest.strip_prefix("sha256:").or(digest.strip_prefix("blake3:")).unwrap_or_default();
        let is_digest = hex.parse().is_ok_and(|parsed: Digest| parsed.to_string() == hex);
        require!(is_digest, "the digest of {id:?} is not `sha256:` or `blake3:` and 64 lower-case hex digits");
        require!(!self.evidence.contains_key(id), "the evidence {id:?} exists, and cannot change");
        Ok(())
    }

    fn check_episode(
        &self,
        EpisodeCreated { episode_id: id, topology_ref, authorities }: &EpisodeCreated,
    ) -> Result<(), Refusal> {
        [id, topology_ref].into_iter().try_for_each(|name| check_name("an episode or a topology", name))?;
        limit!(
            authorities.iter().all(|name| (1..=limits::AUTHORITY_BYTES).contains(&name.len())),
            "the name of an authority is 1 to {} bytes",
            limits::AUTHORITY_BYTES
        );
        limit!(!authorities.is_empty(), "the episode {id:?} needs an authority");
        require!(
            !self.episodes.contains_key(id),
            "the episode {id:?} exists, and its topology and authorities cannot change"
        );
        Ok(())
    }

    fn submit(&mut self, proposal: Proposal, answer: Option<Admission>, delta: Option<Delta>, seq: u64) {
        let Some(episode) = self.episodes.get_mut(&proposal.episode_id) else { return };
        let result =
            Submitted { version: episode.version() + u64::from(delta.is_some()), admitted: delta.is_some(), seq };
        let proposed = Proposed {
            digest: digest_of(&CONTENT, &proposal),
            answer: answer.as_ref().map(|it| (digest_of(&CONTENT, it), result)),
        };
        episode.proposals.insert(proposal.proposal_id.clone(), proposed);
        let Some(admission) = answer else { return };
        episode.admission_ids.insert(admission.admission_id.clone());
        episode.admission_sequence = Some(admission.admission_sequence);
        if let Some(delta) = delta {
            episode.add(delta, proposal, admission, seq);
        }
    }
}

impl Reducer for Fog {
    const NAME: &'static str = "fog";
    type Record = FogRecord;
    type Change = (Vec<FogRecord>, u64);

    fn capabilities() -> Vec<Capability<FogRecord>> {
        vec![
            Capability::version(1)
                .transaction(Grammar::new(96, "fog_create").one::<EpisodeCreated>())
                .transaction(Grammar::new(97, "fog_evidence").one::<Evidence>())
                .transaction(
                    Grammar::new(98, "fog_submit").one::<Proposal>().optional::<Admission>().optional::<Delta>(),
                )
                .transaction(Grammar::new(99, "fog_rebase").one::<Rebased>())
                .transaction(Grammar::new(100, "fog_partition").one::<PartitionRevision>())
                .transaction(Grammar::new(101, "fog_map").one::<MapManifest>())
                .transaction(Grammar::new(102, "fog_view").one::<EpisodeView>())
                .transaction(Grammar::new(103, "fog_semantic").one::<SemanticRecord>())
                .transaction(Grammar::new(104, "fog_lifecycle").one::<LifecycleEvent>()),
        ]
    }

    fn check(&self, records: Vec<FogRecord>, context: &Context<'_>) -> Result<Self::Change, Refusal> {
        use FogRecord as R;
        match records.as_slice() {
            [R::EpisodeCreated(created)] => self.check_episode(created),
            [R::Evidence(evidence)] => self.check_evidence(&evidence.reference),
            [R::Proposal(proposal)] => self.check_proposal(proposal).map(drop),
            [R::Proposal(proposal), R::Admission(admission)] => {
                self.check_admission(proposal, admission, None, context)
            }
            [R::Proposal(proposal), R::Admission(admission), R::Delta(delta)] => {
                self.check_admission(proposal, admission, Some(delta), context)
            }
            [R::Rebased(rebased)] => self.named(&rebased.footprint.episode_id)?.check_rebase(rebased),
            [R::PartitionRevision(revision)] => self.world.check_revision(revision),
            [R::MapManifest(manifest)] => self.world.check_manifest(manifest),
            [R::EpisodeView(view)] => self.named(&view.episode_id).and_then(|_| self.world.check_view(view)),
            [R::SemanticRecord(record)] => self.check_semantic(record, context),
            [R::LifecycleEvent(event)] => self.check_event(event, context),
            _ => Err("a delta needs its admission".into()),
        }?;
        Ok((records, context.seq))
    }

    fn summary(&self) -> impl Serialize {
        (
            Vec::from_iter(self.evidence.values()),
            Vec::from_iter(self.episodes.values().map(Episode::summary)),
            self.world.summary(),
        )
    }

    fn apply(&mut self, (records, seq): Self::Change) {
        let (mut proposal, mut admission, mut delta) = (None, None, None);
        for record in records {
            match record {
                FogRecord::EpisodeCreated(it) => drop(self.episodes.insert(it.episode_id.clone(), Episode::new(it))),
                FogRecord::Evidence(it) => drop(self.evidence.insert(it.reference.evidence_id.clone(), it)),
                FogRecord::Proposal(it) => proposal = Some(it),
                FogRecord::Admission(it) => admission = Some(it),
                FogRecord::Delta(it) => delta = Some(it),
                FogRecord::Rebased(it) => drop(
                    self.episodes.entry(it.footprint.episode_id.clone()).and_modify(|episode| episode.deliver(it, seq)),
                ),
                FogRecord::PartitionRevision(it) => drop(self.world.revisions.insert(it.id(), it)),
                FogRecord::MapManifest(it) => drop(self.world.manifests.insert(it.id(), it)),
                FogRecord::EpisodeView(it) => drop(self.world.views.insert(it.episode_id.clone(), it)),
                FogRecord::SemanticRecord(it) => self.world.remember(it),
                FogRecord::LifecycleEvent(it) => self.world.change(it),
            }
        }
        if let Some(proposal) = proposal {
            self.submit(proposal, admission, delta, seq);
        }
    }
}
