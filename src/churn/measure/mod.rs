//! What a run costs: the ledger that follows each partition, and the figures that come of it.

mod figures;
mod lag;
mod ledger;
mod outcome;
mod timeline;

pub use figures::{Backlog, Figures};
pub use outcome::Outcome;
pub use timeline::{Timeline, Track};

pub(super) use lag::Lag;
pub(super) use ledger::Ledger;
pub(super) use timeline::Recorder;
