//! Judging evidence against a commitment. The reducer and the verifier of bundles share all of it.
//!
//! | File | Holds |
//! |---|---|
//! | `review.rs` | The rules that evidence must keep |
//! | `tally.rs` | What the evidence says of each assignment |
//! | `statistics.rs`, `figures.rs` | Means, intervals and pass@k |
//! | `caveats.rs` | What could flatter a result |
//! | `summary.rs` | The verdict |
//! | `anchors.rs`, `bundle.rs` | Tying it to checkpoints, and checking it with no ledger |

pub(super) mod anchors;
pub(super) mod bundle;
pub(super) mod caveats;
pub(super) mod figures;
pub(super) mod review;
pub(super) mod statistics;
pub(super) mod summary;
pub(super) mod tally;
