//! Short ways to write bytes and partitions, and a coordinator to run members against.

use std::collections::BTreeMap;

use assignor::protocol::{Change, JoinedMember, Membership, Plan, Round, vote};
use assignor::{Partitions, Topic};

/// Hexadecimal bytes. Spaces are ignored, and `S` stands for the string "orders".
pub fn hex(text: &str) -> Vec<u8> {
    hex::decode(text.replace('S', "00066f7264657273").replace(' ', "")).unwrap()
}

/// Partitions of the topic "orders".
pub fn orders(numbers: impl IntoIterator<Item = i32>) -> Partitions {
    numbers.into_iter().map(|it| ("orders", it)).collect()
}

/// A member that subscribes to "orders".
pub fn member(strategies: &str) -> Membership {
    Membership::new(strategies.parse().unwrap(), ["orders"])
}

/// Plays the broker's part. The first member leads.
pub struct Coordinator {
    pub topics: Vec<Topic>,
    pub members: BTreeMap<String, Membership>,
    pub generation: i32,
}

/// What happened in one round.
pub struct Outcome {
    pub strategy: String,
    pub plan: Plan,
    pub revoked_at_join: BTreeMap<String, Partitions>,
    pub changes: BTreeMap<String, Change>,
}

impl Coordinator {
    pub fn new(topics: impl IntoIterator<Item = Topic>) -> Self {
        Self {
            topics: topics.into_iter().collect(),
            members: BTreeMap::new(),
            generation: 0,
        }
    }

    pub fn add(&mut self, id: &str, member: Membership) {
        self.members.insert(id.into(), member);
    }

    /// Runs one round. Panics if a member is given what another had not given up when it joined.
    pub fn round(&mut self) -> Outcome {
        self.generation += 1;
        let joins = self.members.iter_mut();
        let joins: BTreeMap<_, _> = joins
            .map(|(id, it)| (id.clone(), it.join().unwrap()))
            .collect();
        let offers = joins
            .iter()
            .map(|(id, join)| (id, join.protocols().map(|(name, _)| name)));
        let strategy = vote(offers).unwrap();
        let joined = joins.iter().map(|(id, join)| {
            let (_, metadata) = join
                .protocols()
                .find(|&(name, _)| name == strategy)
                .unwrap();
            JoinedMember::new(id, None, metadata)
        });
        let leader = self.members.values().next().unwrap();
        let assignor = leader.strategies().get(strategy).unwrap();
        let round = Round::new(assignor, self.generation, joined).unwrap();
        let plan = round.assign(&self.topics).unwrap();

        let held: Partitions = self
            .members
            .values()
            .flat_map(|it| it.owned().iter())
            .collect();
        let mut changes = BTreeMap::new();
        for (id, bytes) in plan.encoded_assignments() {
            let member = self.members.get_mut(id).unwrap();
            member.joined(self.generation);
            let change = member.sync(strategy, self.generation, bytes).unwrap();
            assert_eq!(
                &change.add().difference(&held),
                change.add(),
                "{id} got what is held"
            );
            changes.insert(id.to_owned(), change);
        }
        let revoked = joins
            .iter()
            .map(|(id, join)| (id.clone(), join.revoke().clone()));
        Outcome {
            strategy: strategy.into(),
            plan,
            revoked_at_join: revoked.collect(),
            changes,
        }
    }

    /// Runs rounds until nobody rejoins. Panics if that takes more than two.
    pub fn settle(&mut self) -> Vec<Outcome> {
        let mut rounds = vec![self.round()];
        while rounds[rounds.len() - 1]
            .changes
            .values()
            .any(Change::rejoin)
        {
            assert!(rounds.len() < 2, "a third round");
            rounds.push(self.round());
        }
        rounds
    }

    pub fn loads(&self) -> Vec<usize> {
        self.members.values().map(|it| it.owned().len()).collect()
    }
}
