//! [`GroupState`], a group that can be edited and saved, and its stored form.

mod group_state;
mod observed;
mod shapes;
mod stored;

pub use group_state::{GroupProtocol, GroupState};
