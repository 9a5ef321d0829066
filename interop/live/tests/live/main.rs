//! Mixed consumer groups on one real broker. CONTRIBUTING.md lists what they prove.

mod describe;
mod kip848;
mod membership;
mod mixed;
mod peers;
mod stage;
mod stickiness;
mod traffic;
mod upgrade;
