//! The jar of `jvm/`: beside the native library, in real brokers and in real consumers.

mod brokers;
mod cases;
mod catch_up;
mod classic;
mod failures;
mod parity;
mod programs;
mod rack;
mod versions;

#[path = "../../../../tests/strategies/generate.rs"]
#[expect(dead_code, reason = "the library's tests use the rest")]
mod generate;
