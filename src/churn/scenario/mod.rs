//! Turns events into timed starts and stops.
//!
//! Everything that is left to chance about *who* does what, and when, is settled here, before any
//! strategy is involved. So every strategy faces exactly the same run.

mod deployment;
mod initial;
mod roster;

use std::cmp::Reverse;
use std::collections::HashMap;

use fastrand::Rng;

use crate::churn::clock::{Millis, millis};
use crate::churn::error::MAX_WORK;
use crate::churn::{Error, Event, Options, Rollout, Shutdown};
use crate::{Topic, limits};
pub(super) use initial::{InitialGroup, Slot};
pub(super) use roster::{ConsumerId, Roster, below, shuffle};

#[derive(Clone, Copy, Debug)]
pub enum Action {
    /// A process asks to join.
    Start(ConsumerId),
    Stop(ConsumerId, Shutdown),
    /// The leader rejoins though nothing has changed.
    Rebalance,
    /// One of [`InitialGroup::topics`] grows.
    Grow {
        topic: usize,
        partitions: i32,
    },
}

/// A step is a list of actions that do not wait for the group, each with its time from the step's
/// start, in order. The next step begins once the group has settled.
pub type Step = Vec<(Millis, Action)>;

/// What happens in one run, whatever the strategy.
pub struct Scenario<'a> {
    pub roster: Roster<'a>,
    /// The steps of each event.
    pub events: Vec<Vec<Step>>,
    /// A generous estimate of the rounds that one strategy needs.
    pub rebalances: u64,
    /// [`InitialGroup::size`] when the group is largest.
    pub size: u64,
    pub most_members: usize,
}

impl<'a> Scenario<'a> {
    pub fn new(
        initial: &'a InitialGroup,
        events: &[Event],
        options: &Options,
        random: Rng,
    ) -> Result<Self, Error> {
        let roster = Roster::new(initial, options.static_membership);
        let named = events
            .iter()
            .enumerate()
            .filter_map(|(index, event)| Some((event.member()?, index)));
        let mut planner = Planner {
            options,
            random,
            present: roster.ids().collect(),
            roster,
            partitions: initial.topics.iter().map(Topic::partition_count).collect(),
            last_named: named.collect(),
            index: 0,
        };
        // Switching to the strategy comes first, and takes two rounds at most.
        let (mut rebalances, mut most_members) = (2, planner.present.len());
        let mut planned = Vec::new();
        for (index, event) in events.iter().enumerate() {
            planner.index = index;
            let steps = planner
                .plan(event)
                .map_err(|reason| Error::ImpossibleEvent {
                    number: index + 1,
                    event: event.clone(),
                    reason,
                })?;
            rebalances += steps
                .iter()
                .map(|step| estimate_rounds(step, options))
                .sum::<u64>();
            most_members = most_members.max(planner.present.len());
            check_work(rebalances, initial.size(most_members))?;
            planned.push(steps);
        }
        Ok(Self {
            roster: planner.roster,
            events: planned,
            rebalances,
            size: initial.size(most_members),
            most_members,
        })
    }
}

pub fn check_work(rebalances: u64, size: u64) -> Result<(), Error> {
    if rebalances.saturating_mul(size) > MAX_WORK {
        return Err(Error::TooLarge);
    }
    Ok(())
}

/// Counts two rounds for each moment at which something happens, unless they come too fast to have their
/// own. The backlog is worked out at each moment anyway, for about a tenth of the cost of a round.
fn estimate_rounds(step: &Step, options: &Options) -> u64 {
    let moments = step.chunk_by(|a, b| a.0 == b.0).count() as u64;
    let length = step.last().map_or(0, |(at, _)| *at);
    let have_time = length.checked_div(millis(options.heartbeat + options.round));
    let rounds = have_time.map_or(moments, |rounds| moments.min(rounds + 2));
    // Even a step in which nothing happens has its figures worked out.
    (2 * rounds).max(1) + options.traffic.map_or(0, |_| moments / 10)
}

struct Planner<'a, 'e> {
    options: &'e Options,
    random: Rng,
    roster: Roster<'a>,
    present: Vec<ConsumerId>,
    partitions: Vec<i32>,
    /// The index of the last event that names each member.
    last_named: HashMap<&'e str, usize>,
    /// The index of the event being planned.
    index: usize,
}

impl Planner<'_, '_> {
    /// The error says why the event cannot happen.
    fn plan(&mut self, event: &Event) -> Result<Vec<Step>, String> {
        let step = match event {
            Event::Join => self.scale(self.present.len() + 1)?,
            Event::Leave(name) => self.depart(name.as_deref(), Shutdown::Clean)?,
            Event::Crash(name) => self.depart(name.as_deref(), Shutdown::Kill)?,
            Event::Restart(name) => {
                let index = self.choose(name.as_deref())?;
                self.restart(index)
            }
            Event::Scale(members) => self.scale(*members)?,
            Event::RollingRestart => return Ok(self.rolling_restart()),
            Event::Partitions(topic, count) => self.grow(topic, *count)?,
        };
        Ok(vec![step])
    }

