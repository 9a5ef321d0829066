//! The topics that a group is built from.

use super::traffic::{Float, PerPartition, Traffic};
use super::{Names, Numbered, intern, limits};

/// A topic: its name, its partition count and, optionally, where its replicas are and how busy its
/// partitions are.
///
/// ```
/// # use assignor::Topic;
/// let orders = Topic::new("orders", 7);
/// let refunds = Topic::new("refunds", 2).with_racks([["a", "b"], ["b", "c"]]);
/// assert!(refunds.racks(1).eq(["b", "c"]));
/// let clicks = Topic::new("clicks", 3).with_weights([60, 5, 5]);
/// assert_eq!(clicks.weight(0), Some(60));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Topic {
    pub(crate) name: String,
    partitions: i32,
    pub(crate) racks: Option<TopicRacks>,
    pub(crate) traffic: Traffic,
}

/// A topic has many partitions and few distinct sets of racks, so each set is stored once.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct TopicRacks {
    pub names: Vec<Box<str>>,
    /// Each set holds indices into `names`, in name order.
    pub sets: Vec<Box<[u32]>>,
    /// Each partition has an index into `sets`.
    pub set_of: Vec<u32>,
}

impl Topic {
    /// A topic with partitions `0..partitions`. [`Group::new`](crate::Group::new) checks the count.
    pub fn new(name: impl Into<String>, partitions: i32) -> Self {
        Self {
            name: name.into(),
            partitions,
            racks: None,
            traffic: Traffic::default(),
        }
    }

    /// Sets the racks of each partition's replicas: one list for every partition, in order.
    ///
    /// Include offline and out-of-sync replicas, as Java does, so that a broker's restart moves
    /// nothing. An empty list means that the racks are unknown, and an empty name is skipped.
    #[must_use]
    pub fn with_racks<R>(mut self, partitions: impl IntoIterator<Item = R>) -> Self
    where
        R: IntoIterator<Item: AsRef<str>>,
    {
        let (mut names, mut sets) = (Names::default(), Numbered::default());
        let (mut racks, mut set) = (Vec::new(), Vec::new());
        let set_of = partitions.into_iter().map(|replicas| {
            racks.clear();
            racks.extend(
                replicas
                    .into_iter()
                    .filter(|rack| !rack.as_ref().is_empty()),
            );
            racks.sort_unstable_by(|a, b| a.as_ref().cmp(b.as_ref()));
            set.clear();
            set.extend(racks.iter().map(|rack| intern(&mut names, rack.as_ref())));
            set.dedup();
            intern(&mut sets, set.as_slice())
        });
        self.racks = Some(TopicRacks {
            set_of: set_of.collect(),
            names: names.into_iter().collect(),
            sets: sets.into_iter().collect(),
        });
        self
    }

    /// Sets how much work each partition is, in any unit that all the group's topics share: one
    /// weight for every partition, in order. `None` stands for an unknown weight, which counts as
    /// the mean of the known ones in the topic, or else in the group.
    #[must_use]
    pub fn with_weights(mut self, weights: impl IntoIterator<Item: Into<Option<u64>>>) -> Self {
        self.traffic.weights = PerPartition::each(weights.into_iter().map(Into::into));
        self
    }

    /// Gives every partition the same weight, also those that the topic gains later.
    #[must_use]
    pub fn with_weight(mut self, weight: u64) -> Self {
        self.traffic.weights = PerPartition::Same(weight);
        self
    }

    /// Sets the records a second that are produced to each partition: one rate for every
    /// partition, in order, with `None` for an unknown one. In a topic that has no weights the
    /// rates serve as weights, and are converted to the unit of any that other topics have.
    #[must_use]
    pub fn with_rates(mut self, rates: impl IntoIterator<Item: Into<Option<f64>>>) -> Self {
        let rates = rates.into_iter().map(|rate| rate.into().map(Float));
        self.traffic.rates = PerPartition::each(rates);
        self
    }

    /// The same topic with more partitions, or fewer. Those that stay keep their racks, weights and
    /// rates, and those of the new ones are unknown.
    #[must_use]
    pub fn with_partition_count(mut self, partitions: i32) -> Self {
        let new = usize::try_from(partitions).ok();
        let Some(new) = new.filter(|&new| new <= limits::PARTITIONS) else {
            // No group takes such a topic, so nothing is allocated for it.
            return Self::new(self.name, partitions);
        };
        let old = std::mem::replace(&mut self.partitions, partitions) as usize;
        self.traffic.resize(old, new);
        if (self.racks.as_ref()).is_some_and(|racks| racks.set_of.len() == old) {
            let racks = (0..partitions).map(|partition| self.racks(partition));
            self.racks = Self::new("", partitions).with_racks(racks).racks;
        }
        self
    }

    /// The topic's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The number of partitions.
    pub fn partition_count(&self) -> i32 {
        self.partitions
    }

    /// Whether [`with_racks`](Self::with_racks) was called.
    pub fn has_racks(&self) -> bool {
        self.racks.is_some()
    }

    /// Whether any partition has a weight.
    pub fn has_weights(&self) -> bool {
        self.traffic.weights.is_known()
    }

    /// Whether any partition has a rate.
    pub fn has_rates(&self) -> bool {
        self.traffic.rates.is_known()
    }

    /// The weight that a partition was given.
    pub fn weight(&self, partition: i32) -> Option<u64> {
        self.traffic.weights.get(self.index(partition)?)
    }

    /// The records a second that are produced to a partition.
    pub fn rate(&self, partition: i32) -> Option<f64> {
        Some(self.traffic.rates.get(self.index(partition)?)?.0)
    }

    fn index(&self, partition: i32) -> Option<usize> {
        (0..self.partitions)
            .contains(&partition)
            .then_some(partition as usize)
    }

    /// The racks of a partition, in name order. Empty if they are unknown.
    pub fn racks(&self, partition: i32) -> impl Iterator<Item = &str> {
        self.racks.iter().flat_map(move |racks| {
            let set = usize::try_from(partition)
                .ok()
                .and_then(|at| racks.set_of.get(at));
            let set = set.map_or(&[][..], |&set| &racks.sets[set as usize]);
            set.iter().map(|&rack| &*racks.names[rack as usize])
        })
    }
}
