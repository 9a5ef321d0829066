//! A small Kafka consumer: assignor makes the decisions, kafka-protocol the requests.
//!
//! Read `consumer.rs` first: it holds every call to `assignor::protocol`. The rest is what any
//! client has already. To stay short it has one thread and knows one broker, so it needs a cluster
//! of one node, and fetches nothing while it waits for JoinGroup.
//!
//! docs/interop.md gives its arguments and its log. It leaves when its standard input ends.

mod connection;
mod consumer;
mod coordinator;
mod log;
mod reader;
mod settings;
mod throttle;

use std::{env, io, thread};

use consumer::Consumer;
use settings::Settings;

fn main() -> anyhow::Result<()> {
    let mut consumer = Consumer::connect(Settings::parse(env::args().skip(1))?)?;
    let input = thread::spawn(|| io::copy(&mut io::stdin(), &mut io::sink()));
    while !input.is_finished() {
        consumer.poll()?;
    }
    consumer.close()
}
