/// What a state is loaded for, which decides how much of it is loaded.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::ledger) enum Purpose {
    /// It will be saved again.
    Writing,
    /// It will be shown to a closure, after which `State::check_loaded` is asked.
    Looking,
    /// It is handed over, so nothing that can be seen of it may be left to load.
    Keeping,
}
