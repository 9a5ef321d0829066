//! The numbering of topics and of their partitions' slots.

use std::ops::Range;

use super::{Error, Names, Partitions, limits};

/// Topics in name order, with their partitions numbered end to end. No topic is empty.
#[derive(Debug)]
pub(crate) struct Layout {
    names: Names,
    /// Each topic's first slot, and then the number of slots.
    starts: Vec<u32>,
    blocks: Vec<Block>,
}

/// 32 slots. Counting the topics that start up to a slot finds its topic without a search.
#[derive(Clone, Copy, Debug, Default)]
struct Block {
    earlier_topics: u32,
    topic_starts: u32,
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
        let mut blocks = vec![Block::default(); slots.div_ceil(32)];
        for &start in &starts[..names.len()] {
            blocks[start as usize / 32].topic_starts |= 1 << (start % 32);
        }
        let mut topics = 0;
        for block in &mut blocks {
            block.earlier_topics = topics;
            topics += block.topic_starts.count_ones();
        }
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

    /// Like [`Self::find`], but tries `guess` first. Clients list topics in order.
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

    #[inline]
    pub fn topic_of(&self, slot: u32) -> u32 {
        let block = self.blocks[slot as usize / 32];
        block.earlier_topics + (block.topic_starts << (31 - slot % 32)).count_ones() - 1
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
