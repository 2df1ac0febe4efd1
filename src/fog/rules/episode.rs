//! The rules for episodes, their authorities and their addresses.

use crate::domain::{check_name, limit, require};
use crate::error::code::{ALREADY_EXISTS, NOT_AUTHORISED};
use crate::fog::codes::WRONG_TOPOLOGY;
use crate::fog::records::EpisodeCreated;
use crate::fog::values::MOST_ITEMS;
use crate::fog::{Address, Episode, Fog};
use crate::{Context, Refusal, limits};

impl Fog {
    pub(in crate::fog) fn check_episode(&self, created: &EpisodeCreated) -> Result<(), Refusal> {
        let EpisodeCreated { episode_id: id, topology_ref, authorities } = created;
        for name in [id, topology_ref] {
            check_name("an episode or a topology", name)?;
        }
        limit!(
            authorities.iter().all(|name| (1..=limits::AUTHORITY_BYTES).contains(&name.len())),
            "the name of an authority is 1 to {} bytes",
            limits::AUTHORITY_BYTES
        );
        limit!(!authorities.is_empty(), "the episode {id:?} needs an authority");
        require!(
            !self.episodes.contains_key(id), ALREADY_EXISTS, about id,
            "the episode {id:?} exists, and its topology and authorities cannot change"
        );
        Ok(())
    }
}

impl Episode {
    /// The authority that a record names must be one of this episode's, and must be the writer.
    pub(super) fn check_authority(&self, authority: &str, context: &Context<'_>) -> Result<(), Refusal> {
        let episode = &self.created.episode_id;
        require!(
            self.authorities().contains(authority), NOT_AUTHORISED, about authority,
            "only an authority of {episode:?} admits, and {authority:?} is not one"
        );
        let writer = context.authority;
        require!(
            writer == authority, NOT_AUTHORISED, about writer,
            "what {authority:?} admits is written under that name, and this is under {writer:?}"
        );
        Ok(())
    }

    pub(in crate::fog) fn check_addresses(&self, addresses: &[Address]) -> Result<(), Refusal> {
        limit!(addresses.len() <= MOST_ITEMS, "a list holds at most {MOST_ITEMS} addresses");
        let ours = self.topology_ref();
        for Address { topology_ref, element_id, .. } in addresses {
            check_name("an element's id", element_id)?;
            require!(
                topology_ref == ours, WRONG_TOPOLOGY, about element_id,
                "{element_id:?} is in the topology {topology_ref:?}, and the episode has {ours:?}"
            );
        }
        Ok(())
    }
}
