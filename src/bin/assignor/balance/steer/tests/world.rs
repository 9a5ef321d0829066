//! A coordinator and three consumers on a virtual clock, which checks at every tick that no
//! partition has two readers.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use assignor::balance::Balancer;
use assignor::catalog::Entry;
use assignor::history::{Commit, Look, Offsets, Status};
use assignor::protocol::{
    BALANCER_ID, JoinedMember, MemberAssignment, Round, Subscription, Version, is_balancer,
};
use assignor::{Claim, GroupProtocol, GroupState, Member, Partitions, RebalanceProtocol, Topic};

use super::super::event::{Event, Refusal};
use super::super::link::*;

pub const TOPIC: &str = "orders";
/// The records that a consumer handles in a second.
pub const SPEED: f64 = 100.0;
const TICK: Duration = Duration::from_millis(100);
const HEARTBEAT_TICKS: u32 = 30;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum State {
    Stable,
    Joining,
    Syncing,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mishap {
    /// Nothing that it sends from now on arrives.
    Death,
    Freeze,
    LostAnswer,
}

/// A request's name, with the coordinator's state and generation when it came.
pub type Step = (&'static str, State, i32);

#[derive(Default)]
pub struct Consumer {
    pub id: String,
    pub reads: Partitions,
    is_waiting: bool,
}

pub struct World {
    ticks: u32,
    pub strategy: &'static Entry,
    pub state: State,
    pub generation: i32,
    pub leader: String,
    pub members: Vec<Described>,
    has_joined: BTreeSet<String>,
    pub consumers: Vec<Consumer>,
    ids: u32,
    balancer_seen: Duration,
    /// Where the balancer's next member ids fall in the list. After these it is last.
    pub places: VecDeque<usize>,
    /// Whether a consumer that leads gives the balancer a partition.
    pub gives_share: bool,
    /// Each partition's rate, end offset and commit.
    pub partitions: Vec<(f64, f64, f64)>,
    unread_since: Option<Duration>,
    pub longest_pause: Duration,
    looks: VecDeque<Look>,
    pub events: Vec<Event>,
    pub steps: Vec<Step>,
    pub mishap: Option<(Step, Mishap)>,
    pub is_dead: bool,
    /// What each request of this name fails with.
    pub broken: Option<(&'static str, Fault)>,
    /// Each KIP-848 heartbeat's epoch, and whether it had the missing topic and a rack.
    pub beats: Vec<(i32, bool, bool)>,
    /// The assignor of a KIP-848 group that has the balancer in it.
    pub elected: &'static Entry,
}

impl World {
    /// A stable group on nine partitions, in which the last consumer's partitions have `hot` times the rate.
    pub fn new(strategy: &'static Entry, hot: f64) -> Self {
        let mut world = Self {
            ticks: 0,
            strategy,
            state: State::Stable,
            generation: 0,
            leader: String::new(),
            members: Vec::new(),
            has_joined: BTreeSet::new(),
            consumers: Vec::from_iter((0..3).map(|_| Consumer::default())),
            ids: 0,
            balancer_seen: Duration::ZERO,
            places: [3, 0].repeat(8).into(),
            gives_share: false,
            partitions: vec![(12.0, 0.0, 0.0); 9],
            unread_since: None,
            longest_pause: Duration::ZERO,
            looks: VecDeque::new(),
            events: Vec::new(),
            steps: Vec::new(),
            mishap: None,
            is_dead: false,
            broken: None,
            beats: Vec::new(),
            elected: assignor::catalog::KIP848_WEIGHTED,
        };
        (0..3).for_each(|consumer| world.rejoin(consumer));
        world.tick();
        for &number in world.consumers[2].reads.topic(TOPIC) {
            world.partitions[number as usize].0 *= hot;
        }
        world
    }

    /// The share of its time that the busiest consumer needs.
    pub fn peak(&self) -> f64 {
        let load = |consumer: &Consumer| -> f64 {
            consumer
                .reads
                .topic(TOPIC)
                .iter()
                .map(|&number| self.partitions[number as usize].0 / SPEED)
                .sum()
        };
        self.consumers.iter().map(load).fold(0.0, f64::max)
    }

    pub fn is_all_read(&self) -> bool {
        self.unread_since.is_none()
    }

    pub fn balancer(&self) -> Option<usize> {
        self.members
            .iter()
            .position(|member| is_balancer(&member.id))
    }

    pub fn pass(&mut self, time: Duration) {
        (0..time.as_millis() / TICK.as_millis()).for_each(|_| self.tick());
    }

    /// Ends a consumer. It joins again at its next heartbeat, unless it is taken out of `consumers`.
    pub fn close(&mut self, consumer: usize) {
        let id = std::mem::take(&mut self.consumers[consumer]).id;
        self.expel(&id);
    }

    /// A consumer that leads starts a round for new partitions. The coordinator does not.
    pub fn grow_to(&mut self, partitions: usize) {
        if partitions > self.partitions.len() && !is_balancer(&self.leader) {
            self.start_round();
        }
        self.partitions.resize(partitions, (1.0, 0.0, 0.0));
    }

    fn is_classic(&self) -> bool {
        self.strategy.group_protocol() == GroupProtocol::Classic
    }

    fn has(&self, id: &str) -> bool {
        self.members.iter().any(|member| member.id == id)
    }

    fn expel(&mut self, id: &str) {
        self.members.retain(|member| member.id != id);
        if self.leader == id {
            self.leader = self
                .members
                .first()
                .map(|member| member.id.clone())
                .unwrap_or_default();
        }
        if self.is_classic() {
            self.start_round();
        }
    }

    fn start_round(&mut self) {
        if std::mem::replace(&mut self.state, State::Joining) == State::Syncing {
            // Those that wait for an assignment are told to join again, and do so at once.
            self.has_joined = self
                .consumers
                .iter()
                .map(|consumer| consumer.id.clone())
                .collect();
        }
    }

    fn rejoin(&mut self, index: usize) {
        let is_member = self.has(&self.consumers[index].id);
        let consumer = &mut self.consumers[index];
        if !is_member || self.strategy.protocol() == RebalanceProtocol::Eager {
            consumer.reads = Partitions::new();
        }
        if !is_member {
            self.ids += 1;
            consumer.id = format!("c{index}-{}", self.ids);
            self.members.push(Described {
                id: consumer.id.clone(),
                client_id: format!("c{index}"),
                topics: vec![TOPIC.into()],
                user_data: Some(Vec::new()),
                epoch: Some(1),
                ..Described::default()
            });
        }
        consumer.is_waiting = true;
        let id = consumer.id.clone();
        if self.leader.is_empty() {
            self.leader = id.clone();
        }
        self.start_round();
        self.has_joined.insert(id);
    }

    fn subscriptions(&self) -> Vec<(String, Option<String>, Vec<u8>)> {
        let subscription = |member: &Described| {
            let consumer = self
                .consumers
                .iter()
                .find(|consumer| consumer.id == member.id);
            let owned = consumer
                .map(|consumer| consumer.reads.clone())
                .unwrap_or_default();
            let bytes = Subscription::new(&member.topics)
                .with_owned(owned)
                .encode(Version::V3);
            (member.id.clone(), None, bytes.unwrap())
        };
        self.members.iter().map(subscription).collect()
    }

    fn topic(&self) -> Topic {
        Topic::new(TOPIC, self.partitions.len() as i32)
    }

    fn deliver<'a>(&mut self, assignments: impl Iterator<Item = (&'a str, &'a [u8])>) {
        for (id, bytes) in assignments {
            let member = self
                .members
                .iter_mut()
                .find(|member| member.id == id)
                .unwrap();
            member.owned = MemberAssignment::decode(bytes)
                .unwrap()
                .partitions()
                .clone();
        }
        if let Some(balancer) = self
            .balancer()
            .filter(|_| self.gives_share && !is_balancer(&self.leader))
        {
            self.members
                .iter_mut()
                .for_each(|member| _ = member.owned.remove(TOPIC, 0));
            self.members[balancer].owned.insert(TOPIC, 0);
        }
        self.state = State::Stable;
        let mut revokers = Vec::new();
        for (index, consumer) in self.consumers.iter_mut().enumerate() {
            if let Some(member) = self.members.iter().find(|member| member.id == consumer.id) {
                revokers.extend((!consumer.reads.is_subset(&member.owned)).then_some(index));
                (consumer.reads, consumer.is_waiting) = (member.owned.clone(), false);
            }
        }
        revokers.into_iter().for_each(|index| self.rejoin(index));
    }

    fn tick(&mut self) {
        self.ticks += 1;
        for index in 0..self.consumers.len() {
            let Consumer { id, is_waiting, .. } = &self.consumers[index];
            // The first consumer, which leads at first, is the last to notice anything.
            let beats = (self.ticks + 10 * index as u32).is_multiple_of(HEARTBEAT_TICKS);
            if beats && (!self.has(id) || self.state == State::Joining && !is_waiting) {
                self.rejoin(index);
            }
        }
        if let Some(id) = self
            .balancer()
            .map(|balancer| self.members[balancer].id.clone())
        {
            if self.has_joined.contains(&id) {
                self.balancer_seen = self.now();
            } else if self.is_classic() && self.now() > self.balancer_seen + SESSION_TIMEOUT {
                self.expel(&id);
            }
        }
        if self.state == State::Joining
            && self
                .members
                .iter()
                .all(|member| self.has_joined.contains(&member.id))
        {
            (self.state, self.generation) = (State::Syncing, self.generation + 1);
            self.has_joined.clear();
        }
        if self.state == State::Syncing && !is_balancer(&self.leader) {
            let (strategy, members) = (self.strategy.build(), self.subscriptions());
            let members = members
                .iter()
                .map(|(id, _, bytes)| JoinedMember::new(id, None, bytes));
            let plan = Round::new(&strategy, self.generation, members)
                .unwrap()
                .assign([self.topic()]);
            self.deliver(plan.unwrap().encoded_assignments());
        }
        self.consume();
    }

    fn consume(&mut self) {
        let (seconds, mut read) = (TICK.as_secs_f64(), BTreeSet::new());
        self.partitions
            .iter_mut()
            .for_each(|(rate, end, _)| *end += *rate * seconds);
        for numbers in self
            .consumers
            .iter()
            .map(|consumer| consumer.reads.topic(TOPIC))
        {
            let lags = numbers
                .iter()
                .map(|&number| self.partitions[number as usize]);
            let share =
                (SPEED * seconds / lags.map(|(_, end, commit)| end - commit).sum::<f64>()).min(1.0);
            for &number in numbers {
                assert!(
                    read.insert(number),
                    "partition {number} has two readers after {:#?}",
                    self.events
                );
                let (_, end, commit) = &mut self.partitions[number as usize];
                *commit += (*end - *commit) * share;
            }
        }
        let now = self.now();
        self.unread_since =
            (read.len() < self.partitions.len()).then(|| self.unread_since.unwrap_or(now));
        self.longest_pause = self
            .longest_pause
            .max(now - self.unread_since.unwrap_or(now));
        if self.ticks.is_multiple_of(20) {
            let mut state = GroupState::new([self.topic()], []).unwrap();
            for member in self
                .members
                .iter()
                .filter(|member| !is_balancer(&member.id))
            {
                state.add_member(Member::new(&member.id, [TOPIC])).unwrap();
                state
                    .set_claim(&member.id, Claim::new(member.owned.clone(), -1))
                    .unwrap();
            }
            let offsets = self.partitions.iter().map(|&(_, end, commit)| Offsets {
                end: Some(end as u64),
                commit: Commit::At(commit as u64),
                ..Offsets::default()
            });
            let status = if self.state == State::Stable {
                Status::Stable
            } else {
                Status::Rebalancing
            };
            let look = Look::new(state)
                .at(now)
                .with_status(status)
                .with_offsets(TOPIC, offsets);
            self.looks.push_back(look.unwrap());
        }
    }

    /// Forgets what a process that has ended had not read yet.
    pub fn revive(&mut self) {
        self.is_dead = false;
        self.looks.clear();
    }

    /// Carries out a request. A mishap strikes between its effect and its answer.
    fn serve<T>(
        &mut self,
        name: &'static str,
        effect: impl FnOnce(&mut Self) -> Answer<T>,
    ) -> Answer<T> {
        let lost = Fault::Failed("no answer".into());
        match &self.broken {
            _ if self.is_dead => return Err(lost),
            Some((broken, fault)) if *broken == name => return Err(fault.clone()),
            _ => {}
        }
        let step = (name, self.state, self.generation);
        if !self.steps.contains(&step) {
            self.steps.push(step);
        }
        let mishap = self
            .mishap
            .take_if(|(at, _)| *at == step)
            .map(|(_, mishap)| mishap);
        self.is_dead = mishap == Some(Mishap::Death);
        let answer = effect(self);
        match mishap {
            Some(Mishap::Death | Mishap::LostAnswer) => return Err(lost),
            Some(Mishap::Freeze) => self.pass(SESSION_TIMEOUT * 2),
            None => {}
        }
        answer
    }

    fn recognize(&mut self, id: &str) -> Answer<usize> {
        let balancer = self.balancer().ok_or(Fault::Removed)?;
        if self.members[balancer].id != id {
            return Err(Fault::Fenced);
        }
        self.balancer_seen = self.now();
        Ok(balancer)
    }

    /// Gives the balancer a place under this id, and says whether it had one before.
    fn seat(&mut self, id: &str) -> bool {
        let old = self
            .balancer()
            .map(|balancer| self.members.remove(balancer));
        if is_balancer(&self.leader) {
            self.leader = id.into();
        }
        let place = self
            .places
            .pop_front()
            .unwrap_or(usize::MAX)
            .min(self.members.len());
        let member = Described {
            id: id.into(),
            epoch: Some(1),
            ..old.clone().unwrap_or_default()
        };
        self.members.insert(place, member);
        old.is_some()
    }
}

impl Link for World {
    fn now(&self) -> Duration {
        TICK * self.ticks
    }

    fn tell(&mut self, event: Event) {
        if self.events.last() != Some(&event) {
            self.events.push(event);
        }
    }

    fn verdict(&mut self, balancer: &Arc<Balancer>) -> Option<anyhow::Result<Verdict>> {
        let look = self.looks.pop_front()?;
        Some(Ok((look.state().clone(), balancer.observe(look).unwrap())))
    }

    fn describe(&mut self) -> Answer<Roster> {
        self.serve("describe", |world| {
            let has_vote = !world.is_classic() && world.balancer().is_some();
            Ok(Roster {
                protocol: world.strategy.group_protocol(),
                is_stable: world.state == State::Stable,
                strategy: if has_vote {
                    world.elected
                } else {
                    world.strategy
                }
                .wire_name()
                .into(),
                members: world.members.clone(),
            })
        })
    }

    fn topics(&mut self, names: &BTreeSet<&str>) -> Answer<Vec<(Topic, [u8; 16])>> {
        self.serve("topics", |world| {
            Ok(Vec::from_iter(
                names.get(TOPIC).map(|_| (world.topic(), [1; 16])),
            ))
        })
    }

    fn join(&mut self, id: &str, strategies: &[&str]) -> Answer<Joined> {
        self.serve("join", |world| {
            assert!(strategies.contains(&world.strategy.wire_name()));
            world.ids += 1;
            let new_id = format!("{BALANCER_ID}-{:036}", world.ids);
            let (id, is_quiet) = match id {
                "" => (&*new_id, world.seat(&new_id)),
                _ => (id, world.leader != id),
            };
            world.recognize(id)?;
            let takes_part = !is_quiet || world.state != State::Stable;
            if takes_part {
                world.start_round();
                world.has_joined.insert(id.into());
                while world.has_joined.contains(id) && !world.is_dead {
                    world.tick();
                }
            }
            Ok(Joined {
                id: id.into(),
                generation: world.generation,
                leader: world.leader.clone(),
                strategy: world.strategy.wire_name().into(),
                members: if takes_part && world.leader == id {
                    world.subscriptions()
                } else {
                    Vec::new()
                },
            })
        })
    }

    fn sync(&mut self, joined: &Joined, assignments: Vec<(String, Vec<u8>)>) -> Answer<Vec<u8>> {
        self.serve("sync", |world| {
            let balancer = world.recognize(&joined.id)?;
            if world.state == State::Joining || joined.generation != world.generation {
                return Err(Fault::Rebalancing);
            }
            if world.state == State::Syncing {
                let has_user_data = |bytes| {
                    MemberAssignment::decode(bytes)
                        .unwrap()
                        .user_data()
                        .is_some()
                };
                assert!(!assignments.iter().any(|(_, bytes)| has_user_data(bytes)));
                assert_eq!(assignments.len(), world.members.len());
                world.deliver(assignments.iter().map(|(id, bytes)| (&**id, &**bytes)));
            }
            Ok(MemberAssignment::new(world.members[balancer].owned.clone())
                .encode(Version::V0)
                .unwrap())
        })
    }

    fn heartbeat(&mut self, id: &str, generation: i32) -> Answer<()> {
        self.serve("heartbeat", |world| {
            world.recognize(id)?;
            match world.state == State::Joining || generation != world.generation {
                true => Err(Fault::Rebalancing),
                false => Ok(()),
            }
        })
    }

    fn remove(&mut self, members: &[(&str, Option<&str>)]) -> Answer<()> {
        self.serve("remove", |world| {
            members.iter().for_each(|(id, _)| world.expel(id));
            Ok(())
        })
    }

    fn beat(&mut self, beat: Beat<'_>) -> Answer<BeatReply> {
        self.serve("beat", |world| {
            let is_taken = world
                .balancer()
                .is_some_and(|balancer| world.members[balancer].epoch != Some(-2));
            match beat.epoch {
                0 if is_taken => {
                    return Err(Refusal::Unable("UNRELEASED_INSTANCE_ID".into()).into());
                }
                0 => _ = world.seat(beat.id),
                -1 => world.recognize(beat.id).map(|_| world.expel(beat.id))?,
                epoch => {
                    let balancer = world.recognize(beat.id)?;
                    world.members[balancer].epoch = Some(epoch);
                }
            }
            world
                .beats
                .push((beat.epoch, beat.topic.is_some(), beat.rack.is_some()));
            Ok(BeatReply {
                epoch: 1,
                interval: Duration::from_secs(5),
                has_partitions: false,
            })
        })
    }
}
