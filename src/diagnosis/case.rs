//! The figures of one group, from which all findings are drawn.

use std::time::Duration;

use super::options::{Error, Options};
use super::reading::{FEW_RECORDS, Reading, Trend};
use super::sizing;
use crate::words::listed;
use crate::{Assignment, Group, GroupState, Member, Partitions, Topic};

/// The most members or partitions that a sentence names.
pub const MOST_NAMED: usize = 3;
/// The name on the wire of Kafka Streams' assignor.
pub const STREAMS: &str = "stream";

/// What a member of capacity 1 can handle.
#[derive(Clone, Copy)]
pub struct Capacity {
    pub per_second: f64,
    /// It comes from what members were seen to handle, and not from the caller.
    pub is_observed: bool,
}

pub struct Case<'a> {
    pub state: &'a GroupState,
    /// The group with its rates as its weights, if it has any rates.
    pub group: Group,
    pub owned: Assignment,
    /// The topics that have a subscriber, or all topics if the group has no members.
    pub topics: Vec<&'a Topic>,
    /// The figures of all partitions of `topics`.
    pub whole: Reading,
    /// The figures of each member, in the order of their ids.
    pub readings: Vec<Reading>,
    /// The owned partitions on which records waited from one look to the next.
    pub stalled: Partitions,
    pub capacity: Option<Capacity>,
    /// The factor by which the traffic is taken to grow.
    pub growth: f64,
    pub commit_interval: Duration,
    pub members_are_hidden: bool,
}

impl<'a> Case<'a> {
    pub fn new(state: &'a GroupState, options: &Options) -> Result<Self, Error> {
        let group = sizing::weighted_by_rates(state)?;
        let owned = state.resolve_claims(&group)?;
        let is_read = |topic: &&Topic| {
            let subscribers = group.topic(topic.name()).map(|it| it.subscribers().len());
            state.members().len() == 0 || subscribers > Some(0)
        };
        let topics = Vec::from_iter(state.topics().filter(is_read));
        let commit_interval = options
            .commit_interval
            .unwrap_or(usual_commit_interval(state));
        let seconds = commit_interval.as_secs_f64();
        let reading = |member: &Member| {
            let share = owned.member(member.id()).into_iter().flatten();
            Reading::new(member.id(), share, state, seconds)
        };
        let mut case = Self {
            whole: Reading::new("", partitions_of(&topics), state, seconds),
            readings: state.members().map(reading).collect(),
            stalled: Partitions::new(),
            capacity: None,
            growth: options.growth,
            members_are_hidden: options.members_are_hidden,
            state,
            group,
            owned,
            topics,
            commit_interval,
        };
        let stalled = case
            .partitions()
            .filter(|&(topic, number)| case.is_stalled(topic, number));
        case.stalled = stalled.collect();
        case.capacity = case.find_capacity(options.capacity);
        Ok(case)
    }

    pub fn partitions(&self) -> impl Iterator<Item = (&'a str, i32)> {
        partitions_of(&self.topics)
    }

    pub fn share(&self, id: &str) -> impl Iterator<Item = (&str, i32)> {
        self.owned.member(id).into_iter().flatten()
    }

    pub fn has_rates(&self) -> bool {
        self.whole.rate().is_some()
    }

    /// Kafka Streams cannot change its assignor, so no remedy may ask for that.
    pub fn is_streams(&self) -> bool {
        self.state.strategy() == Some(STREAMS)
    }

    /// What was seen counts for more than what the capacity predicts, unless the traffic is to
    /// change.
    pub fn is_seen_as_it_is(&self) -> bool {
        self.whole.trend().is_some() && self.growth == 1.0
    }

    /// Whether the name of the group's strategy has this word in it.
    pub fn is_on(&self, word: &str) -> bool {
        self.state
            .strategy()
            .is_some_and(|name| name.contains(word))
    }

    pub fn is_rebalancing(&self) -> bool {
        self.state.status() == Some("rebalancing")
    }

    /// Whether the state shows who owns what, in a group that has settled.
    pub fn shows_owners(&self) -> bool {
        !self.is_rebalancing() && self.readings.iter().any(|it| it.partitions() > 0)
    }

    /// A member's capacity, as a multiple of that of the smallest possible one.
    pub fn size(&self, id: &str) -> f64 {
        self.state.member(id).map_or(1, Member::capacity).into()
    }

    /// The part of today's traffic that a member of capacity 1 could handle once it has grown.
    pub fn limit(&self) -> Option<f64> {
        let capacity = self.capacity.filter(|_| self.has_rates())?;
        Some(capacity.per_second / self.growth)
    }

