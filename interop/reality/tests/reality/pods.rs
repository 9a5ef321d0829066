//! A Deployment of 40 Java consumers, which share one JVM.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::Duration;

use assignor::GroupProtocol;
use assignor::churn::{self, Options, Row, Simulation};
use fastrand::Rng;
use harness::{Action, Broker, Event, Owners, java, now, replay, wait_for};

use crate::deployment::{Change, names, roll};
use crate::observed::{Cost, report};
use crate::state_of;

const MEMBERS: usize = 40;
const PARTITIONS: i32 = 120;

/// Replaces the pods of a new group, and returns the predicted and the observed cost. `case` names
/// the group, beside the row's label.
pub fn replace_pods(row: &Row<'_>, case: &str, options: Options) -> (Cost, Cost) {
    let topic = format!("pods-{}-{case}", row.label());
    let names = names(2 * MEMBERS);
    let (old, new) = names.split_at(MEMBERS);
    let mut pods = Pods::new(&topic, &configure(&topic, row, &options));
    let before = match row.protocol() {
        GroupProtocol::Classic => start_and_drift(&mut pods, old, &options),
        _ => start_in_turn(&mut pods, old, &options),
    };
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
    report(
        row.label(),
        &format!("40 pods, {case}"),
        &predicted,
        &observed,
    );
    (predicted, observed)
}

/// The simulator starts from a group that has long been quiet, whose heartbeats are spread over the
/// interval. Under KIP-848 each member keeps the beat on which it joined.
fn start_in_turn(pods: &mut Pods, names: &[String], options: &Options) -> Owners {
    for name in names {
        pods.tell("start", name);
        thread::sleep(options.kip848.heartbeat / MEMBERS as u32);
    }
    pods.settle(names)
}

/// Classic members beat together after a round. Intervals that are up to 4% short spread them over
/// the interval by the time that the first new pod joins.
fn start_and_drift(pods: &mut Pods, names: &[String], options: &Options) -> Owners {
    const BEATS: u32 = 25;
    let mut ranks = Vec::from_iter(0..MEMBERS as u32);
    Rng::with_seed(5).shuffle(&mut ranks);
    for (name, rank) in names.iter().zip(ranks) {
        let interval = options.heartbeat - options.heartbeat * rank / (MEMBERS as u32 * BEATS);
        let setting = format!("heartbeat.interval.ms={}", interval.as_millis());
        pods.tell("start", &format!("{name} {setting}"));
    }
    let owners = pods.settle(names);
    thread::sleep(options.heartbeat * BEATS - options.restart);
    owners
}

/// Sets the timings that the broker keeps for the group, and returns the consumers' own settings.
fn configure(group: &str, row: &Row<'_>, options: &Options) -> Vec<String> {
    if row.protocol() == GroupProtocol::Classic {
        return vec![
            format!("partition.assignment.strategy={}", row.label()),
            format!("heartbeat.interval.ms={}", options.heartbeat.as_millis()),
        ];
    }
    let set = |key, time: Duration| {
        Broker::shared().configure_group(group, key, &time.as_millis().to_string());
    };
    let timings = &options.kip848;
    set("consumer.heartbeat.interval.ms", timings.heartbeat);
    set(
        "consumer.assignment.interval.ms",
        timings.assignment_interval,
    );
    assert_eq!(row.label(), "kip848-uniform", "the pods name no assignor");
    vec!["group.protocol=consumer".to_owned()]
}

/// The other half of `Pods.java`. The JVM ends when its input does.
struct Pods {
    process: Child,
    log: Receiver<Event>,
    events: Vec<Event>,
}

impl Pods {
    /// Creates the topic, and gives the group its name.
    fn new(topic: &str, settings: &[String]) -> Self {
        let broker = Broker::shared();
        broker.create_topic(topic, PARTITIONS);
        let mut process = java("Pods")
            .args([topic, &format!("group.id={topic}")])
            .args(settings)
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

    fn tell(&mut self, verb: &str, pod: &str) {
        let input = self.process.stdin.as_mut().expect("piped input");
        writeln!(input, "{verb} {pod}").expect("a running JVM");
    }

    /// Waits until these pods have equal shares of all the partitions, which no further round changes.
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
