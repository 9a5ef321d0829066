//! A Deployment of 40 Java consumers, which share one JVM.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::Duration;

use assignor::churn::{self, Row, Shutdown, Simulation};
use assignor::strategy;
use harness::{Action, Broker, Event, Owners, java, now, replay, wait_for};

use crate::deployment::{Change, names, options, roll};
use crate::observed::{Cost, report};
use crate::state_of;

const MEMBERS: usize = 40;
const PARTITIONS: i32 = 120;

#[test]
#[ignore = "it needs a quiet machine"]
fn forty_pods_under_kip848_come_within_a_quarter() {
    check(&Row::kip848_uniform(), "group.protocol=consumer");
}

#[test]
#[ignore = "it needs a quiet machine"]
fn forty_pods_under_cooperative_sticky_come_within_a_quarter() {
    let class = "org.apache.kafka.clients.consumer.CooperativeStickyAssignor";
    let row = Row::classic(strategy("cooperative-sticky").unwrap());
    check(&row, &format!("partition.assignment.strategy={class}"));
}

fn check(row: &Row<'_>, setting: &str) {
    let (options, topic) = (options(Shutdown::Clean), format!("pods-{}", row.label()));
    let names = names(2 * MEMBERS);
    let (old, new) = names.split_at(MEMBERS);
    let mut pods = Pods::new(&topic, setting);
    for name in old {
        pods.tell("start", name);
        // A group that has long been quiet has its heartbeats spread over the interval.
        thread::sleep(options.kip848.heartbeat / MEMBERS as u32);
    }
    let before = pods.settle(old);
    let since = pods.events.len();

    let mut closing = BTreeMap::new();
    roll(&options, MEMBERS, |change| match change {
        Change::Start(index) => pods.tell("start", &new[index]),
        Change::Stop(indices) => {
            for name in &old[indices] {
                closing.insert(name.clone(), now());
                pods.tell("close", name);
            }
        }
    });
    pods.settle(new);
    let observed = Cost::count(&before, &pods.events[since..], &closing);

    let state = state_of(&[(&topic, PARTITIONS)], &before, |_| false);
    let simulation = Simulation::new(&state, [churn::Event::RollingRestart], options).unwrap();
    let predicted = Cost::from(simulation.run_row(row).unwrap().total());
    report(row.label(), "40 pods", &predicted, &observed);
    let moved = [predicted.moved, observed.moved].map(|count| count as f64);
    for [predicted, observed] in [[predicted.paused, observed.paused], moved] {
        let is_close = (predicted - observed).abs() <= 0.25 * observed;
        assert!(is_close, "{observed} observed, {predicted} predicted");
    }
}

/// The other half of `Pods.java`. The JVM ends when its input does.
struct Pods {
    process: Child,
    log: Receiver<Event>,
    events: Vec<Event>,
}

impl Pods {
    /// Creates the topic, and gives the group its name.
    fn new(topic: &str, setting: &str) -> Self {
        let broker = Broker::shared();
        broker.create_topic(topic, PARTITIONS);
        let mut process = java("Pods")
            .args([topic, setting, &format!("group.id={topic}")])
            .arg(format!("bootstrap.servers={}", broker.address()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("a JVM");
        let output = BufReader::new(process.stdout.take().expect("piped output"));
        let ((sender, log), topic) = (channel(), topic.to_owned());
        thread::spawn(move || {
            let mut lines = output.lines().map_while(Result::ok);
            lines.try_for_each(|line| sender.send(parse(&line, &topic)))
        });
        let mut pods = Self {
            process,
            log,
            events: Vec::new(),
        };
        // The JVM loads its classes with a first pod, so that those which count start on time.
        pods.tell("start", "first");
        pods.settle(&["first".to_owned()]);
        pods.tell("close", "first");
        pods
    }

    fn tell(&mut self, verb: &str, name: &str) {
        let input = self.process.stdin.as_mut().expect("piped input");
        writeln!(input, "{verb} {name}").expect("a running JVM");
    }

    /// Waits until these pods have equal shares of all the partitions, which no sticky assignor changes.
    fn settle(&mut self, names: &[String]) -> Owners {
        wait_for("the pods to settle", || {
            self.events.extend(self.log.try_iter());
            self.events.sort_by_key(|event| event.at);
            let owners = replay(&self.events).unwrap_or_else(|fault| panic!("{fault}"));
            let load = |name| owners.values().filter(|&owner| owner == name).count();
            let loads = BTreeSet::from_iter(names.iter().map(load));
            match loads == BTreeSet::from([PARTITIONS as usize / names.len()]) {
                true => Ok(owners),
                false => Err(format!("their loads are {loads:?}")),
            }
        })
    }
}

impl Drop for Pods {
    fn drop(&mut self) {
        // `wait` closes the standard input first.
        let _ = self.process.wait();
    }
}

fn parse(line: &str, topic: &str) -> Event {
    let words = Vec::from_iter(line.split(' '));
    let partition = |number: &&str| (topic.to_owned(), number.parse().expect("a partition"));
    Event {
        at: Duration::from_micros(words[0].parse().expect("a time")),
        member: words[1].to_owned(),
        action: match words[2] {
            "assigned" => Action::Assigned,
            "revoked" => Action::Revoked,
            _ => Action::Lost,
        },
        generation: None,
        partitions: words[3..].iter().map(partition).collect(),
    }
}
