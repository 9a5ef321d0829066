//! Any of assignor's strategies as a barnabas assignor.

use std::collections::BTreeMap;

use assignor::{Assignment, Assignor, Claim, Error, Group, Member, Topic, verify};
use barnabas_core::group::{self as barnabas, Subscription, TopicPartition};

/// barnabas passes on no user data, instance ids or racks, so the strategy sees none. Its members
/// rebalance cooperatively only under the name `cooperative-sticky`.
pub struct Adapter {
    name: &'static str,
    strategy: Box<dyn Assignor>,
}

impl Adapter {
    pub fn new(strategy: Box<dyn Assignor>) -> Adapter {
        // barnabas wants a static name; this costs a few bytes for each subscription.
        let name = strategy.name().to_owned().leak();
        Adapter { name, strategy }
    }

    fn try_assign(
        &self,
        subscriptions: &[Subscription],
        counts: &BTreeMap<String, i32>,
    ) -> Result<Assignment, Error> {
        let topics = counts.iter().map(|(name, &count)| Topic::new(name, count));
        let members = (subscriptions.iter()).map(|s| Member::new(&s.member_id, &s.topics));
        let group = Group::new(topics, members)?;

        let claims: Vec<Claim> = subscriptions.iter().map(claim).collect();
        let ids = subscriptions.iter().map(|s| s.member_id.as_str());
        let previous = Assignment::from_claims(&group, ids.zip(&claims))?;

        let result = self.strategy.assign(&group, &previous)?;
        verify(&group, &previous, &result, self.strategy.protocol())?;
        Ok(result)
    }
}

fn claim(subscription: &Subscription) -> Claim {
    let owned = subscription.owned.iter();
    let owned = owned.map(|owned| (owned.topic.as_str(), owned.partition));
    Claim::new(owned.collect(), subscription.generation)
}

impl barnabas::Assignor for Adapter {
    fn name(&self) -> &'static str {
        self.name
    }

    fn assign(
        &self,
        subscriptions: &[Subscription],
        counts: &BTreeMap<String, i32>,
    ) -> barnabas::Assignment {
        // barnabas has no way to fail a round. Assigning nothing would stall the group in silence,
        // while a leader that dies is replaced.
        let result = self.try_assign(subscriptions, counts);
        let result = result.unwrap_or_else(|error| panic!("{} failed: {error}", self.name));
        let shares = result.members().map(|share| {
            let partitions = share.iter().map(|(topic, p)| TopicPartition::new(topic, p));
            (share.id().to_owned(), partitions.collect())
        });
        shares.collect()
    }
}
