//! The stored form of a [`History`]: a group file with two more keys.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::series::bare;
use super::{Commit, Hidden, History, HistoryError, Look, Offsets, Status, TopicOffsets};
use crate::model::Topic;
use crate::state::GroupState;

/// The latest look has no `state`, `hidden` or `group`, since the file's own keys give those.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredLook {
    #[serde(skip_serializing_if = "Option::is_none")]
    time_ms: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    state: Option<String>,
    /// This is left out if the next look has the same.
    #[serde(skip_serializing_if = "Option::is_none")]
    hidden: Option<Hidden>,
    /// So is this.
    #[serde(skip_serializing_if = "Option::is_none")]
    group: Option<GroupState>,
    #[serde(default)]
    offsets: BTreeMap<String, StoredOffsets>,
}

/// Each list has a value for each partition in order, up to the last that is known.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct StoredOffsets {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    end: Vec<Option<u64>>,
    /// As in Kafka's protocol, -1 stands for no commit.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    commit: Vec<Option<i64>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    start: Vec<Option<u64>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    stable: Vec<Option<u64>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    age_ms: Vec<Option<u64>>,
}

impl Serialize for History {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (state, hidden) = (self.state(), self.latest().hidden());
        let all = self.looks();
        let says_more = from_summary(state.clone(), hidden).looks() != all;
        let stored = |(index, look)| StoredLook::of(look, all.get(index + 1));
        let looks = says_more.then(|| Vec::from_iter(all.iter().enumerate().map(stored)));
        let hidden = (hidden != Hidden::default()).then_some(hidden);
        state.serialize_with(hidden, looks, serializer)
    }
}

impl<'de> Deserialize<'de> for History {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (summary, hidden, looks) = GroupState::deserialize_with(deserializer)?;
        let hidden = hidden.unwrap_or_default();
        let series = series(&summary, hidden, looks.unwrap_or_default());
        let series = series.map_err(|error| de::Error::custom(format!("in `looks`, {error}")))?;
        Ok(match series {
            Some(series) if same_figures(&series.state(), &summary) => series,
            _ => {
                let mut history = from_summary(summary, hidden);
                history.was_edited = series.is_some();
                history
            }
        })
    }
}

fn from_summary(summary: GroupState, hidden: Hidden) -> History {
    let mut history = History::from(summary);
    (history.looks.iter_mut()).for_each(|look| look.hidden = hidden);
    history
}

fn series(
    summary: &GroupState,
    mut hidden: Hidden,
    stored: Vec<StoredLook>,
) -> Result<Option<History>, HistoryError> {
    let Some((latest, earlier)) = stored.split_last() else {
        return Ok(None);
    };
    let mut group = bare(summary);
    for name in latest.offsets.keys() {
        if earlier.iter().any(|look| look.offsets.contains_key(name)) {
            group.forget_rates(name);
        }
    }
    let (mut group, mut looks) = (Arc::new(group), Vec::new());
    for stored in stored.into_iter().rev() {
        group = stored.group.map_or(group, Arc::new);
        hidden = stored.hidden.unwrap_or(hidden);
        let status = match looks.is_empty() {
            true => summary.status(),
            false => stored.state.as_deref(),
        };
        let status = Status::from_name(status.unwrap_or_default());
        let mut look = Look::new(group.clone())
            .with_status(status)
            .with_hidden(hidden);
        if let Some(time) = stored.time_ms {
            look = look.at(Duration::from_millis(time));
        }
        for (topic, offsets) in &stored.offsets {
            // A user may have taken a topic or some partitions out of the file.
            let count = group.topic(topic).map_or(0, Topic::partition_count);
            look = look.with_offsets(topic, offsets.each().take(count as usize))?;
        }
        looks.push(look);
    }
    History::from_looks(looks.into_iter().rev())
}

/// Whether two states agree on all that looks determine. A tool that rewrites JSON may round.
fn same_figures(one: &GroupState, other: &GroupState) -> bool {
    let figures = |state: &GroupState, topic: &str, partition| {
        [
            state.end_offset(topic, partition).map(|end| end as f64),
            state.lag(topic, partition).map(|lag| lag as f64),
            state.lag_growth(topic, partition),
            state.topic(topic).and_then(|topic| topic.rate(partition)),
        ]
    };
    let is_close = |(one, other): (Option<f64>, Option<f64>)| match one.zip(other) {
        Some((one, other)) => (one - other).abs() <= one.abs() * 1e-12,
        None => one == other,
    };
    one.topics().all(|topic| {
        (0..topic.partition_count()).all(|partition| {
            let [one, other] = [one, other].map(|state| figures(state, topic.name(), partition));
            one.into_iter().zip(other).all(is_close)
        })
    })
}

impl StoredLook {
    fn of(look: &Look, next: Option<&Look>) -> Self {
        let offsets = look.state().topics().filter_map(|topic| {
            let stored = StoredOffsets::of(look.offsets.get(topic.name())?, topic);
            Some((topic.name().to_owned(), stored))
        });
        Self {
            time_ms: look.time().map(|time| time.as_millis() as u64),
            state: next.and(look.status().name()).map(String::from),
            hidden: next
                .filter(|next| next.hidden != look.hidden)
                .map(|_| look.hidden),
            group: (next.filter(|next| next.state != look.state)).map(|_| (*look.state).clone()),
            offsets: offsets.collect(),
        }
    }
}

impl StoredOffsets {
    fn of(offsets: &TopicOffsets, topic: &Topic) -> Self {
        fn list<T>(all: &[Offsets], field: fn(&Offsets) -> Option<T>) -> Vec<Option<T>> {
            let last = all.iter().rposition(|offsets| field(offsets).is_some());
            last.map_or(Vec::new(), |last| all[..=last].iter().map(field).collect())
        }
        let all = Vec::from_iter((0..topic.partition_count()).map(|number| offsets.get(number)));
        Self {
            end: list(&all, |offsets| offsets.end),
            commit: list(&all, |offsets| match offsets.commit {
                Commit::Unknown => None,
                Commit::Never => Some(-1),
                Commit::At(offset) => Some(offset as i64),
            }),
            start: list(&all, |offsets| offsets.start),
            stable: list(&all, |offsets| offsets.stable),
            age_ms: list(&all, |offsets| Some(offsets.age?.as_millis() as u64)),
        }
    }

    fn each(&self) -> impl Iterator<Item = Offsets> {
        let lists = [&self.end, &self.start, &self.stable, &self.age_ms];
        let length = lists
            .map(Vec::len)
            .into_iter()
            .fold(self.commit.len(), usize::max);
        (0..length).map(move |index| {
            let [end, start, stable, age] = lists.map(|list| *list.get(index)?);
            let commit = self.commit.get(index).copied().flatten();
            let commit = commit.map(|offset| offset.try_into().map_or(Commit::Never, Commit::At));
            Offsets {
                end,
                commit: commit.unwrap_or_default(),
                start,
                stable,
                age: age.map(Duration::from_millis),
            }
        })
    }
}
