//! KIP-848, played by the very state machines that [`reconcile`](crate::reconcile) offers.

mod group;
mod process;
mod work;

pub(super) use group::Kip848;
pub(super) use work::estimate_work;
