//! Records produced while a group rebalances, and whether all of them were read.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use harness::{Action, Broker, Event, Partition};

const PACE: Duration = Duration::from_millis(100);

/// A thread that writes to one partition after another.
pub struct Traffic {
    stop: Sender<()>,
    thread: JoinHandle<()>,
}

impl Traffic {
    pub fn start(partitions: Vec<Partition>) -> Traffic {
        let (stop, stopped) = channel();
        let thread = thread::spawn(move || {
            for (topic, partition) in partitions.iter().cycle() {
                Broker::shared().produce(topic, *partition, 1);
                if stopped.recv_timeout(PACE) != Err(RecvTimeoutError::Timeout) {
                    break;
                }
            }
        });
        Traffic { stop, thread }
    }

    pub fn stop(self) {
        drop(self.stop);
        self.thread.join().expect("the producer ran to the end");
    }
}

/// The first record below these end offsets that no member has logged.
pub fn first_unread(ends: &BTreeMap<Partition, i64>, events: &[Event]) -> Option<(Partition, i64)> {
    let read: BTreeSet<(&Partition, i64)> = (events.iter())
        .filter_map(|event| match event.action {
            Action::Consumed(offset) => Some((&event.partitions[0], offset)),
            _ => None,
        })
        .collect();
    ends.iter()
        .flat_map(|(partition, &end)| (0..end).map(move |offset| (partition, offset)))
        .find(|record| !read.contains(record))
        .map(|(partition, offset)| (partition.clone(), offset))
}

#[test]
fn a_skipped_record_is_caught() {
    let partition = ("t".to_owned(), 0);
    let events = [0, 1, 1, 3].map(|offset| Event {
        at: Duration::ZERO,
        member: "a".to_owned(),
        action: Action::Consumed(offset),
        generation: None,
        partitions: vec![partition.clone()],
    });
    let unread = |end| first_unread(&[(partition.clone(), end)].into(), &events);
    assert_eq!(unread(2), None);
    assert_eq!(unread(4), Some((partition.clone(), 2)));
}
