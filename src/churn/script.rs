//! Turns events into timed starts and stops.
//!
//! Everything that is left to chance about *who* does what, and when, is settled here, before any
//! strategy is involved. So every strategy faces exactly the same run.

use std::collections::HashMap;

use fastrand::Rng;

use super::cast::{ActorId, Cast, below, shuffle};
use super::clock::{Millis, millis};
use super::stage::Stage;
use super::{Allowance, Error, Event, MAX_WORK, Options, Rollout, Shutdown, rollout};
use crate::limits;

#[derive(Clone, Copy, Debug)]
pub(super) enum Action {
    /// A process asks to join.
    Start(ActorId),
    Stop(ActorId, Shutdown),
    /// The leader rejoins though nothing has changed.
    Rebalance,
    /// One of [`Stage::topics`] grows.
    Grow {
        topic: usize,
        partitions: i32,
    },
}

/// Actions that do not wait for the group, each with its time from the act's start, in order.
pub(super) type Act = Vec<(Millis, Action)>;

/// One run.
pub(super) struct Script<'a> {
    pub cast: Cast<'a>,
    /// The acts of each event.
    pub events: Vec<Vec<Act>>,
    /// A generous estimate of the rounds that one strategy needs.
    pub rebalances: u64,
    /// [`Stage::size`] when the group is largest.
    pub size: u64,
}

impl<'a> Script<'a> {
    pub fn new(
        stage: &'a Stage,
        events: &[Event],
        options: &Options,
        random: Rng,
    ) -> Result<Self, Error> {
        let cast = Cast::new(stage, options.static_membership);
        let named = events
            .iter()
            .enumerate()
            .filter_map(|(place, event)| Some((event.member()?, place)));
        let mut writer = Writer {
            stage,
            options,
            random,
            present: cast.ids().collect(),
            cast,
            partitions: stage
                .topics
                .iter()
                .map(|topic| topic.partition_count())
                .collect(),
            last_named: named.collect(),
            place: 0,
        };
        // Switching to the strategy comes first, and takes two rounds at most.
        let (mut rebalances, mut size) = (2, stage.size(writer.present.len()));
        let mut written = Vec::new();
        for (place, event) in events.iter().enumerate() {
            writer.place = place;
            let acts = writer
                .write(event)
                .map_err(|reason| Error::ImpossibleEvent {
                    number: place + 1,
                    event: event.clone(),
                    reason,
                })?;
            rebalances += acts
                .iter()
                .map(|act| estimate_rounds(act, options))
                .sum::<u64>();
            size = size.max(stage.size(writer.present.len()));
            check_work(rebalances, size)?;
            written.push(acts);
        }
        Ok(Self {
            cast: writer.cast,
            events: written,
            rebalances,
            size,
        })
    }

    /// How static members stop in the event at `place`, for each time that one does.
    pub fn static_stops(&self, place: usize) -> impl Iterator<Item = Shutdown> {
        let actions = self.events[place].iter().flatten();
        actions.filter_map(|&(_, action)| match action {
            Action::Stop(actor, shutdown) if self.cast.is_static(actor) => Some(shutdown),
            _ => None,
        })
    }

    pub fn actions(&self) -> usize {
        self.events.iter().flatten().map(Vec::len).sum()
    }
}

pub(super) fn check_work(rebalances: u64, size: u64) -> Result<(), Error> {
    if rebalances.saturating_mul(size) > MAX_WORK {
        return Err(Error::TooLarge);
    }
    Ok(())
}

/// Two rounds for each moment at which something happens, unless they come too fast to have their
/// own. The backlog is worked out at each moment anyway, for about a tenth of the cost of a round.
fn estimate_rounds(act: &Act, options: &Options) -> u64 {
    let moments = act.chunk_by(|a, b| a.0 == b.0).count() as u64;
    let length = act.last().map_or(0, |(at, _)| *at);
    let have_time = length.checked_div(millis(options.heartbeat + options.round));
    let rounds = have_time.map_or(moments, |rounds| moments.min(rounds + 2));
    2 * rounds + options.traffic.map_or(0, |_| moments / 10)
}

struct Writer<'a, 'e> {
    stage: &'a Stage,
    options: &'e Options,
    random: Rng,
    cast: Cast<'a>,
    present: Vec<ActorId>,
    partitions: Vec<i32>,
    /// The place of the last event that names each member.
    last_named: HashMap<&'e str, usize>,
    /// The place of the event being written.
    place: usize,
}

