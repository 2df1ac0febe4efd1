//! Looking at the state, and loading only the subjects that are looked at.

use super::Reader;
use crate::ledger::state::purpose::Purpose;
use crate::ledger::{Reducer, State};
use crate::{Error, Result};

impl Reader {
    /// Looks at one reducer's state, as in `reader.query(|stock: &Stock| stock.count)`. Like [`state`](Self::state) it
    /// starts from the snapshot, and it loads only the [`Subjects`](crate::Subjects) that `look` asks for.
    ///
    /// # Errors
    /// Those of `state`, and of [`State::get`].
    pub fn query<R: Reducer, T>(&self, look: impl FnOnce(&R) -> T) -> Result<T> {
        self.look(|state| state.get().map(look))
    }

    /// Like [`query`](Self::query), for the whole state. `look` must not print or store what it sees, since that may
    /// turn out to be incomplete.
    pub(crate) fn look<T, E: From<Error>>(&self, look: impl FnOnce(&State) -> Result<T, E>) -> Result<T, E> {
        let state = self.resumed(Purpose::Looking)?;
        let seen = look(&state);
        state.check_loaded()?;
        seen
    }

    /// Like [`look`](Self::look), at a state that no forged snapshot can affect, and that leaves nothing out.
    pub(crate) fn look_for_verdict<T, E: From<Error>>(
        &self,
        look: impl FnOnce(&State) -> Result<T, E>,
    ) -> Result<T, E> {
        self.confirmed_only().only_vouched_cache().look(|state| {
            state.check_confirmed()?;
            look(state)
        })
    }

    /// The same ledger, read from the log or from a snapshot that the log vouches for, as an answer that matters needs.
    #[must_use]
    pub(crate) fn only_vouched_cache(&self) -> Self {
        Self { options: self.options.clone().only_vouched_cache(), ..self.clone() }
    }

    /// Whether what it reads may come from a snapshot that the log vouches for.
    pub(crate) fn may_use_voucher(&self, state: &State) -> bool {
        self.options.trust_cache && state.takes_vouchers()
    }
}
