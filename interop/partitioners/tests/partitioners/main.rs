//! Our presets beside the real clients: in their own code, and on a real broker.

mod broker;
mod clients;