impl Writer<'_, '_> {
    /// The error says why the event cannot happen.
    fn write(&mut self, event: &Event) -> Result<Vec<Act>, String> {
        let act = match event {
            Event::Join => self.scale(self.present.len() + 1)?,
            Event::Leave(name) => self.depart(name.as_deref(), Shutdown::Clean)?,
            Event::Crash(name) => self.depart(name.as_deref(), Shutdown::Kill)?,
            Event::Restart(name) => {
                let place = self.choose(name.as_deref())?;
                self.restart(place)
            }
            Event::Scale(members) => self.scale(*members)?,
            Event::RollingRestart => return Ok(self.rolling_restart()),
            Event::Partitions(topic, count) => self.grow(topic, *count)?,
        };
        Ok(vec![act])
    }

    /// Shuffles those present, with the ones that a later event needs in front.
    fn line_up(&mut self) {
        shuffle(&mut self.present, &mut self.random);
        self.present.sort_by_key(|&actor| {
            let last = self.last_named.get(&*self.cast[actor].name);
            last.is_none_or(|&last| last <= self.place)
        });
    }

    fn choose(&mut self, name: Option<&str>) -> Result<usize, String> {
        let Some(name) = name else {
            self.line_up();
            let last = self.present.len().checked_sub(1);
            return last.ok_or_else(|| "the group has no members".to_owned());
        };
        let is_named = |actor: ActorId| &*self.cast[actor].name == name;
        let place = self.present.iter().position(|&actor| is_named(actor));
        place.ok_or_else(|| match self.cast.ids().any(is_named) {
            true => format!("member {name:?} has left by then"),
            false => format!("the group has no member {name:?}"),
        })
    }

    fn depart(&mut self, name: Option<&str>, shutdown: Shutdown) -> Result<Act, String> {
        let place = self.choose(name)?;
        Ok(vec![(
            0,
            Action::Stop(self.present.remove(place), shutdown),
        )])
    }

    fn scale(&mut self, members: usize) -> Result<Act, String> {
        if members > limits::MEMBERS {
            return Err(format!(
                "that goes past the limit of {} members",
                limits::MEMBERS
            ));
        }
        if members <= self.present.len() {
            self.line_up();
            let stop = |actor| (0, Action::Stop(actor, self.options.shutdown));
            return Ok(self.present.drain(members..).map(stop).collect());
        }
        // Taking the templates in turn keeps the group's mix of subscriptions and racks.
        let templates = self.stage.templates.len();
        let first = below(templates, &mut self.random);
        let starts = (0..members - self.present.len()).map(|turn| {
            let actor = self
                .cast
                .newcomer((first + turn) % templates, &mut self.random);
            self.present.push(actor);
            (0, Action::Start(actor))
        });
        Ok(starts.collect())
    }

    fn restart(&mut self, place: usize) -> Act {
        self.replace(place, 0, millis(self.options.restart)).into()
    }

    fn replace(&mut self, place: usize, stop: Millis, arrival: Millis) -> [(Millis, Action); 2] {
        let old = self.present[place];
        self.present[place] = self.cast.successor(old, &mut self.random);
        [
            (stop, Action::Stop(old, self.options.shutdown)),
            (arrival, Action::Start(self.present[place])),
        ]
    }

    fn rolling_restart(&mut self) -> Vec<Act> {
        shuffle(&mut self.present, &mut self.random);
        match self.options.rollout {
            Rollout::OneByOne => (0..self.present.len())
                .map(|place| self.restart(place))
                .collect(),
            Rollout::Deployment {
                max_surge,
                max_unavailable,
            } => vec![self.deploy(max_surge, max_unavailable)],
        }
    }

    fn deploy(&mut self, max_surge: Allowance, max_unavailable: Allowance) -> Act {
        let members = self.present.len();
        let at_most_all = |count: u64| count.min(members as u64) as usize;
        let surge = match self.present.iter().any(|&actor| self.cast.is_static(actor)) {
            true => 0,
            false => at_most_all(max_surge.hundredths(members).div_ceil(100)),
        };
        let unavailable = at_most_all(max_unavailable.hundredths(members) / 100);
        let (restart, jitter) = (millis(self.options.restart), millis(self.options.jitter));
        let start_up = || restart + self.random.u64(..=jitter);
        let schedule = rollout::schedule(members, surge, unavailable, start_up);
        let times = schedule
            .stops
            .into_iter()
            .zip(schedule.arrivals)
            .enumerate();
        let mut act: Act = times
            .flat_map(|(place, (stop, arrival))| self.replace(place, stop, arrival))
            .collect();
        // The sort is stable, so a static member with an instant restart still stops first.
        act.sort_by_key(|(at, _)| *at);
        act
    }

    fn grow(&mut self, name: &str, partitions: i32) -> Result<Act, String> {
        let topic = self
            .stage
            .topics
            .binary_search_by(|topic| topic.name().cmp(name));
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
