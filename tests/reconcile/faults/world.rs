//! One history: 30 s of faults, then 40 s of calm. Times are in milliseconds.
//!
//! A member's requests arrive in order, as they do over TCP, and a repeat follows its original at
//! once. A bare heartbeat may also be repeated at any later time. Responses come in any order.

use std::collections::BTreeMap;
use std::time::Duration;

use assignor::reconcile::{
    Action, Config, Coordinator, CoordinatorState, ErrorCode, GroupStatus, Heartbeat, Membership,
    RequestId, Response, Revocation, TopicId, Topics,
};
use assignor::{Assignor, Member, Partitions, Range, Sticky, Topic};

const FAULTS_END: u64 = 30_000;
const SETTLED_BY: u64 = 62_000;
const END: u64 = 70_000;
const SESSION: Duration = Duration::from_secs(6);
const SUBSCRIPTIONS: [&[&str]; 5] = [&["x", "y"], &["x", "y"], &["x"], &["y"], &[]];
const ASSIGNORS: [&dyn Assignor; 2] = [&Sticky::new(), &Range::new()];

/// How often each kind of fault happened.
pub type Tally = BTreeMap<&'static str, u64>;

/// A rule to break on purpose.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    /// The coordinator takes a heartbeat with no list to mean that the member owns nothing.
    SilenceReleases,
    /// The client confirms a revocation before it has stopped reading.
    AcknowledgesEarly,
    /// The member reads on for longer than the coordinator's session timeout.
    OutlivesSession,
}

/// A number in an event is an index into the processes.
enum Event {
    Start { instance_id: Option<String> },
    Request(usize, RequestId, Heartbeat),
    Response(usize, RequestId, Result<Response, ErrorCode>),
    StopReading(usize, Partitions, Option<Revocation>),
    Fault,
}

struct Process {
    /// `None` once it has ended.
    member: Option<Membership>,
    instance_id: Option<String>,
    topics: &'static [&'static str],
    /// When its last request arrives.
    arrival: u64,
    /// Until then nothing that it sends gets through.
    cut_off_until: u64,
}

pub struct World<'a> {
    rng: fastrand::Rng,
    flaw: Option<Flaw>,
    tally: &'a mut Tally,
    now: u64,
    /// By time, and then in the order that they were made.
    events: BTreeMap<(u64, u64), Event>,
    serial: u64,
    config: Config<&'static dyn Assignor>,
    coordinator: Coordinator<&'static dyn Assignor>,
    /// The coordinator's revision and state when it was last stored.
    stored: (u64, CoordinatorState),
    topics: Vec<(TopicId, Topic)>,
    processes: Vec<Process>,
    /// Who reads each partition. A topic goes by its id here, since one that is created again
    /// under its old name is another topic.
    readers: BTreeMap<(String, i32), usize>,
}

impl<'a> World<'a> {
    pub fn new(seed: u64, flaw: Option<Flaw>, tally: &'a mut Tally) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        let config = Config::new("default", ASSIGNORS[rng.usize(..2)])
            .with_heartbeat_interval(Duration::from_secs(1))
            .with_session_timeout(SESSION)
            .with_assignment_interval(Duration::from_millis(rng.u64(..3) * 500));
        let topics = [(1, "x", 5), (2, "y", 2)];
        let topics =
            topics.map(|(id, name, size)| (TopicId::from_u128(id), Topic::new(name, size)));
        let coordinator = Coordinator::new(config.clone(), Topics::new(topics.clone()).unwrap());
        Self {
            stored: (0, coordinator.state()),
            topics: topics.into(),
            now: 0,
            events: BTreeMap::new(),
            serial: 0,
            processes: Vec::new(),
            readers: BTreeMap::new(),
            rng,
            flaw,
            tally,
            config,
            coordinator,
        }
    }

    pub fn run(mut self) -> Result<(), String> {
        for at in 0..self.rng.u8(2..=5) {
            let instance_id = (self.rng.u8(..3) == 0).then(|| format!("pod-{at}"));
            self.within(10_000, Event::Start { instance_id });
        }
        for _ in 0..self.rng.u8(..25) {
            self.within(FAULTS_END - 1, Event::Fault);
        }
        while self.now < END {
            // Timers fire exactly when asked for, so that a late one would show.
            let members = self.processes.iter().filter_map(|it| it.member.as_ref());
            let wakes = members.filter_map(Membership::poll_timeout);
            let wake = wakes.chain(self.coordinator.poll_timeout()).min();
            let wake = wake.map_or(END, |at| at.as_nanos().div_ceil(1_000_000) as u64);
            match self.events.first_entry().filter(|it| it.key().0 < wake) {
                Some(entry) => {
                    let ((at, _), event) = entry.remove_entry();
                    self.now = at;
                    self.handle(event);
                }
                None if wake <= self.now => return Err("a timer does not move on".into()),
                None => self.now = wake,
            }
            for _ in self.coordinator.handle_timeout(self.time()) {
                self.count("member expired");
            }
            if self.coordinator.revision() != self.stored.0 {
                self.stored = (self.coordinator.revision(), self.coordinator.state());
            }
            (0..self.processes.len()).try_for_each(|process| self.drive(process))?;
        }
        self.check_settled()
    }

