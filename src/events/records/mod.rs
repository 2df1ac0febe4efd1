//! What the domain stores. `events/1` has only the plain event.

mod event;
mod guards;
mod tagged;

pub use event::Event;
pub use guards::{Condition, ConsumerPosition};
pub use tagged::TaggedEvent;
