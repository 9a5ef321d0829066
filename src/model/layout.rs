//! Turning names into dense numbers, and the numbering of topics and of their partitions' slots.

use std::ops::Range;

use super::{Error, Partitions, limits};

/// A set that numbers its items in the order they came, so that no result depends on a hash.
pub(crate) type Numbered<T> = indexmap::IndexSet<T, foldhash::fast::RandomState>;

/// Names and their dense numbers.
pub(crate) type Names = Numbered<Box<str>>;

/// This stands for "no member", "no rack" and the like in arrays of dense numbers.
pub(crate) const NONE: u32 = u32::MAX;

/// Returns the number of `key` in `set`. It is copied in only if it is new.
pub(crate) fn intern<T>(set: &mut Numbered<Box<T>>, key: &T) -> u32
where
    T: std::hash::Hash + Eq + ?Sized,
    for<'a> Box<T>: From<&'a T>,
{
    let known = set.get_index_of(key);
    known.unwrap_or_else(|| set.insert_full(key.into()).0) as u32
}

/// Returns the names in order, each once.
pub(crate) fn sorted_set(names: impl IntoIterator<Item: AsRef<str>>) -> Vec<String> {
    let mut names: Vec<String> = names.into_iter().map(|name| name.as_ref().into()).collect();
    names.sort_unstable();
    names.dedup();
    names
}

/// Topics in name order, with their partitions numbered end to end. No topic is empty.
#[derive(Debug)]
pub(crate) struct Layout {
    names: Names,
    /// Each topic's first slot, and then the number of slots.
    starts: Vec<u32>,
    blocks: Vec<Block>,
}

const BLOCK: usize = 256;

/// The topics of some consecutive slots, at a byte each.
#[derive(Clone, Debug)]
struct Block {
    first_topic: u32,
    /// How many topics after the first each slot's is.
    offsets: [u8; BLOCK],
}

impl Block {
    /// The blocks of topics that have these first slots, and then this number of slots.
    fn all(starts: &[u32]) -> Vec<Self> {
        let mut blocks = Vec::with_capacity((starts[starts.len() - 1] as usize).div_ceil(BLOCK));
        for (bounds, topic) in starts.windows(2).zip(0..) {
            let (mut slot, end) = (bounds[0] as usize, bounds[1] as usize);
            if slot % BLOCK != 0 {
                let block: &mut Self = &mut blocks[slot / BLOCK];
                let length = (end - slot).min(BLOCK - slot % BLOCK);
                block.offsets[slot % BLOCK..][..length].fill((topic - block.first_topic) as u8);
                slot += length;
            }
            blocks.extend((slot..end).step_by(BLOCK).map(|_| Self {
                first_topic: topic,
                offsets: [0; BLOCK],
            }));
        }
        blocks
    }
}

impl Layout {
    /// Lays out distinct topics, given in name order with their partition counts.
    pub fn new<'a>(topics: impl Iterator<Item = (&'a str, usize)>) -> Result<Self, Error> {
        let mut names = Names::default();
        names.reserve(topics.size_hint().0);
        let (mut starts, mut slots) = (vec![0], 0);
        for (name, partitions) in topics {
            limits::check_name("topic", name)?;
            let place = || format!("topic {name:?}");
            slots += partitions;
            limits::check(slots, limits::PARTITIONS, "partitions in a group", place)?;
            if partitions > 0 {
                limits::check(names.len() + 1, limits::TOPICS, "topics", place)?;
                names.insert(name.into());
                starts.push(slots as u32);
            }
        }
        let blocks = Block::all(&starts);
        Ok(Self {
            names,
            starts,
            blocks,
        })
    }

    pub fn topic_count(&self) -> u32 {
        self.names.len() as u32
    }

    pub fn slot_count(&self) -> u32 {
        self.starts[self.names.len()]
    }

    #[inline]
    pub fn name(&self, topic: u32) -> &str {
        &self.names[topic as usize]
    }

    #[inline]
    pub fn find(&self, name: &str) -> Option<u32> {
        self.names.get_index_of(name).map(|topic| topic as u32)
    }

    /// Finds a topic, and tries `guess` first, because clients list topics in order.
    #[inline]
    pub fn find_near(&self, name: &str, guess: u32) -> Option<u32> {
        match self.names.get_index(guess as usize) {
            Some(known) if **known == *name => Some(guess),
            _ => self.find(name),
        }
    }

    #[inline]
    pub fn slots(&self, topic: u32) -> Range<u32> {
        self.starts[topic as usize]..self.starts[topic as usize + 1]
    }

    #[inline]
    pub fn size(&self, topic: u32) -> u32 {
        self.slots(topic).len() as u32
    }

    /// The slot of a partition, if the topic has it.
    #[inline]
    pub fn slot(&self, topic: u32, partition: i32) -> Option<u32> {
        self.slots(topic).nth(usize::try_from(partition).ok()?)
    }

    /// The slots of those partitions that exist, in order.
    pub fn slots_of(&self, partitions: &Partitions) -> impl Iterator<Item = u32> {
        let topics = partitions
            .topics()
            .filter_map(|(name, list)| Some((self.find(name)?, list)));
        topics.flat_map(move |(topic, list)| {
            list.iter()
                .filter_map(move |&partition| self.slot(topic, partition))
        })
    }

    /// Names the partitions in some sorted slots.
    pub fn partitions(&self, slots: &[u32]) -> Partitions {
        Partitions::from_sorted(self.runs(slots).map(|(topic, slots)| {
            let first = self.slots(topic).start;
            let numbers = slots.iter().map(|slot| (slot - first) as i32);
            (self.name(topic).to_owned(), numbers.collect())
        }))
    }

    #[inline]
    pub fn topic_of(&self, slot: u32) -> u32 {
        let block = &self.blocks[slot as usize / BLOCK];
        block.first_topic + u32::from(block.offsets[slot as usize % BLOCK])
    }

    /// The topic name and partition number of a slot.
    #[inline]
    pub fn locate(&self, slot: u32) -> (&str, i32) {
        let topic = self.topic_of(slot);
        (self.name(topic), (slot - self.slots(topic).start) as i32)
    }

    /// Splits sorted slots into one run for each topic.
    #[inline]
    pub fn runs<'a>(
        &'a self,
        mut slots: &'a [u32],
    ) -> impl Iterator<Item = (u32, &'a [u32])> + Clone {
        std::iter::from_fn(move || {
            let topic = self.topic_of(*slots.first()?);
            let end = self.starts[topic as usize + 1];
            let length = 1 + slots[1..].iter().take_while(|&&slot| slot < end).count();
            let run;
            (run, slots) = slots.split_at(length);
            Some((topic, run))
        })
    }

    /// Whether every slot means the same partition in both.
    pub fn matches(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
            || self.starts == other.starts && self.names.as_slice() == other.names.as_slice()
    }
}

impl Default for Layout {
    fn default() -> Self {
        Self {
            names: Names::default(),
            starts: vec![0],
            blocks: Vec::new(),
        }
    }
}