    fn time(&self) -> Duration {
        Duration::from_millis(self.now)
    }

    fn count(&mut self, what: &'static str) {
        *self.tally.entry(what).or_default() += 1;
    }

    /// Whether a fault strikes, which it does once in `odds` times until the calm.
    fn strikes(&mut self, odds: u32, what: &'static str) -> bool {
        let strikes = self.now < FAULTS_END && self.rng.u32(..odds) == 0;
        if strikes {
            self.count(what);
        }
        strikes
    }

    fn at(&mut self, time: u64, event: Event) {
        self.serial += 1;
        self.events.insert((time, self.serial), event);
    }

    fn within(&mut self, longest: u64, event: Event) {
        let time = self.now + self.rng.u64(1..=longest);
        self.at(time, event);
    }

    fn delay(&mut self, odds: u32, what: &'static str) -> u64 {
        let is_long = self.strikes(odds, what);
        let longest = [1500, 1500, 3000, 9000][self.rng.usize(..4)];
        self.rng.u64(1..=if is_long { longest } else { 20 })
    }

    fn handle(&mut self, event: Event) {
        let now = self.time();
        match event {
            Event::Start { instance_id } => self.start(instance_id),
            Event::Request(process, request, mut heartbeat) => {
                if self.flaw == Some(Flaw::SilenceReleases) {
                    heartbeat.owned.get_or_insert_default();
                }
                let response = self.coordinator.heartbeat(now, &heartbeat);
                let response = response.map_err(ErrorCode::from);
                let copies = 1 + u8::from(self.strikes(15, "response repeated"));
                for _ in 0..copies {
                    let time = self.now + self.delay(12, "message delayed");
                    if !self.strikes(15, "response dropped") {
                        self.at(time, Event::Response(process, request, response.clone()));
                    }
                }
            }
            Event::Response(process, request, response) => {
                if let Some(member) = &mut self.processes[process].member {
                    member.handle_response(now, request, response);
                }
            }
            Event::StopReading(process, partitions, revocation) => {
                self.stop_reading(process, &partitions);
                if let Some((member, revocation)) =
                    self.processes[process].member.as_mut().zip(revocation)
                {
                    member.revoked(revocation);
                }
            }
            Event::Fault => self.fault(),
        }
    }

    fn start(&mut self, instance_id: Option<String>) {
        let topics = SUBSCRIPTIONS[self.rng.usize(..SUBSCRIPTIONS.len())];
        let mut member = Member::new(format!("m{}", self.processes.len()), topics);
        if let Some(instance_id) = &instance_id {
            member = member.with_instance_id(instance_id);
        }
        let outlives = self.flaw == Some(Flaw::OutlivesSession);
        let member = Membership::new(&member)
            .with_session_timeout(SESSION * if outlives { 2 } else { 1 })
            .with_request_timeout(Duration::from_millis(self.rng.u64(200..2500)))
            .with_rebalance_timeout(Duration::from_secs([2, 5, 9, 60][self.rng.usize(..4)]));
        self.processes.push(Process {
            member: Some(member),
            instance_id,
            topics,
            arrival: 0,
            cut_off_until: 0,
        });
    }

    /// Ends a process, and has its replacement start soon.
    fn restart(&mut self, process: usize) {
        self.processes[process].member = None;
        self.readers.retain(|_, reader| *reader != process);
        let instance_id = self.processes[process].instance_id.clone();
        self.within(3000, Event::Start { instance_id });
    }

    fn fault(&mut self) {
        let running = (0..self.processes.len()).filter(|&at| self.processes[at].member.is_some());
        let running: Vec<_> = running.collect();
        match (self.rng.u8(..10), self.rng.choice(running)) {
            (0, Some(process)) => {
                self.count("crash");
                self.restart(process);
            }
            (1 | 2, Some(process)) => {
                self.count("leave");
                let ways = [
                    Membership::leave,
                    Membership::leave_for_good,
                    Membership::abandon,
                ];
                ways[self.rng.usize(..3)](self.processes[process].member.as_mut().unwrap());
            }
            (3, Some(process)) => {
                self.count("new subscription");
                let process = &mut self.processes[process];
                process.topics = SUBSCRIPTIONS[self.rng.usize(..SUBSCRIPTIONS.len())];
                process.member.as_mut().unwrap().subscribe(process.topics);
            }
            (4, Some(process)) => {
                self.count("member cut off");
                self.processes[process].cut_off_until = self.now + self.rng.u64(..12_000);
            }
            (5, _) => {
                self.count("topic changed");
                let (id, topic) = &mut self.topics[self.rng.usize(..2)];
                *topic = Topic::new(topic.name(), topic.partition_count() + 1);
                if self.rng.bool() {
                    *id = TopicId::from_u128(id.as_u128() + 2);
                }
                let topics = Topics::new(self.topics.clone()).unwrap();
                self.coordinator.set_topics(topics);
            }
            _ => {
                self.count("failover");
                let text = serde_json::to_string(&self.stored.1).unwrap();
                let state = serde_json::from_str(&text).unwrap();
                assert_eq!(state, self.coordinator.state(), "a change went unstored");
                let topics = Topics::new(self.topics.clone()).unwrap();
                let (config, now) = (self.config.clone(), self.time());
                self.coordinator = Coordinator::restore(config, topics, state, now);
                self.stored.0 = self.coordinator.revision();
            }
        }
    }

