//! The life of a group member, with every decision left to `assignor::protocol`.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use assignor::balance::Balancer;
use assignor::protocol::{JoinedMember, Membership, Plan, Round};
use assignor::{Assignor, Partitions};
use kafka_protocol::ResponseError;
use kafka_protocol::messages::JoinGroupResponse;

use crate::coordinator::Coordinator;
use crate::log;
use crate::reader::Reader;
use crate::settings::Settings;

/// Short, so that a request to close is noticed soon.
const LONGEST_FETCH: Duration = Duration::from_millis(200);

pub struct Consumer {
    coordinator: Coordinator,
    reader: Reader,
    membership: Membership,
    /// The last round, if this member led it.
    plan: Option<Plan>,
    /// The name of the strategy that the group chose in the last round.
    strategy: String,
    balancers: Vec<Arc<Balancer>>,
    started: Instant,
    must_join: bool,
    heartbeat: Duration,
    next_heartbeat: Instant,
}

impl Consumer {
    pub fn connect(settings: Settings) -> Result<Consumer> {
        Ok(Consumer {
            coordinator: Coordinator::connect(&settings)?,
            reader: Reader::connect(&settings)?,
            membership: Membership::new(settings.strategies, settings.topics),
            plan: None,
            strategy: String::new(),
            balancers: settings.balancers,
            started: Instant::now(),
            must_join: true,
            heartbeat: settings.heartbeat,
            next_heartbeat: Instant::now(),
        })
    }

    /// Does the one thing that is most urgent.
    pub fn poll(&mut self) -> Result<()> {
        let outcome = if self.must_join {
            self.rebalance()
        } else if Instant::now() >= self.next_heartbeat {
            self.keep_alive()
        } else {
            self.consume()
        };
        outcome.or_else(|error| self.recover(error))
    }

    pub fn close(mut self) -> Result<()> {
        let held = self.membership.leave();
        self.stop_reading("revoked", &held);
        self.coordinator.leave()
    }

    /// One round: JoinGroup, the leader's part if it falls to this member, and SyncGroup.
    fn rebalance(&mut self) -> Result<()> {
        // An eager member gives up everything here, and a cooperative one usually nothing.
        let join = self.membership.join()?;
        self.stop_reading("revoked", join.revoke());
        let joined = self.coordinator.join(join.protocols())?;
        self.membership.joined(joined.generation_id);
        let strategy = joined.protocol_name.as_deref().context("no strategy")?;

        self.strategy = strategy.to_owned();
        self.plan = None;
        if joined.leader == joined.member_id {
            self.plan = Some(self.lead(strategy, &joined)?);
        }
        let assignments = self.plan.iter().flat_map(Plan::encoded_assignments);
        let generation = self.membership.generation();
        let bytes = self.coordinator.sync(generation, assignments)?;

        let change = self.membership.sync(strategy, generation, &bytes)?;
        self.stop_reading("revoked", change.revoke());
        self.reader.start(change.add())?;
        log::change("assigned", generation, change.add());
        // What a cooperative member has just revoked finds its new owner in a second round.
        self.must_join = change.rejoin();
        self.next_heartbeat = Instant::now() + self.heartbeat;
        Ok(())
    }

    fn lead(&mut self, strategy: &str, joined: &JoinGroupResponse) -> Result<Plan> {
        let members = joined.members.iter().map(|member| {
            let instance_id = member.group_instance_id.as_deref();
            JoinedMember::new(&member.member_id, instance_id, &member.metadata)
        });
        let assignor = self.membership.strategies().get(strategy)?;
        let round = Round::new(assignor, joined.generation_id, members)?;
        // These are all the members' topics, not only this member's.
        let topics = self.reader.metadata(round.topics())?;
        Ok(if joined.skip_assignment {
            round.skip_assignment(&topics)?
        } else {
            round.assign(&topics)?
        })
    }

    /// The coordinator watches neither topics nor traffic, so the leader must notice a change.
    fn keep_alive(&mut self) -> Result<()> {
        self.next_heartbeat = Instant::now() + self.heartbeat;
        self.coordinator.heartbeat(self.membership.generation())?;
        if let Some(plan) = &self.plan {
            let topics = self.reader.metadata(plan.topics())?;
            self.must_join = plan.needs_rejoin(&topics);
            let mut balancers = self.balancers.iter();
            let balancer = balancers.find(|balancer| balancer.name() == self.strategy);
            if let Some(balancer) = balancer
                && let Some(state) = balancer.state()
            {
                let look = self.reader.look(state)?.at(self.started.elapsed());
                self.must_join |= balancer.observe(look)?.rebalance();
            }
        }
        Ok(())
    }

    fn consume(&mut self) -> Result<()> {
        let spare = self.next_heartbeat.duration_since(Instant::now());
        let wait = spare.clamp(Duration::from_millis(1), LONGEST_FETCH);
        for (topic, partition, offset) in self.reader.read(wait)? {
            self.coordinator
                .commit(self.membership.generation(), &topic, partition, offset)?;
        }
        Ok(())
    }

    /// Three of the coordinator's errors mean "join again". Any other ends this small client.
    fn recover(&mut self, error: anyhow::Error) -> Result<()> {
        match error.downcast_ref() {
            Some(ResponseError::RebalanceInProgress) => {}
            Some(ResponseError::IllegalGeneration) => self.lose_partitions(),
            Some(ResponseError::UnknownMemberId) => {
                self.lose_partitions();
                self.coordinator.forget_member_id();
            }
            _ => return Err(error),
        }
        self.must_join = true;
        Ok(())
    }

    /// Others may own them already, so their offsets must not be committed.
    fn lose_partitions(&mut self) {
        let lost = self.membership.lose();
        self.stop_reading("lost", &lost);
    }

    /// A client that commits only now and then would commit revoked partitions here. This one
    /// commits after every fetch.
    fn stop_reading(&mut self, action: &str, partitions: &Partitions) {
        if !partitions.is_empty() {
            self.reader.stop(partitions);
            log::change(action, self.membership.generation(), partitions);
        }
    }
}
