//! A consumer group whose members are real processes.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::Duration;

use tempfile::TempDir;

use crate::rounds::Rounds;
use crate::tail::{Tail, last_lines};
use crate::{Action, Broker, Event, Member, Owners, Partition, Round};
use crate::{now, output_of, replay, wait_for};

/// A group on a broker. Dropping it kills its members, and prints their logs if a test failed.
pub struct Group<'a> {
    broker: &'a Broker,
    name: String,
    topics: BTreeMap<String, i32>,
    folder: TempDir,
    running: BTreeMap<String, Process>,
    events: Vec<Event>,
    rounds: Rounds,
}

struct Process {
    child: Child,
    log: Tail,
    errors: PathBuf,
    is_kip848: bool,
    last_assigned: Option<Event>,
}

impl<'a> Group<'a> {
    /// Creates the topics. Their names and the group's must be new to the broker.
    pub fn new(broker: &'a Broker, name: &str, topics: &[(&str, i32)]) -> Group<'a> {
        for &(topic, partitions) in topics {
            broker.create_topic(topic, partitions);
        }
        Group::on_existing(broker, name, topics)
    }

    /// A new group on topics that the broker has already.
    pub fn on_existing(broker: &'a Broker, name: &str, topics: &[(&str, i32)]) -> Group<'a> {
        Group {
            broker,
            name: name.to_owned(),
            topics: topics.iter().map(|&(t, n)| (t.to_owned(), n)).collect(),
            folder: TempDir::new().expect("a temporary folder"),
            running: BTreeMap::new(),
            events: Vec::new(),
            rounds: Rounds::of(broker, name),
        }
    }

    /// Every partition of the group's topics.
    pub fn partitions(&self) -> Vec<Partition> {
        let topics = self.topics.iter();
        topics
            .flat_map(|(topic, &count)| (0..count).map(|partition| (topic.clone(), partition)))
            .collect()
    }

    /// Raises the partition count of one of the group's topics.
    pub fn grow(&mut self, topic: &str, partitions: i32) {
        self.broker.grow_topic(topic, partitions);
        self.topics.insert(topic.to_owned(), partitions);
    }

    /// Starts a member, without waiting for it to join. A name is free again once its member ends.
    pub fn start(&mut self, member: &Member) {
        let name = &member.name;
        assert!(!self.running.contains_key(name), "{name} is running");
        let log = self.folder.path().join(format!("{name}.log"));
        let errors = self.folder.path().join(format!("{name}.errors"));
        let topics: Vec<&str> = self.topics.keys().map(String::as_str).collect();
        let settings = member.settings.iter();
        let child = (member.command())
            .arg(format!("bootstrap.servers={}", self.broker.address()))
            .arg(format!("group.id={}", self.name))
            .arg(format!("topics={}", topics.join(",")))
            .args(settings.map(|(key, value)| format!("{key}={value}")))
            .stdin(Stdio::piped())
            .stdout(File::create(&log).expect("a log file"))
            .stderr(File::create(&errors).expect("a log file"))
            .spawn()
            .unwrap_or_else(|error| panic!("cannot start {member:?}: {error}"));
        let process = Process {
            child,
            log: Tail::open(&log),
            errors,
            is_kip848: member.is_kip848(),
            last_assigned: None,
        };
        self.running.insert(name.clone(), process);
    }

    /// The names of the members that have been started and not ended.
    pub fn running(&self) -> impl Iterator<Item = &str> {
        self.running.keys().map(String::as_str)
    }

    /// Closes a member cleanly, and waits for its process to end.
    pub fn leave(&mut self, name: &str) {
        self.leave_together(&[name]);
    }

    /// Tells several members to close at the same moment, and waits for all of them.
    pub fn leave_together(&mut self, names: &[&str]) {
        for name in names {
            drop(self.process(name).child.stdin.take());
        }
        for name in names {
            let child = &mut self.process(name).child;
            let status = wait_for(&format!("{name} to close"), || {
                let status = child.try_wait().expect("a child process");
                status.ok_or("it is still running".into())
            });
            assert!(status.success(), "{name} closed with {status}");
            self.forget(name);
        }
    }

    /// Ends a member with SIGKILL.
    pub fn kill(&mut self, name: &str) {
        self.process(name).kill();
        let line = format!("{} killed -1", now().as_micros());
        self.forget(name);
        self.events.extend(Event::parse(name, &line));
    }

    /// Sends a member a signal: `STOP` freezes it, and `CONT` lets it go on.
    pub fn signal(&mut self, name: &str, signal: &str) {
        let script = format!("kill -{signal} {}", self.process(name).child.id());
        output_of(Command::new("sh").args(["-c", &script]), b"");
    }

    /// All that members have logged so far, in order of time.
    pub fn events(&mut self) -> &[Event] {
        for (name, process) in &mut self.running {
            process.read_log(name, &mut self.events);
            if let Some(status) = process.child.try_wait().expect("a child process") {
                let told_to = process.child.stdin.is_none();
                assert!(told_to, "{name} ended by itself: {status}");
            }
        }
        self.events.sort_by_key(|event| event.at);
        &self.events
    }

    /// The rebalances that the broker has completed so far.
    pub fn rounds(&mut self) -> &[Round] {
        self.rounds.refresh();
        &self.rounds.complete
    }

    /// Waits until the broker's group is just the running members, each of them has applied the
    /// latest round or KIP-848 assignment, and every partition has an owner. Panics if [`replay`]
    /// finds a fault.
    #[track_caller]
    pub fn settle(&mut self) -> Owners {
        wait_for(&format!("{} to settle", self.name), || self.settled())
    }

    fn settled(&mut self) -> Result<Owners, String> {
        // Logs are read one after another, so only what precedes the first read is known whole.
        let known_until = now();
        let known = self
            .events()
            .partition_point(|event| event.at < known_until);
        let owners = replay(&self.events[..known]).unwrap_or_else(|fault| panic!("{fault}"));
        if self.running.values().any(|process| process.is_kip848) {
            self.check_described(&owners)?;
        } else {
            self.check_round_applied(known_until)?;
        }
        let mut partitions = self.partitions().into_iter();
        match partitions.find(|partition| !owners.contains_key(partition)) {
            Some(partition) => Err(format!("nobody holds {partition:?}")),
            None => Ok(owners),
        }
    }

    /// A KIP-848 group has no rounds, so the witness is the broker's description of it.
    fn check_described(&self, owners: &Owners) -> Result<(), String> {
        let description = self.broker.describe(&self.name);
        let members = description.strip_prefix("Consumer Stable ");
        let (mut names, mut described) = (Vec::new(), Owners::new());
        for member in members.ok_or(&description)?.split(' ') {
            let mut fields = member.split(',');
            let name = fields.next().expect("a client id");
            names.push(name);
            for (topic, number) in fields.filter_map(|field| field.split_once(':')) {
                let number = number.parse().expect("a partition number");
                described.insert((topic.to_owned(), number), name.to_owned());
            }
        }
        names.sort_unstable();
        if !self.running().eq(names) || described != *owners {
            return Err(format!("the broker has {description}, not {owners:?}"));
        }
        Ok(())
    }

    fn check_round_applied(&mut self, known_until: Duration) -> Result<(), String> {
        let round = self.rounds().last().ok_or("no round yet")?.clone();
        if self.rounds.rebalancing || round.members != self.running.len() {
            return Err(format!("the broker has yet to follow up {round:?}"));
        }
        for (name, process) in &self.running {
            let last = process.last_assigned.as_ref();
            if !last.is_some_and(|event| event.at < known_until && applies(event, &round)) {
                return Err(format!("{name} has not applied {round:?}"));
            }
        }
        Ok(())
    }

    fn process(&mut self, name: &str) -> &mut Process {
        let process = self.running.get_mut(name);
        process.unwrap_or_else(|| panic!("{name} is not running"))
    }

    fn forget(&mut self, name: &str) {
        let mut process = self.running.remove(name).expect("a running member");
        process.read_log(name, &mut self.events);
    }
}

fn applies(assigned: &Event, round: &Round) -> bool {
    match assigned.generation {
        Some(generation) => generation == round.generation,
        None => assigned.at > round.at,
    }
}

impl Drop for Group<'_> {
    fn drop(&mut self) {
        if !thread::panicking() {
            return;
        }
        self.rounds.refresh();
        let mut report = format!("---- group {} ----\n", self.name);
        for round in &self.rounds.complete {
            report += &format!("{round:?}\n");
        }
        for event in &self.events {
            if !matches!(event.action, Action::Consumed(_)) {
                report += &format!("{event}\n");
            }
        }
        for (name, process) in &self.running {
            report += &format!("---- {name} ----\n{}\n", last_lines(&process.errors));
        }
        eprint!("{report}");
    }
}

impl Process {
    fn read_log(&mut self, name: &str, events: &mut Vec<Event>) {
        for line in self.log.new_lines().lines() {
            let event = Event::parse(name, line);
            let event = event.unwrap_or_else(|| panic!("{name} logged {line:?}"));
            if event.action == Action::Assigned {
                self.last_assigned = Some(event.clone());
            }
            events.push(event);
        }
    }

    fn kill(&mut self) {
        // Either fails only for a process that is already gone.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}