    /// Shuffles those present, with the ones that a later event needs in front.
    fn shuffle_present(&mut self) {
        shuffle(&mut self.present, &mut self.random);
        self.present.sort_by_key(|&consumer| {
            let last = self.last_named.get(&*self.roster[consumer].name);
            last.is_none_or(|&last| last <= self.index)
        });
    }

    fn choose(&mut self, name: Option<&str>) -> Result<usize, String> {
        let Some(name) = name else {
            self.shuffle_present();
            let last = self.present.len().checked_sub(1);
            return last.ok_or_else(|| "the group has no members".to_owned());
        };
        let is_named = |consumer: ConsumerId| &*self.roster[consumer].name == name;
        let index = self.present.iter().position(|&consumer| is_named(consumer));
        index.ok_or_else(|| match self.roster.ids().any(is_named) {
            true => format!("member {name:?} has left by then"),
            false => format!("the group has no member {name:?}"),
        })
    }

    fn depart(&mut self, name: Option<&str>, shutdown: Shutdown) -> Result<Step, String> {
        let index = self.choose(name)?;
        Ok(vec![(
            0,
            Action::Stop(self.present.remove(index), shutdown),
        )])
    }

    fn scale(&mut self, members: usize) -> Result<Step, String> {
        if members > limits::MEMBERS {
            return Err(format!(
                "that goes past the limit of {} members",
                limits::MEMBERS
            ));
        }
        if members <= self.present.len() {
            self.shuffle_present();
            let stop = |consumer| (0, Action::Stop(consumer, self.options.shutdown));
            return Ok(self.present.drain(members..).map(stop).collect());
        }
        // Taking the templates in turn keeps the group's mix of subscriptions and racks.
        let templates = self.roster.initial.templates.len();
        let first = below(templates, &mut self.random);
        let starts = (0..members - self.present.len()).map(|turn| {
            let consumer = self
                .roster
                .newcomer((first + turn) % templates, &mut self.random);
            self.present.push(consumer);
            (0, Action::Start(consumer))
        });
        Ok(starts.collect())
    }

    fn restart(&mut self, index: usize) -> Step {
        self.replace(index, 0, millis(self.options.restart)).into()
    }

    fn replace(&mut self, index: usize, stop: Millis, arrival: Millis) -> [(Millis, Action); 2] {
        let old = self.present[index];
        self.present[index] = self.roster.successor(old, &mut self.random);
        [
            (stop, Action::Stop(old, self.options.shutdown)),
            (arrival, Action::Start(self.present[index])),
        ]
    }

    fn rolling_restart(&mut self) -> Vec<Step> {
        let members = self.present.len();
        let is_stateful_set = self.present.iter().any(|&it| self.roster.is_static(it));
        if is_stateful_set {
            self.present
                .sort_by_cached_key(|&it| Reverse(self.roster.ordinal(it)));
        } else {
            shuffle(&mut self.present, &mut self.random);
        }
        let at_most_all = |count: u64| count.min(members as u64) as usize;
        match self.options.rollout {
            Rollout::OneByOne => (0..members.min(self.options.most_restarts))
                .map(|index| self.restart(index))
                .collect(),
            Rollout::Deployment { .. } if is_stateful_set => vec![self.deploy(0, 1)],
            Rollout::Deployment {
                max_surge,
                max_unavailable,
            } => {
                let surge = at_most_all(max_surge.hundredths(members).div_ceil(100));
                let unavailable = at_most_all(max_unavailable.hundredths(members) / 100);
                vec![self.deploy(surge, unavailable)]
            }
        }
    }

    fn deploy(&mut self, surge: usize, unavailable: usize) -> Step {
        let members = self.present.len();
        let (restart, jitter) = (millis(self.options.restart), millis(self.options.jitter));
        let start_up = || restart + self.random.u64(..=jitter);
        let schedule = deployment::schedule(members, surge, unavailable, start_up);
        let times = schedule
            .stops
            .into_iter()
            .zip(schedule.arrivals)
            .enumerate();
        let mut step: Step = times
            .flat_map(|(index, (stop, arrival))| self.replace(index, stop, arrival))
            .collect();
        // The sort is stable, so a static member with an instant restart still stops first.
        step.sort_by_key(|(at, _)| *at);
        step
    }

    fn grow(&mut self, name: &str, partitions: i32) -> Result<Step, String> {
        let topic = self
            .roster
            .initial
            .topics
            .binary_search_by_key(&name, Topic::name);
        let topic = topic.map_err(|_| format!("the group subscribes to no topic {name:?}"))?;
        let before = std::mem::replace(&mut self.partitions[topic], partitions);
        if partitions < before {
            return Err(format!(
                "the topic has {before} partitions, and Kafka cannot remove any"
            ));
        }
        let action = (partitions > before).then_some((0, Action::Grow { topic, partitions }));
        Ok(action.into_iter().collect())
    }
}