    /// Carries out all that a member asks for.
    fn drive(&mut self, process: usize) -> Result<(), String> {
        let now = self.time();
        while let Some(action) =
            (self.processes[process].member.as_mut()).and_then(|it| it.poll(now))
        {
            if self.now > SETTLED_BY && !matches!(action, Action::Send(..)) {
                return Err(format!("m{process} is not settled: {action:?}"));
            }
            match action {
                Action::Send(request, heartbeat) => self.send(process, request, heartbeat),
                Action::LookUp(_) if self.strikes(4, "topic name late") => {}
                Action::LookUp(id) => {
                    let member = self.processes[process].member.as_mut().unwrap();
                    member.name_topic(id, &id.to_string());
                }
                Action::Assign(partitions) => {
                    for (topic, number) in &partitions {
                        if let Some(other) = self.readers.insert((topic.into(), number), process) {
                            let who = format!("m{other} and m{process}");
                            return Err(format!("two readers of {number} at {now:?}: {who}"));
                        }
                    }
                }
                Action::Revoke(revocation) => self.revoke(process, revocation),
                Action::Lose(partitions) => {
                    self.stop_reading(process, &partitions);
                    // A revocation that is under way is still confirmed, but has nothing to stop.
                    for event in self.events.values_mut() {
                        if let Event::StopReading(whose, partitions, _) = event
                            && *whose == process
                        {
                            *partitions = Partitions::new();
                        }
                    }
                }
                _ if self.readers.values().any(|&reader| reader == process) => {
                    return Err(format!("m{process} is out of the group but still reads"));
                }
                Action::Left if self.rng.bool() => {
                    self.processes[process].member.as_mut().unwrap().rejoin();
                }
                Action::Left
                | Action::Failed(
                    ErrorCode::UNRELEASED_INSTANCE_ID | ErrorCode::FENCED_INSTANCE_ID,
                ) => {
                    self.restart(process);
                }
                other => return Err(format!("m{process} stopped: {other:?}")),
            }
        }
        Ok(())
    }

    fn revoke(&mut self, process: usize, revocation: Revocation) {
        let time = self.now + self.delay(3, "revocation slow");
        let (partitions, mut revocation) = (revocation.partitions().clone(), Some(revocation));
        if self.flaw == Some(Flaw::AcknowledgesEarly) {
            let member = self.processes[process].member.as_mut().unwrap();
            member.revoked(revocation.take().unwrap());
        }
        self.at(time, Event::StopReading(process, partitions, revocation));
    }

    fn send(&mut self, process: usize, request: RequestId, heartbeat: Heartbeat) {
        let is_cut_off = self.now < self.processes[process].cut_off_until;
        if is_cut_off || self.strikes(15, "request dropped") {
            return;
        }
        let time = self.now + self.delay(15, "message delayed");
        let time = time.max(self.processes[process].arrival);
        self.processes[process].arrival = time;
        if self.strikes(8, "request repeated") {
            let is_bare = heartbeat.member_epoch > 0 && heartbeat.owned.is_none();
            let later = if is_bare { self.rng.u64(..5000) } else { 0 };
            let repeat = Event::Request(process, request, heartbeat.clone());
            self.at(time + later, repeat);
        }
        self.at(time, Event::Request(process, request, heartbeat));
    }

    fn stop_reading(&mut self, process: usize, partitions: &Partitions) {
        self.readers.retain(|(topic, number), reader| {
            *reader != process || !partitions.contains(topic, *number)
        });
    }

    /// Every subscribed partition is read by a subscriber, and nothing else is read.
    fn check_settled(&self) -> Result<(), String> {
        let running = || self.processes.iter().filter(|it| it.member.is_some());
        let (status, members) = (self.coordinator.status(), self.coordinator.members().len());
        if status != GroupStatus::Stable || members != running().count() {
            return Err(format!("the group is {status:?} with {members} members"));
        }
        let mut expected = 0;
        for (id, topic) in &self.topics {
            let subscribes = |process: &Process| process.topics.contains(&topic.name());
            for number in (0..topic.partition_count()).filter(|_| running().any(subscribes)) {
                let reader = self.readers.get(&(id.to_string(), number));
                if !reader.is_some_and(|&reader| subscribes(&self.processes[reader])) {
                    return Err(format!("no subscriber reads {number} of {}", topic.name()));
                }
                expected += 1;
            }
        }
        if self.readers.len() != expected {
            return Err(format!("too much is read: {:?}", self.readers));
        }
        Ok(())
    }
}
