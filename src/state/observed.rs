//! What else a broker reports about a group.

use std::time::Duration;

use super::group_state::{GroupProtocol, GroupState, TopicState};
use crate::model::{Error, Float, Partitions, sorted_set};

/// What else a broker reports about a group. None of it changes an assignment.
impl GroupState {
    /// The group id.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// Sets the group id.
    pub fn set_name(&mut self, name: Option<String>) {
        self.name = name;
    }

    /// What the group was doing, stored as `state`. It is free text, and any value loads. From a
    /// broker's description the command writes `stable`, `rebalancing` or `empty`.
    pub fn status(&self) -> Option<&str> {
        self.status.as_deref()
    }

    /// Sets what the group was doing.
    pub fn set_status(&mut self, status: Option<String>) {
        self.status = status;
    }

    /// The name of the strategy that the group uses, which need not be one of this crate's.
    pub fn strategy(&self) -> Option<&str> {
        self.strategy.as_deref()
    }

    /// Sets the name of the strategy that the group uses.
    pub fn set_strategy(&mut self, strategy: Option<String>) {
        self.strategy = strategy;
    }

    /// Whether a member or the broker assigns the group's partitions.
    pub fn protocol(&self) -> Option<GroupProtocol> {
        self.protocol
    }

    /// Sets who assigns the group's partitions.
    pub fn set_protocol(&mut self, protocol: Option<GroupProtocol>) {
        self.protocol = protocol;
    }

    /// The protocol that a member speaks, where it is known to differ from the group's. In a
    /// KIP-848 group it is [`Classic`](GroupProtocol::Classic) for a member that is yet to migrate.
    pub fn member_protocol(&self, id: &str) -> Option<GroupProtocol> {
        self.members.get(id)?.protocol
    }

    /// Sets the protocol that a member speaks.
    ///
    /// # Errors
    ///
    /// The group has no such member.
    pub fn set_member_protocol(
        &mut self,
        id: &str,
        protocol: Option<GroupProtocol>,
    ) -> Result<(), Error> {
        self.member_mut(id)?.protocol = protocol;
        Ok(())
    }

    /// The offset that a partition's next record will get.
    pub fn end_offset(&self, topic: &str, partition: i32) -> Option<u64> {
        self.topics.get(topic)?.end_offsets.get(&partition).copied()
    }

    /// Sets a partition's end offset.
    ///
    /// # Errors
    ///
    /// The group has no such partition.
    pub fn set_end_offset(
        &mut self,
        topic: &str,
        partition: i32,
        offset: u64,
    ) -> Result<(), Error> {
        let entry = self.topic_with("end offset", topic, partition)?;
        entry.end_offsets.insert(partition, offset);
        Ok(())
    }

    /// How many records of a partition the group has yet to read.
    pub fn lag(&self, topic: &str, partition: i32) -> Option<u64> {
        self.topics.get(topic)?.lag.get(&partition).copied()
    }

    /// Sets a partition's lag.
    ///
    /// # Errors
    ///
    /// The group has no such partition.
    pub fn set_lag(&mut self, topic: &str, partition: i32, lag: u64) -> Result<(), Error> {
        let Ok(entry) = self.topic_with("lag", topic, partition) else {
            let topic = topic.into();
            return Err(Error::LagOfUnknownPartition { topic, partition });
        };
        entry.lag.insert(partition, lag);
        Ok(())
    }

    /// By how many records a second a partition's lag grew between two looks at the group, which
    /// were [`apart`](Self::apart). It is negative if the lag shrank.
    pub fn lag_growth(&self, topic: &str, partition: i32) -> Option<f64> {
        Some(self.topics.get(topic)?.lag_growth.get(&partition)?.0)
    }

    /// Sets by how many records a second a partition's lag grew.
    ///
    /// # Errors
    ///
    /// The group has no such partition, or `growth` is not a finite number.
    pub fn set_lag_growth(
        &mut self,
        topic: &str,
        partition: i32,
        growth: f64,
    ) -> Result<(), Error> {
        let entry = self.topic_with("lag growth", topic, partition)?;
        if !growth.is_finite() {
            return Err(invalid(
                "lag growth",
                topic,
                partition,
                "is not a finite number",
            ));
        }
        entry.lag_growth.insert(partition, Float(growth));
        Ok(())
    }

