//! A series of looks, and its summary as one [`GroupState`].

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use super::HistoryError;
use super::look::{Hidden, Look, Status};
use super::offsets::{Commit, Offsets, TopicOffsets};
use crate::model::Topic;
use crate::state::GroupState;

/// The looks at one group, oldest first.
///
/// It is never empty. If it has several looks, each has a time, later than the one before.
///
/// In serde it is the stored form of its [`state`](Self::state), which loads as a [`GroupState`]
/// too, with the keys `hidden` and `looks` where they add anything. The members and topics of that
/// form are the latest look's, so they can be edited. If its rates, lag or end offsets are edited,
/// they stand, and `looks` is ignored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct History {
    pub(super) looks: Vec<Look>,
    /// The group file that the looks were worked out from. Its figures are exact, while theirs are
    /// rounded to whole records.
    summary: Option<Arc<GroupState>>,
    pub(super) was_edited: bool,
}

impl History {
    /// A history of one look.
    pub fn new(first: Look) -> Self {
        Self {
            looks: vec![first],
            summary: None,
            was_edited: false,
        }
    }

    /// A history of these looks, oldest first, or `None` if there are none.
    ///
    /// # Errors
    ///
    /// Those of [`push`](Self::push).
    pub fn from_looks(looks: impl IntoIterator<Item = Look>) -> Result<Option<Self>, HistoryError> {
        let mut looks = looks.into_iter();
        let Some(mut history) = looks.next().map(Self::new) else {
            return Ok(None);
        };
        looks.try_for_each(|look| history.push(look))?;
        Ok(Some(history))
    }

    /// Adds a look. One with the same time as the latest takes its place.
    ///
    /// # Errors
    ///
    /// The look is older than the latest, or one of the two has no time. Nothing changes then.
    pub fn push(&mut self, mut look: Look) -> Result<(), HistoryError> {
        let latest = self.latest();
        let (before, time) = latest.time().zip(look.time()).ok_or(HistoryError::NoTime)?;
        if time < before {
            return Err(HistoryError::TimeWentBack { by: before - time });
        }
        if time == before && self.looks.len() == 1 {
            *self = Self::new(look);
            return Ok(());
        }
        if time == before {
            self.looks.pop();
        }
        if look.state == self.latest().state {
            look.state = self.latest().state.clone();
        }
        self.looks.push(look);
        self.summary = None;
        Ok(())
    }

    /// The looks, oldest first.
    pub fn looks(&self) -> &[Look] {
        &self.looks
    }

    /// The newest look.
    pub fn latest(&self) -> &Look {
        &self.looks[self.looks.len() - 1]
    }

    /// Whether the file that this was loaded from had `looks` that were ignored, because its rates,
    /// lag or end offsets no longer fit them.
    pub fn was_edited(&self) -> bool {
        self.was_edited
    }

    /// The time from the first look to the latest.
    pub fn span(&self) -> Duration {
        self.age_of(&self.looks[0])
    }

    /// Drops the looks that are more than `span` older than the latest.
    pub fn keep_last(&mut self, span: Duration) {
        let old = self.looks.partition_point(|look| self.age_of(look) > span);
        if old > 0 {
            self.looks.drain(..old);
            self.summary = None;
        }
    }

    /// Edits the members and topics of every look, the latest first, to add what the source did
    /// not know. `edit` is called once for a run of looks that have the same.
    ///
    /// # Errors
    ///
    /// The first that `edit` returns.
    pub fn amend<E>(
        mut self,
        mut edit: impl FnMut(&mut GroupState, &mut Hidden) -> Result<(), E>,
    ) -> Result<Self, E> {
        if let Some(summary) = &mut self.summary {
            edit(Arc::make_mut(summary), &mut self.looks[0].hidden.clone())?;
        }
        let alike = |a: &Look, b: &Look| a.state == b.state && a.hidden == b.hidden;
        for run in self.looks.chunk_by_mut(alike).rev() {
            let (mut state, mut hidden) = (run[0].state.clone(), run[0].hidden);
            edit(Arc::make_mut(&mut state), &mut hidden)?;
            for look in run {
                (look.state, look.hidden) = (state.clone(), hidden);
            }
        }
        for index in 1..self.looks.len() {
            if self.looks[index].state == self.looks[index - 1].state {
                self.looks[index].state = self.looks[index - 1].state.clone();
            }
        }
        Ok(self)
    }

    /// The group as the latest look saw it, with its end offsets and lag, and with each
    /// partition's rate and lag growth over the series.
    ///
    /// A rate is measured from the last time that the end offset fell, as it does when a topic is
    /// made anew. Lag growth is measured from the last time that the commit went back, too. A
    /// topic of which no rate can be measured keeps the rates that it was given.
    pub fn state(&self) -> GroupState {
        if let Some(summary) = &self.summary {
            return GroupState::clone(summary);
        }
        let latest = self.latest();
        let mut state = bare(&latest.state);
        if let Some(status) = latest.status().name() {
            state.set_status(Some(status.into()));
        }
        for topic in latest.state.topics() {
            if self.measure(topic, &mut state) {
                state.set_apart(Some(self.span()));
            }
        }
        state
    }

