//! What a user should know about how their input was read.

use std::collections::BTreeMap;

use assignor::history::{Offsets, Status};
use assignor::{GroupProtocol, GroupState, Partitions, Topic};

use super::Input;
use crate::output::{self, some_of};
use crate::subscriptions::subscribed_topics;
use crate::table::brief;

/// Of the notes on several groups, this many are printed.
const MOST_TOLD: usize = 20;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Note {
    /// Something was assumed or left out.
    Info(String),
    /// A result may mislead.
    Warning(String),
}

impl Note {
    /// Prints the note on standard error.
    pub fn tell(&self) {
        match self {
            Self::Info(text) => output::note(text),
            Self::Warning(text) => output::warning(text),
        }
    }
}

pub type GroupNotes = BTreeMap<Option<String>, Vec<Note>>;

pub fn fold(groups: Vec<(String, Vec<Note>)>) -> Vec<Note> {
    fold_as(groups, "group")
}

/// Makes a short list of the notes on each group or file. Those with the same note share a line.
pub fn fold_as(mut groups: Vec<(String, Vec<Note>)>, noun: &str) -> Vec<Note> {
    if groups.len() == 1 {
        return groups.remove(0).1;
    }
    let mut names_of = BTreeMap::<&Note, Vec<&str>>::new();
    for (name, notes) in &groups {
        for note in notes {
            names_of.entry(note).or_default().push(name);
        }
    }
    let mut lines = Vec::from_iter(names_of);
    lines.sort_by_key(|(note, names)| (matches!(note, Note::Info(_)), usize::MAX - names.len()));
    let more = lines.len().saturating_sub(MOST_TOLD);
    let rest = (more > 0).then(|| {
        Note::Info(format!(
            "and {more} more; one {noun} alone gives all of its own"
        ))
    });
    let lines = lines.into_iter().take(MOST_TOLD).map(|(note, names)| {
        let who = if names.len() == groups.len() {
            format!("all {} {noun}s", names.len())
        } else {
            some_of(names)
        };
        match note {
            Note::Info(text) => Note::Info(format!("{who}: {text}")),
            Note::Warning(text) => Note::Warning(format!("{who}: {text}")),
        }
    });
    lines.chain(rest).collect()
}

/// Points out what is legal in a group, but more often a slip or a bad moment than meant.
pub fn oddities(input: &Input, notes: &mut Vec<Note>) {
    let Input {
        history,
        state,
        previous,
        ..
    } = input;
    let (latest, members) = (history.latest(), state.members().len());
    if latest.hidden().idle_members && members > 0 {
        notes.push(Note::Info(
            "the offsets view hides idle members; if there are any, --members N gives the total"
                .into(),
        ));
    }
    if history.was_edited() {
        let text = "`looks` is ignored, since the file's rates, lag or end offsets do not fit it";
        notes.push(Note::Warning(text.into()));
    }
    if members == 0 {
        let lack = if latest.hidden().owners || latest.status() == Status::Rebalancing {
            "input shows"
        } else {
            "group has"
        };
        notes.push(Note::Warning(format!(
            "the {lack} no members; --members N gives it some"
        )));
    }
    if latest.status() == Status::Rebalancing {
        notes.push(Note::Warning(
            "the group was rebalancing, so who owns what may be incomplete".into(),
        ));
    }
    let mut rates = partitions(state)
        .filter_map(|(topic, number)| topic.rate(number))
        .peekable();
    if history.looks().len() > 1 && rates.peek().is_some() && rates.all(|rate| rate == 0.0) {
        notes.push(Note::Info("no end offset moved, so every rate is 0".into()));
    }
    let protocols = state
        .members()
        .filter_map(|member| state.member_protocol(member.id()));
    let classic = protocols
        .filter(|protocol| *protocol == GroupProtocol::Classic)
        .count();
    if classic > 0 && state.protocol() == Some(GroupProtocol::Consumer) {
        notes.push(Note::Warning(format!(
            "the group is half-migrated to KIP-848: the broker assigns it, but the classic \
             protocol is still in use on {classic} of its {members} members"
        )));
    }
    let absent = some_of(
        subscribed_topics(state)
            .into_iter()
            .filter(|topic| state.topic(topic).is_none()),
    );
    if !absent.is_empty() {
        notes.push(Note::Info(format!(
            "members subscribe to topics that are not listed: {absent}"
        )));
    }

    let mut tell = |level: fn(String) -> Note, text: &str, partitions: Partitions| {
        notes.extend(
            (!partitions.is_empty()).then(|| level(text.replace("{}", &brief(&partitions)))),
        );
    };
    let claims = state
        .members()
        .filter_map(|member| state.claim(member.id()));
    let claimed = claims.flat_map(|claim| claim.partitions().iter());
    let imaginary = claimed.filter(|(topic, number)| {
        !state
            .topic(topic)
            .is_some_and(|topic| (0..topic.partition_count()).contains(number))
    });
    tell(
        Note::Info,
        "ignored claims on partitions that do not exist: {}",
        imaginary.collect(),
    );
    let held = previous.members().flat_map(|share| share.iter());
    let contested = held.filter(|(topic, number)| previous.owner(topic, *number).is_none());
    tell(
        Note::Warning,
        "more than one member owns {}",
        contested.collect(),
    );

    let unmeasured = partitions(state).filter(|(topic, number)| {
        history.looks().len() > 1
            && topic.rate(*number).is_none()
            && state.end_offset(topic.name(), *number).is_some()
    });
    tell(
        Note::Info,
        "no rate is known for {}",
        unmeasured
            .map(|(topic, number)| (topic.name(), number))
            .collect(),
    );

    let before = history.looks().iter().rev().nth(1);
    let lost = before.into_iter().flat_map(|look| {
        let all = partitions(look.state()).map(|(topic, number)| (topic.name(), number));
        all.filter(|&(topic, number)| {
            look.offsets(topic, number).end.is_some() && latest.offsets(topic, number).end.is_none()
        })
    });
    tell(
        Note::Warning,
        "the latest look has no end offset for {}, unlike the one before",
        lost.collect(),
    );

    let changed = |is_odd: fn(Offsets, Offsets) -> bool| {
        let pairs = history
            .looks()
            .windows(2)
            .flat_map(|pair| state.topics().map(move |topic| (pair, topic)));
        Partitions::from_iter(pairs.flat_map(|(pair, topic)| {
            let (old, new) = (pair[0].topic(topic.name()), pair[1].topic(topic.name()));
            let odd = (0..topic.partition_count())
                .filter(move |number| is_odd(old.get(*number), new.get(*number)));
            odd.map(|number| (topic.name(), number))
        }))
    };
    tell(
        Note::Warning,
        "the end offset of {} went backwards, as when a topic is made anew, so only later looks give its rate",
        changed(|old, new| new.end.is_some() && new.end < old.end),
    );
    tell(
        Note::Warning,
        "the committed offset of {} went backwards, as after a reset, so only later looks give its lag's growth",
        changed(|old, new| {
            new.end >= old.end
                && new.commit.offset().is_some()
                && new.commit.offset() < old.commit.offset()
        }),
    );
}

fn partitions(state: &GroupState) -> impl Iterator<Item = (&Topic, i32)> {
    (state.topics())
        .flat_map(|topic| (0..topic.partition_count()).map(move |number| (topic, number)))
}