    /// Names the traffic that predictions are for.
    pub fn traffic(&self) -> String {
        match self.growth {
            1.0 => "today's traffic".to_owned(),
            growth => format!("{growth} times today's traffic"),
        }
    }

    /// Whether the member is one that falls behind because it works as fast as it can.
    pub fn is_saturated(&self, reading: &Reading) -> bool {
        let mut share = self.share(reading.member());
        reading.trend() == Some(Trend::FallingBehind)
            && !share.any(|(topic, number)| self.stalled.contains(topic, number))
    }

    /// Names a member as an operator would look for it. Under KIP-848 its id names no process.
    pub fn name(&self, id: &str) -> String {
        let Some(member) = self.state.member(id) else {
            return id.to_owned();
        };
        let name = member.client_id().or(member.instance_id()).unwrap_or(id);
        let host = member
            .host()
            .map(|host| format!(" on {}", host.trim_start_matches('/')));
        let is_twin = |other: &Member| {
            other.id() != id
                && (other.client_id(), other.host()) == (member.client_id(), member.host())
        };
        let is_ambiguous = member.client_id().is_some() && self.state.members().any(is_twin);
        let id = is_ambiguous.then(|| format!(" ({})", member.instance_id().unwrap_or(id)));
        format!(
            "{name}{}{}",
            host.unwrap_or_default(),
            id.unwrap_or_default()
        )
    }

    pub fn names(&self, ids: &[&str]) -> String {
        let name = |(index, id): (usize, &&str)| match index < MOST_NAMED {
            true => self.name(id),
            false => String::new(),
        };
        listed(ids.iter().enumerate().map(name), MOST_NAMED)
    }

    fn is_stalled(&self, topic: &str, number: i32) -> bool {
        let figures = || {
            let apart = self
                .state
                .apart()
                .filter(|it| *it / 2 >= self.commit_interval)?;
            let apart = apart.as_secs_f64();
            let growth = self.state.lag_growth(topic, number)? * apart;
            let produced = self.state.topic(topic)?.rate(number)? * apart;
            Some((self.state.lag(topic, number)? as f64, growth, produced))
        };
        figures().is_some_and(|(lag, growth, produced)| {
            let (committed, earlier_lag) = (produced - growth, lag - growth);
            lag > FEW_RECORDS
                && earlier_lag > 0.5
                && committed.abs() < 0.5
                && self.owned.owner(topic, number).is_some()
        })
    }

    /// A member that falls behind shows its capacity, and one that keeps up shows a lower bound.
    fn find_capacity(&self, given: Option<f64>) -> Option<Capacity> {
        let most = |figure: &dyn Fn(&Reading) -> Option<f64>| {
            let readings = self.readings.iter();
            let figures = readings.filter_map(|it| Some(figure(it)? / self.size(it.member())));
            figures.reduce(f64::max).filter(|&most| most > 0.0)
        };
        let at_least = most(&|it| it.rate().filter(|_| it.trend() == Some(Trend::KeepingUp)));
        let shown = || most(&|it| it.handled().filter(|_| self.is_saturated(it)));
        let mut per_second = given.or_else(shown)?.max(at_least.unwrap_or(0.0));
        if let (None, Some(apart)) = (given, self.state.apart()) {
            // Commits make the figure uncertain by one interval's records. Within that, a
            // partition is not blamed for being too much.
            let ceiling = per_second * (1.0 + self.commit_interval.div_duration_f64(apart));
            let rates = self
                .partitions()
                .map(|partition| self.group.weight_of([partition]));
            per_second = rates
                .filter(|&rate| rate <= ceiling)
                .fold(per_second, f64::max);
        }
        Some(Capacity {
            per_second,
            is_observed: given != Some(per_second),
        })
    }
}

fn partitions_of<'a>(topics: &[&'a Topic]) -> impl Iterator<Item = (&'a str, i32)> {
    let topics = topics.iter();
    topics.flat_map(|topic| (0..topic.partition_count()).map(|number| (topic.name(), number)))
}

fn usual_commit_interval(state: &GroupState) -> Duration {
    Duration::from_secs(match state.name() {
        _ if state.strategy() == Some(STREAMS) => 30,
        Some(name) if name.starts_with("connect-") => 60,
        _ => 5,
    })
}

/// Names the first few partitions as Kafka's logs do.
pub fn named<'a>(partitions: impl IntoIterator<Item = (&'a str, i32)>) -> String {
    let names = partitions
        .into_iter()
        .map(|(topic, number)| format!("{topic}-{number}"));
    listed(names, MOST_NAMED)
}
