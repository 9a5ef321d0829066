//! What a group's members ask for, counted so that a change costs only its own size.

use std::collections::BTreeMap;
use std::num::Wrapping;
use std::sync::Arc;

use foldhash::HashMap;

use super::record::Interest;
use crate::model::{Error, limits};
use crate::reconcile::ids::TopicId;
use crate::reconcile::topics::Topics;

#[derive(Clone, Debug, Default)]
pub(super) struct Subscriptions {
    /// The distinct lists of names, and how many members share each.
    lists: HashMap<Arc<[String]>, usize>,
    /// The sum of the lengths of all members' lists.
    member_topic_pairs: usize,
    regexes: BTreeMap<String, Regex>,
    topics: Subscribed,
    /// How many members ask for each assignor.
    votes: Counts,
}

#[derive(Clone, Debug, Default)]
struct Regex {
    members: usize,
    /// The sorted topics that match, once the broker has said.
    matches: Option<Vec<String>>,
}

/// Names, each with a count above zero.
#[derive(Clone, Debug, Default)]
struct Counts(BTreeMap<String, usize>);

impl Counts {
    /// Says whether the name is new.
    fn add(&mut self, name: &str) -> bool {
        match self.0.get_mut(name) {
            Some(count) => {
                *count += 1;
                false
            }
            None => self.0.insert(name.into(), 1).is_none(),
        }
    }

    /// Says whether the name is gone.
    fn remove(&mut self, name: &str) -> bool {
        match self.0.get_mut(name) {
            Some(count) if *count > 1 => {
                *count -= 1;
                false
            }
            _ => self.0.remove(name).is_some(),
        }
    }
}

/// The subscribed topics, beside those that exist.
#[derive(Clone, Debug, Default)]
struct Subscribed {
    /// How many distinct lists and regexes have each name.
    names: Counts,
    existing: Topics,
    /// The sum of the names' fingerprints.
    fingerprint: Wrapping<u64>,
}

impl Subscribed {
    fn add(&mut self, names: &[String]) {
        for name in names.iter().filter(|name| self.names.add(name)) {
            self.fingerprint += self.existing.fingerprint(name);
        }
    }

    fn remove(&mut self, names: &[String]) {
        for name in names.iter().filter(|name| self.names.remove(name)) {
            self.fingerprint -= self.existing.fingerprint(name);
        }
    }
}

impl Subscriptions {
    /// Counts a member in, and makes it share its list of names with those that have the same.
    pub fn add(&mut self, interest: &mut Interest) {
        match self.lists.get_key_value(&interest.topics) {
            Some((shared, _)) => interest.topics = shared.clone(),
            None => self.topics.add(&interest.topics),
        }
        *self.lists.entry(interest.topics.clone()).or_default() += 1;
        self.member_topic_pairs += interest.topics.len();
        if let Some(regex) = &interest.regex {
            self.regexes.entry(regex.clone()).or_default().members += 1;
        }
        if let Some(assignor) = &interest.assignor {
            self.votes.add(assignor);
        }
    }

    /// Counts out a member that was added.
    pub fn remove(&mut self, interest: &Interest) {
        match self.lists.get_mut(&interest.topics) {
            Some(members) if *members > 1 => *members -= 1,
            _ => {
                self.lists.remove(&interest.topics);
                self.topics.remove(&interest.topics);
            }
        }
        self.member_topic_pairs -= interest.topics.len();
        if let Some(text) = &interest.regex {
            let regex = self.regexes.get_mut(text).expect("the member was added");
            regex.members -= 1;
            if regex.members == 0 {
                self.topics
                    .remove(regex.matches.as_deref().unwrap_or_default());
                self.regexes.remove(text);
            }
        }
        if let Some(assignor) = &interest.assignor {
            self.votes.remove(assignor);
        }
    }

    /// Refuses to let a member go from the sorted list `old` to `new` if the group would then be
    /// past a limit.
    pub fn check_room(&self, old: &[String], new: &[&str]) -> Result<(), Error> {
        let place = || "the subscription".into();
        let pairs = self.member_topic_pairs - old.len() + new.len();
        limits::check(
            pairs,
            limits::MEMBER_TOPIC_PAIRS,
            "member-topic pairs",
            place,
        )?;
        let unseen = new
            .iter()
            .filter(|&&name| !self.topics.names.0.contains_key(name));
        let topics = self.topics.names.0.len() + unseen.count();
        limits::check(topics, limits::TOPICS, "topics", place)?;
        let most = limits::DISTINCT_SUBSCRIPTIONS;
        let is_known = || self.lists.keys().any(|list| **list == *new);
        if self.lists.len() < most || self.lists.get(old) == Some(&1) || is_known() {
            return Ok(());
        }
        limits::check(most + 1, most, "distinct subscriptions", place)
    }

    /// The cluster's topics.
    pub fn existing(&self) -> &Topics {
        &self.topics.existing
    }

    pub fn set_existing(&mut self, topics: Topics) {
        let each = self.topics().map(|name| Wrapping(topics.fingerprint(name)));
        self.topics.fingerprint = each.sum();
        self.topics.existing = topics;
    }

    /// A number that changes when a subscribed topic does, or the set of those that exist.
    pub fn fingerprint(&self) -> u64 {
        self.topics.fingerprint.0
    }

    /// Every subscribed topic, in name order.
    pub fn topics(&self) -> impl Iterator<Item = &str> {
        self.topics.names.0.keys().map(String::as_str)
    }

    /// Every subscribed regex, in order, with the topics that match if they are known.
    pub fn regexes(&self) -> impl Iterator<Item = (&str, Option<&[String]>)> {
        let regexes = self.regexes.iter();
        regexes.map(|(text, regex)| (text.as_str(), regex.matches.as_deref()))
    }

    /// The topics that match a member's regex, if it has one and they are known.
    pub fn matches(&self, interest: &Interest) -> Option<&[String]> {
        let regex = self.regexes.get(interest.regex.as_ref()?)?;
        regex.matches.as_deref()
    }

    /// Records the sorted topics that match a regex, and returns those that did before. Returns
    /// `None` if no member has the regex.
    pub fn resolve(&mut self, text: &str, matches: Vec<String>) -> Option<Vec<String>> {
        let regex = self.regexes.get_mut(text)?;
        self.topics.add(&matches);
        let before = regex.matches.replace(matches).unwrap_or_default();
        self.topics.remove(&before);
        Some(before)
    }

    /// Whether a topic exists, and the member subscribes to it.
    pub fn includes(&self, interest: &Interest, id: TopicId) -> bool {
        self.existing().get(id).is_some_and(|topic| {
            let has = |list: &[String]| {
                let place = list.binary_search_by(|name| name.as_str().cmp(topic.name()));
                place.is_ok()
            };
            has(&interest.topics) || self.matches(interest).is_some_and(has)
        })
    }

    pub fn votes(&self, assignor: &str) -> usize {
        self.votes.0.get(assignor).copied().unwrap_or(0)
    }
}
