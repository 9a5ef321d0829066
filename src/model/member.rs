//! The members that a group is built from.

use std::sync::Arc;

use super::sorted_set;

/// A consumer: its id, the topics that it subscribes to, and what else it told the leader.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    pub(crate) id: String,
    /// Clones share this list, as most members subscribe alike.
    pub(crate) topics: Arc<[String]>,
    pub(crate) instance_id: Option<String>,
    pub(crate) rack: Option<String>,
    user_data: Option<Vec<u8>>,
    capacity: u32,
    host: Option<String>,
    client_id: Option<String>,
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
            capacity: 1,
            host: None,
            client_id: None,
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

    /// The same member with the subscription of `other`. The two share one list, so this costs
    /// nothing however many topics there are.
    #[must_use]
    pub fn with_topics_of(mut self, other: &Member) -> Self {
        self.topics = Arc::clone(&other.topics);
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

    /// Sets how much the member can handle, beside the others: one of capacity 2 should get twice
    /// the weight. The default is 1, and [`Group::new`](crate::Group::new) refuses 0.
    #[must_use]
    pub fn with_capacity(mut self, capacity: u32) -> Self {
        self.capacity = capacity;
        self
    }

    /// Sets the host that the member connects from. It is for people to read: no strategy sees it.
    #[must_use]
    pub fn with_host(mut self, host: impl Into<String>) -> Self {
        self.host = Some(host.into());
        self
    }

    /// Sets the member's `client.id`. It is for people to read: no strategy sees it.
    #[must_use]
    pub fn with_client_id(mut self, client_id: impl Into<String>) -> Self {
        self.client_id = Some(client_id.into());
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

    /// How much the member can handle, beside the others.
    pub fn capacity(&self) -> u32 {
        self.capacity
    }

    /// The host that the member connects from.
    pub fn host(&self) -> Option<&str> {
        self.host.as_deref()
    }

    /// The member's `client.id`.
    pub fn client_id(&self) -> Option<&str> {
        self.client_id.as_deref()
    }
}
