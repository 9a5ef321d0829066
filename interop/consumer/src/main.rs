//! A small Kafka consumer: assignor makes the decisions, kafka-protocol the requests.
//!
//! Read `consumer.rs` first: it holds every call to `assignor::protocol`, as `kip848/member.rs`
//! does for `assignor::reconcile`. The rest is what any client has already. To stay short it has one
//! thread and knows one broker, so it needs a cluster of one node, and fetches nothing while it
//! waits for JoinGroup.
//!
//! CONTRIBUTING.md gives its arguments and its log. It leaves when its standard input ends.

mod connection;
mod consumer;
mod coordinator;
mod kip848;
mod log;
mod reader;
mod settings;
mod throttle;

use std::{env, io, thread};

use consumer::Consumer;
use settings::Settings;

fn main() -> anyhow::Result<()> {
    let settings = Settings::parse(env::args().skip(1))?;
    let input = thread::spawn(|| io::copy(&mut io::stdin(), &mut io::sink()));
    if settings.is_kip848 {
        return kip848::run(&settings, || input.is_finished());
    }
    let mut consumer = Consumer::connect(settings)?;
    while !input.is_finished() {
        consumer.poll()?;
    }
    consumer.close()
}
