//! All that the decisions need of the world: one group's coordinator, a clock and a log.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use assignor::balance::{Balancer, Decision};
use assignor::protocol::is_balancer;
use assignor::{GroupProtocol, GroupState, Partitions, Topic};

use super::event::{Event, Refusal};

/// A classic member that falls silent holds up a rebalance for this long.
pub const SESSION_TIMEOUT: Duration = Duration::from_secs(10);

pub type Answer<T> = Result<T, Fault>;

/// A group as a look showed it, and what the balancer made of that look.
pub type Verdict = (Arc<GroupState>, Decision);

/// A cluster in the command, and a simulation in tests.
pub trait Link {
    /// The time since any fixed start.
    fn now(&self) -> Duration;
    fn tell(&mut self, event: Event);
    /// The next look at the group's offsets that `balancer` has judged, if there is one. It never waits.
    fn verdict(&mut self, balancer: &Arc<Balancer>) -> Option<anyhow::Result<Verdict>>;

    fn describe(&mut self) -> Answer<Roster>;
    /// Those of the topics that exist, each with its id.
    fn topics(&mut self, names: &BTreeSet<&str>) -> Answer<Vec<(Topic, [u8; 16])>>;

    /// JoinGroup with no topics. It returns when all members have joined. An empty `id` asks for a new one.
    fn join(&mut self, id: &str, strategies: &[&str]) -> Answer<Joined>;
    /// SyncGroup, which gives this member's own assignment.
    fn sync(&mut self, joined: &Joined, assignments: Vec<(String, Vec<u8>)>) -> Answer<Vec<u8>>;
    fn heartbeat(&mut self, id: &str, generation: i32) -> Answer<()>;
    /// LeaveGroup for these members, each given by its id and instance id, in this order.
    fn remove(&mut self, members: &[(&str, Option<&str>)]) -> Answer<()>;

    /// The one request of KIP-848.
    fn beat(&mut self, beat: Beat<'_>) -> Answer<BeatReply>;
}

/// Why a request, or a whole step, did not go through.
#[derive(Clone, Debug, PartialEq)]
pub enum Fault {
    /// The member must join the round that has begun.
    Rebalancing,
    /// The coordinator does not know the member.
    Removed,
    /// Another copy has taken the member's place.
    Fenced,
    Refused(Refusal),
    /// The request may or may not have been carried out, and may work later.
    Failed(String),
}

impl From<Refusal> for Fault {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

/// A group as its coordinator describes it.
#[derive(Clone, Debug)]
pub struct Roster {
    pub protocol: GroupProtocol,
    /// A classic group shows its strategy, subscriptions and owners only while it is stable.
    pub is_stable: bool,
    pub strategy: String,
    /// In the coordinator's order, which is the order in which classic members get the lead.
    pub members: Vec<Described>,
}

#[derive(Clone, Debug, Default)]
pub struct Described {
    pub id: String,
    pub instance_id: Option<String>,
    pub client_id: String,
    pub host: String,
    pub topics: Vec<String>,
    pub user_data: Option<Vec<u8>>,
    pub owned: Partitions,
    /// Only a member that speaks KIP-848 has one.
    pub epoch: Option<i32>,
}

impl Roster {
    pub fn consumers(&self) -> impl Iterator<Item = &Described> + Clone {
        (self.members.iter()).filter(|member| !is_balancer(&member.id))
    }

    /// The member of this copy, of an earlier one, or of another that runs beside it.
    pub fn balancer(&self) -> Option<&Described> {
        self.members.iter().find(|member| is_balancer(&member.id))
    }

    pub fn topics(&self) -> BTreeSet<&str> {
        let topics = self.consumers().flat_map(|member| &member.topics);
        topics.map(String::as_str).collect()
    }

    /// Checks that the group still has consumers, and that `id` is its balancer.
    pub fn confirm(&self, id: &str) -> Answer<()> {
        match self.balancer() {
            None => Err(Fault::Removed),
            Some(other) if other.id != id => Err(Fault::Fenced),
            Some(_) if self.consumers().next().is_none() => Err(Refusal::Empty.into()),
            Some(_) => Ok(()),
        }
    }
}

/// A JoinGroup response.
#[derive(Clone, Debug, Default)]
pub struct Joined {
    pub id: String,
    pub generation: i32,
    pub leader: String,
    pub strategy: String,
    /// Each member's id, instance id and subscription. It is empty unless this member must assign.
    pub members: Vec<(String, Option<String>, Vec<u8>)>,
}

/// A KIP-848 heartbeat. The member never owns anything.
#[derive(Clone, Copy, Debug, Default)]
pub struct Beat<'a> {
    pub id: &'a str,
    pub epoch: i32,
    pub assignor: Option<&'a str>,
    pub topic: Option<&'a str>,
    /// `None` leaves the rack as it is.
    pub rack: Option<&'a str>,
}

#[derive(Clone, Copy, Debug)]
pub struct BeatReply {
    pub epoch: i32,
    pub interval: Duration,
    pub has_partitions: bool,
}