    /// The time between the two looks at the group that gave its rates and its lags' growth.
    pub fn apart(&self) -> Option<Duration> {
        self.apart
    }

    /// Sets the time between the two looks at the group.
    pub fn set_apart(&mut self, apart: Option<Duration>) {
        self.apart = apart;
    }

    /// The rack of the broker that leads a partition.
    pub fn leader_rack(&self, topic: &str, partition: i32) -> Option<&str> {
        Some(self.topics.get(topic)?.leader_racks.get(&partition)?)
    }

    /// Sets the rack of the broker that leads a partition.
    ///
    /// # Errors
    ///
    /// The group has no such partition.
    pub fn set_leader_rack(
        &mut self,
        topic: &str,
        partition: i32,
        rack: impl Into<String>,
    ) -> Result<(), Error> {
        let entry = self.topic_with("leader's rack", topic, partition)?;
        entry.leader_racks.insert(partition, rack.into());
        Ok(())
    }

    /// The racks of all the cluster's brokers, in name order. There are none if they are unknown.
    pub fn broker_racks(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.broker_racks.iter().map(String::as_str)
    }

    /// Sets the racks of the cluster's brokers. Their order, and repeats, do not matter.
    pub fn set_broker_racks(&mut self, racks: impl IntoIterator<Item: AsRef<str>>) {
        self.broker_racks = sorted_set(racks);
    }

    /// Whether any partition of the topic has an end offset or a lag.
    pub(crate) fn has_offsets(&self, topic: &str) -> bool {
        let entry = self.topics.get(topic);
        entry.is_some_and(|entry| !entry.end_offsets.is_empty() || !entry.lag.is_empty())
    }

    /// Drops all end offsets, lag and lag growth.
    pub(crate) fn forget_offsets(&mut self) {
        self.apart = None;
        for entry in self.topics.values_mut() {
            entry.end_offsets.clear();
            entry.lag.clear();
            entry.lag_growth.clear();
        }
    }

    /// Drops a topic's rates.
    pub(crate) fn forget_rates(&mut self, topic: &str) {
        if let Some(entry) = self.topics.get_mut(topic) {
            entry.topic.traffic.rates = Default::default();
        }
    }

    /// Records what is known of a partition that the group has.
    pub(crate) fn observe(
        &mut self,
        topic: &str,
        partition: i32,
        end: Option<u64>,
        lag: Option<u64>,
        growth: Option<f64>,
    ) {
        if let Some(entry) = self.topics.get_mut(topic) {
            entry.end_offsets.extend(end.map(|end| (partition, end)));
            entry.lag.extend(lag.map(|lag| (partition, lag)));
            (entry.lag_growth).extend(growth.map(|growth| (partition, Float(growth))));
        }
    }

    /// Finds the topic of a partition of which `what` was observed.
    fn topic_with(
        &mut self,
        what: &'static str,
        topic: &str,
        partition: i32,
    ) -> Result<&mut TopicState, Error> {
        let entry = self.topics.get_mut(topic);
        let entry = entry.filter(|entry| (0..entry.topic.partition_count()).contains(&partition));
        entry.ok_or_else(|| {
            invalid(
                what,
                topic,
                partition,
                "is for a partition that does not exist",
            )
        })
    }

    /// What the broker of a KIP-848 group means this member to own.
    pub fn target(&self, id: &str) -> Option<&Partitions> {
        self.members.get(id)?.target.as_ref()
    }

    /// Sets what the broker means a member to own.
    ///
    /// # Errors
    ///
    /// The group has no such member.
    pub fn set_target(&mut self, id: &str, target: Option<Partitions>) -> Result<(), Error> {
        self.member_mut(id)?.target = target;
        Ok(())
    }
}

fn invalid(what: &'static str, topic: &str, partition: i32, problem: &'static str) -> Error {
    Error::InvalidObservation {
        what,
        topic: topic.into(),
        partition,
        problem,
    }
}
