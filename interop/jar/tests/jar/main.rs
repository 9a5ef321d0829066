//! The jar of `jvm/`: beside the native library, in real brokers and in real consumers.

mod balance;
mod brokers;
mod cases;
mod classic;
mod failures;
mod leading;
mod parity;
mod programs;
mod rack;
mod versions;

#[path = "../../../../tests/strategies/generate.rs"]
#[expect(dead_code, reason = "the library's tests use the rest")]
mod generate;
