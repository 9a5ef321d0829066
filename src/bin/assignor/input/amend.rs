//! What `--topic` and `--members` do to a group, which may be an empty one.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Result, ensure};
use assignor::history::History;
use assignor::{GroupState, Member, Topic, limits};

use super::note::Note;
use crate::output::{count, some_of};
use crate::subscriptions::{list_address, subscribed_topics};
use crate::usage::misuse;

/// Applies `--topic` to every look, and `--members` to those with the latest look's members.
pub fn amend(
    history: History,
    topics: &[Topic],
    members: Option<usize>,
    notes: &mut Vec<Note>,
) -> Result<History> {
    if topics.is_empty() && members.is_none() {
        return Ok(history);
    }
    let (latest, mut added) = (history.latest().state().clone(), None);
    let history = history.amend(|state, hidden| {
        set_topics(state, topics)?;
        let is_current = state
            .members()
            .map(Member::id)
            .eq(latest.members().map(Member::id));
        if let Some(wanted) = members.filter(|_| is_current) {
            added = add_idle_members(state, wanted)?;
            hidden.idle_members = false;
        }
        Ok(())
    });
    notes.extend(added);
    history
}

/// Adds or grows each topic. If nobody subscribes to it, every member now does.
fn set_topics(state: &mut GroupState, topics: &[Topic]) -> Result<()> {
    let mut named = BTreeSet::new();
    for topic in topics {
        if !named.insert(topic.name()) {
            return Err(misuse(format!("--topic {:?} is given twice", topic.name())));
        }
        let (name, partitions) = (topic.name(), topic.partition_count());
        let old = state.topic(name).unwrap_or(topic);
        let shown = old.partition_count();
        ensure!(
            partitions >= shown,
            "--topic {name}={partitions} is too few: the input shows {shown} partitions"
        );
        state.set_topic(old.clone().with_partition_count(partitions));
    }
    if !named.is_empty() {
        let subscribed = subscribed_topics(state);
        named.retain(|topic| !subscribed.contains(topic));
    }
    if named.is_empty() {
        return Ok(());
    }
    check_size(state.members().len(), named.len())?;
    let members: Vec<Member> = state.members().cloned().collect();
    let mut widened = HashMap::new();
    for member in &members {
        let like = widened.entry(list_address(member));
        let like = like.or_insert_with(|| Member::new("", member.topics().chain(named.clone())));
        state.set_member(member.clone().with_topics_of(like))?;
    }
    Ok(())
}

/// Adds members until there are `wanted`, and says so if it did. They subscribe to what any other
/// member does or, if there is none, to every topic.
pub fn add_idle_members(state: &mut GroupState, wanted: usize) -> Result<Option<Note>> {
    let present = state.members().len();
    ensure!(
        wanted >= present,
        "--members {wanted} is too few: the input lists {}",
        count(present, "member")
    );
    let topics: BTreeSet<&str> = match present {
        0 => state.topics().map(Topic::name).collect(),
        _ => subscribed_topics(state),
    };
    check_size(wanted, topics.len())?;
    let ids = (0..).map(|number| format!("C{number}"));
    let free = ids.filter(|id| state.member(id).is_none());
    let ids: Vec<String> = free.take(wanted - present).collect();
    let subscriber = Member::new("", topics);
    for id in &ids {
        state.add_member(subscriber.clone().with_id(id))?;
    }
    let (all, added) = (count(wanted, "member"), count(ids.len(), "idle member"));
    let text = format!(
        "the group has {all}: added {added}, named {}",
        some_of(&ids)
    );
    Ok((!ids.is_empty()).then_some(Note::Info(text)))
}

/// Refuses too many `members` that each subscribe to `topics`, before they take up memory.
pub fn check_size(members: usize, topics: usize) -> Result<()> {
    let limit = limits::MEMBERS;
    ensure!(
        members <= limit,
        "{members} members go past the limit of {limit} members"
    );
    let limit = limits::MEMBER_TOPIC_PAIRS;
    ensure!(
        members.saturating_mul(topics) <= limit,
        "{members} members with {topics} topics each go past the limit of {limit} member-topic pairs"
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_topic_costs_one_list_however_many_members_share_it() {
        let topics = Vec::from_iter((0..1000).map(|it| Topic::new(format!("t{it}"), 1)));
        let mut state = GroupState::new(topics, []).unwrap();
        add_idle_members(&mut state, 200).unwrap();
        let cost = allocation_counter::measure(|| {
            set_topics(&mut state, &[Topic::new("new", 1)]).unwrap()
        });
        assert!(state.members().all(|member| member.topics().len() == 1001));
        assert!(cost.count_total < 5000, "{cost:?}");
    }
}
