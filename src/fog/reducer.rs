use serde::Serialize;

use super::episode::Proposed;
use super::records::{CONTENT, Delta, EpisodeCreated, FogRecord, Rebased};
use super::world::{EpisodeView, LifecycleEvent, MapManifest, PartitionRevision, SemanticRecord};
use super::{Admission, Episode, Evidence, Fog, Proposal, Submitted};
use crate::domain::digest_of;
use crate::{Capability, Context, Grammar, Reducer, Refusal, Result};

impl Fog {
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
