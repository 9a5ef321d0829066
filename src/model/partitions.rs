//! One member's partitions, by name.

use std::collections::{BTreeMap, btree_map};
use std::str::FromStr;
use std::{fmt, slice};

use super::{Error, text};

/// A set of partitions of any topics: what one member owns, gains or loses.
///
/// It iterates by topic name and then by number, however it was filled. In serde it is a map,
/// `{"orders": [0, 3]}`.
///
/// ```
/// use assignor::Partitions;
///
/// let owned = Partitions::from_iter([("orders", 3), ("orders", 0), ("refunds", 1)]);
/// assert!(owned.contains("orders", 3));
/// assert_eq!(owned.to_string(), "orders[0,3] refunds[1]");
/// ```
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Partitions {
    /// Each list is sorted, free of repeats, and not empty.
    topics: BTreeMap<String, Vec<i32>>,
}

impl Partitions {
    /// An empty set.
    pub const fn new() -> Self {
        let topics = BTreeMap::new();
        Self { topics }
    }

    /// Adds a partition, and says whether it is new. To add many, [`Extend`] is faster.
    pub fn insert(&mut self, topic: &str, partition: i32) -> bool {
        let list = self.list_mut(topic);
        let index = list.binary_search(&partition).err();
        index.map(|at| list.insert(at, partition)).is_some()
    }

    /// Takes a partition out, and says whether the set had it.
    pub fn remove(&mut self, topic: &str, partition: i32) -> bool {
        let Ok(index) = self.topic(topic).binary_search(&partition) else {
            return false;
        };
        let list = self.list_mut(topic);
        list.remove(index);
        if list.is_empty() {
            self.topics.remove(topic);
        }
        true
    }

    /// Whether the set has this partition.
    pub fn contains(&self, topic: &str, partition: i32) -> bool {
        self.topic(topic).binary_search(&partition).is_ok()
    }

    /// The number of partitions.
    pub fn len(&self) -> usize {
        self.topics.values().map(Vec::len).sum()
    }

    /// Whether the set is empty.
    pub fn is_empty(&self) -> bool {
        self.topics.is_empty()
    }

    /// Each partition, as topic and number.
    pub fn iter(&self) -> PartitionsIter<'_> {
        PartitionsIter {
            topics: self.topics.iter(),
            topic: "",
            numbers: [].iter(),
        }
    }

    /// Each topic that has partitions in the set, with their numbers.
    pub fn topics(&self) -> impl ExactSizeIterator<Item = (&str, &[i32])> + Clone {
        self.topics
            .iter()
            .map(|(topic, list)| (topic.as_str(), list.as_slice()))
    }

    /// The set's partitions of one topic.
    pub fn topic(&self, name: &str) -> &[i32] {
        self.topics.get(name).map_or(&[], Vec::as_slice)
    }

    /// The partitions that are in this set and not in `other`.
    #[must_use]
    pub fn difference(&self, other: &Self) -> Self {
        Self::from_topics(self.topics().map(|(topic, list)| {
            let theirs = other.topic(topic);
            let missing = |partition: &i32| theirs.binary_search(partition).is_err();
            (topic.into(), list.iter().copied().filter(missing).collect())
        }))
    }

    /// The partitions that are in both sets.
    #[must_use]
    pub fn intersection(&self, other: &Self) -> Self {
        self.difference(&self.difference(other))
    }

    /// The partitions that are in either set.
    #[must_use]
    pub fn union(&self, other: &Self) -> Self {
        let lists = self.topics.iter().chain(&other.topics);
        Self::from_topics(lists.map(|(topic, list)| (topic.clone(), list.clone())))
    }

    /// Whether `other` has every partition of this set.
    pub fn is_subset(&self, other: &Self) -> bool {
        self.iter()
            .all(|(topic, number)| other.contains(topic, number))
    }

    /// Collects whole lists, which may be unsorted, empty or for a topic that came before.
    pub(crate) fn from_topics(lists: impl IntoIterator<Item = (String, Vec<i32>)>) -> Self {
        let mut set = Self::new();
        for (topic, mut list) in lists.into_iter().filter(|(_, list)| !list.is_empty()) {
            let known = set.topics.entry(topic).or_default();
            if known.is_empty() {
                *known = list;
            } else {
                known.append(&mut list);
            }
        }
        set.topics.values_mut().for_each(tidy);
        set
    }

    /// Collects the sorted lists of distinct topics, none of which is empty.
    pub(crate) fn from_sorted(lists: impl IntoIterator<Item = (String, Vec<i32>)>) -> Self {
        let topics = lists.into_iter().collect();
        Self { topics }
    }

    fn list_mut(&mut self, topic: &str) -> &mut Vec<i32> {
        if !self.topics.contains_key(topic) {
            self.topics.insert(topic.into(), Vec::new());
        }
        self.topics.get_mut(topic).expect("it was just added")
    }
}

fn tidy(list: &mut Vec<i32>) {
    list.sort_unstable();
    list.dedup();
}

impl<'a> IntoIterator for &'a Partitions {
    type Item = (&'a str, i32);
    type IntoIter = PartitionsIter<'a>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

/// The iterator of [`Partitions::iter`].
#[derive(Clone, Debug)]
#[must_use = "iterators are lazy"]
pub struct PartitionsIter<'a> {
    topics: btree_map::Iter<'a, String, Vec<i32>>,
    topic: &'a str,
    /// What is left of `topic`.
    numbers: slice::Iter<'a, i32>,
}

impl<'a> Iterator for PartitionsIter<'a> {
    type Item = (&'a str, i32);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        if self.numbers.as_slice().is_empty() {
            // No list is empty, so one step is enough.
            let (topic, numbers) = self.topics.next()?;
            (self.topic, self.numbers) = (topic, numbers.iter());
        }
        Some((self.topic, *self.numbers.next()?))
    }
}

impl<T: AsRef<str>> Extend<(T, i32)> for Partitions {
    fn extend<I: IntoIterator<Item = (T, i32)>>(&mut self, partitions: I) {
        let mut in_order = true;
        for (topic, partition) in partitions {
            let list = self.list_mut(topic.as_ref());
            in_order &= list.last().is_none_or(|&last| last < partition);
            list.push(partition);
        }
        if !in_order {
            self.topics.values_mut().for_each(tidy);
        }
    }
}

impl<T: AsRef<str>> FromIterator<(T, i32)> for Partitions {
    fn from_iter<I: IntoIterator<Item = (T, i32)>>(partitions: I) -> Self {
        let mut set = Self::new();
        set.extend(partitions);
        set
    }
}

/// Writes `orders[0-2,5] refunds[1]`, or `-` for an empty set.
impl fmt::Display for Partitions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        text::write_topics(
            f,
            self.topics()
                .map(|(topic, list)| (topic, list.iter().copied())),
        )
    }
}

/// Reads what `Display` writes, for any topic name that Kafka allows. Spaces around the numbers and
/// a comma between topics do no harm.
///
/// ```
/// let owned: assignor::Partitions = "orders[0-2, 5] refunds[1]".parse()?;
/// assert_eq!(owned.topic("orders"), [0, 1, 2, 5]);
/// # Ok::<(), assignor::Error>(())
/// ```
impl FromStr for Partitions {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        text::read_topics(text).map(Self::from_topics)
    }
}

impl fmt::Debug for Partitions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.topics.fmt(f)
    }
}
