//! The topics and members that a group is built from.

use std::sync::Arc;

use super::{Names, Numbered, intern, sorted_set};

/// A topic: its name, its partition count and, optionally, where its replicas are.
///
/// ```
/// # use assignor::Topic;
/// let orders = Topic::new("orders", 7);
/// let refunds = Topic::new("refunds", 2).with_racks([["a", "b"], ["b", "c"]]);
/// assert!(refunds.racks(1).eq(["b", "c"]));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Topic {
    name: String,
    partitions: i32,
    pub(crate) racks: Option<TopicRacks>,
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

/// A consumer: its id, the topics that it subscribes to, and what else it told the leader.
///
/// ```
/// # use assignor::Member;
/// let member = Member::new("C0", ["orders", "refunds"]).with_instance_id("pod-0").with_rack("a");
/// assert_eq!(member.rack(), Some("a"));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    id: String,
    /// Clones share this list, as most members subscribe alike.
    pub(crate) topics: Arc<[String]>,
    instance_id: Option<String>,
    rack: Option<String>,
    user_data: Option<Vec<u8>>,
}

impl Member {
    /// A dynamic member with no rack. The order of `topics`, and repeats in it, do not matter.
    pub fn new(id: impl Into<String>, topics: impl IntoIterator<Item: AsRef<str>>) -> Self {
        Self {
            id: id.into(),
            topics: sorted_set(topics).into(),
            instance_id: None,
            rack: None,
            user_data: None,
        }
    }

    /// The same member under another id, such as a copy of one that is in the group already.
    #[must_use]
    pub fn with_id(mut self, id: impl Into<String>) -> Self {
        self.id = id.into();
        self
    }

    /// The same member with another subscription.
    #[must_use]
    pub fn with_topics(mut self, topics: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.topics = sorted_set(topics).into();
        self
    }

    /// Makes the member static, with this `group.instance.id`.
    #[must_use]
    pub fn with_instance_id(mut self, instance_id: impl Into<String>) -> Self {
        self.instance_id = Some(instance_id.into());
        self
    }

    /// Sets the member's `client.rack`. An empty one means no rack, as it does on the wire.
    #[must_use]
    pub fn with_rack(mut self, rack: impl Into<String>) -> Self {
        self.rack = Some(rack.into()).filter(|rack| !rack.is_empty());
        self
    }

    /// Sets the bytes that the member sent for the assignor to read.
    #[must_use]
    pub fn with_user_data(mut self, user_data: impl Into<Vec<u8>>) -> Self {
        self.user_data = Some(user_data.into());
        self
    }

    /// The member id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The subscribed topics, in name order.
    pub fn topics(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.topics.iter().map(String::as_str)
    }

    /// The instance id of a static member.
    pub fn instance_id(&self) -> Option<&str> {
        self.instance_id.as_deref()
    }

    /// The member's rack.
    pub fn rack(&self) -> Option<&str> {
        self.rack.as_deref()
    }

    /// The bytes that the member sent for the assignor to read.
    pub fn user_data(&self) -> Option<&[u8]> {
        self.user_data.as_deref()
    }
}
