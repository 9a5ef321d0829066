//! A steady stream of records, each of which says how many milliseconds it takes to handle.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

use harness::Partition;
use rdkafka::ClientConfig;
use rdkafka::producer::{BaseProducer, BaseRecord};

const TICK: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Stream {
    /// Records a second.
    pub rate: f64,
    pub cost_ms: u32,
    pub due: f64,
    pub sent: i64,
}

/// It flows until it is dropped.
pub(crate) struct Traffic(Arc<Mutex<BTreeMap<Partition, Stream>>>);

impl Traffic {
    pub fn start(address: &str) -> Traffic {
        let producer: BaseProducer = ClientConfig::new()
            .set("bootstrap.servers", address)
            .set("enable.idempotence", "true")
            .set("enable.metrics.push", "false")
            .set("topic.metadata.refresh.interval.ms", "1000")
            .create()
            .expect("a producer");
        let traffic = Traffic(Arc::default());
        let streams = Arc::downgrade(&traffic.0);
        thread::spawn(move || {
            let mut last = Instant::now();
            while let Some(streams) = streams.upgrade() {
                let seconds = std::mem::replace(&mut last, Instant::now())
                    .elapsed()
                    .as_secs_f64();
                for ((topic, partition), stream) in &mut *streams.lock().expect("no panic") {
                    stream.due += stream.rate * seconds;
                    let cost = stream.cost_ms.to_string();
                    while stream.sent < stream.due as i64 {
                        let record = BaseRecord::<(), _>::to(topic).partition(*partition);
                        // A partition that is new may not be known yet, and is tried again.
                        if producer.send(record.payload(&cost)).is_err() {
                            break;
                        }
                        stream.sent += 1;
                    }
                }
                producer.poll(TICK);
            }
        });
        traffic
    }

    pub fn streams(&self) -> MutexGuard<'_, BTreeMap<Partition, Stream>> {
        self.0.lock().expect("no panic")
    }
}