    /// Puts a topic's figures into `state`, and says whether it has any rate.
    fn measure(&self, topic: &Topic, state: &mut GroupState) -> bool {
        let name = topic.name();
        let latest = self.latest().topic(name);
        if latest == TopicOffsets::UNKNOWN {
            return false;
        }
        let earlier = self.looks.iter().rev().skip(1);
        let earlier = earlier.map(|look| (self.age_of(look).as_secs_f64(), look.topic(name)));
        let earlier: Vec<_> = earlier.collect();
        let mut rates = Vec::new();
        for partition in 0..topic.partition_count() {
            let now = latest.get(partition);
            let earlier = earlier.iter().map(|(age, all)| (*age, all.get(partition)));
            let (rate, growth) = rate_and_growth(now, earlier);
            state.observe(name, partition, now.end, now.lag(), growth);
            rates.push(rate);
        }
        let is_measured = rates.iter().any(Option::is_some);
        if is_measured {
            state.set_topic(topic.clone().with_rates(rates));
        }
        is_measured
    }

    fn age_of(&self, look: &Look) -> Duration {
        let times = self.latest().time().zip(look.time());
        times.map_or(Duration::ZERO, |(latest, time)| latest - time)
    }
}

/// Takes out what a look holds apart from its state. A status that we cannot read stays.
pub(super) fn bare(state: &GroupState) -> GroupState {
    let mut bare = state.clone();
    bare.forget_offsets();
    if state.status().map(Status::from_name) != Some(Status::Unknown) {
        bare.set_status(None);
    }
    bare
}

/// `earlier` has the partition's offsets with their age in seconds, newest first.
fn rate_and_growth(
    now: Offsets,
    earlier: impl Iterator<Item = (f64, Offsets)>,
) -> (Option<f64>, Option<f64>) {
    let (mut rate, mut growth) = (None, None);
    let Some(end) = now.end else {
        return (rate, growth);
    };
    let (mut next_end, mut next_commit) = (end, now.commit.offset());
    for (age, then) in earlier {
        let Some(old_end) = then.end else { continue };
        if old_end > next_end {
            break;
        }
        next_end = old_end;
        rate = Some((end - old_end) as f64 / age);
        if let (Some(next), Some(commit)) = (next_commit, then.commit.offset()) {
            next_commit = (commit <= next).then_some(commit);
            if let (Some(_), Some(lag), Some(old_lag)) = (next_commit, now.lag(), then.lag()) {
                growth = Some((lag as i64 - old_lag as i64) as f64 / age);
            }
        }
    }
    (rate, growth)
}

/// Turns a group file into the looks that it sums up, and [`History::state`] gives it back whole.
///
/// With `apart_seconds` and rates there are two looks, and otherwise one. Where the file has lag or
/// a rate but no end offset, the looks have the lowest offsets that agree with those figures.
impl From<GroupState> for History {
    fn from(mut summary: GroupState) -> Self {
        let apart = summary.apart().filter(|apart| apart.as_millis() > 0);
        let status = Status::from_name(summary.status().unwrap_or_default());
        if let Some(name) = status.name() {
            summary.set_status(Some(name.into()));
        }
        let mut later = Look::new(bare(&summary)).with_status(status);
        let mut earlier = later.clone().with_status(Status::Unknown);
        for topic in summary.topics() {
            let name = topic.name();
            let (mut then, mut now) = (TopicOffsets::default(), TopicOffsets::default());
            if !summary.has_offsets(name) && (apart.is_none() || !topic.has_rates()) {
                continue;
            }
            for partition in 0..topic.partition_count() {
                let (old, new) = both_ends(&summary, topic, partition, apart);
                then.set(partition as usize, old);
                now.set(partition as usize, new);
            }
            for (look, offsets) in [(&mut earlier, then), (&mut later, now)] {
                if offsets != *TopicOffsets::UNKNOWN {
                    look.offsets.insert(name.into(), offsets);
                }
            }
        }
        let looks = match apart.filter(|_| !earlier.offsets.is_empty()) {
            Some(apart) => vec![earlier.at(Duration::ZERO), later.at(apart)],
            None => vec![later],
        };
        let summary = Some(Arc::new(summary));
        Self {
            looks,
            summary,
            was_edited: false,
        }
    }
}

/// Works out a partition's offsets at the start and the end of the time that a file sums up.
fn both_ends(
    summary: &GroupState,
    topic: &Topic,
    partition: i32,
    apart: Option<Duration>,
) -> (Offsets, Offsets) {
    let records = |rate: Option<f64>| Some((rate? * apart?.as_secs_f64()).round() as i64);
    let produced = records(topic.rate(partition)).map(i64::unsigned_abs);
    let lag = summary.lag(topic.name(), partition);
    let grown = records(summary.lag_growth(topic.name(), partition));
    let old_lag =
        (lag.zip(grown)).map(|(lag, grown)| lag.saturating_add_signed(grown.saturating_neg()));
    let lowest = produced.map(|produced| produced.saturating_add(old_lag.unwrap_or(0)));
    let end = summary
        .end_offset(topic.name(), partition)
        .max(lowest)
        .max(lag);
    let offsets = |end: Option<u64>, lag: Option<u64>| Offsets {
        end,
        commit: (end.zip(lag)).map_or(Commit::Unknown, |(end, lag)| Commit::At(end - lag)),
        ..Offsets::default()
    };
    let old_end = end.zip(produced).map(|(end, produced)| end - produced);
    let old_lag = old_lag.zip(old_end).map(|(lag, end)| lag.min(end));
    (offsets(old_end, old_lag), offsets(end, lag))
}

impl<'a> From<&'a History> for Cow<'a, History> {
    fn from(history: &'a History) -> Self {
        Cow::Borrowed(history)
    }
}

impl From<&GroupState> for Cow<'_, History> {
    fn from(summary: &GroupState) -> Self {
        Cow::Owned(summary.clone().into())
    }
}
