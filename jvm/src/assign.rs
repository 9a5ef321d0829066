//! One round of a strategy, on a group as `FlatGroup.java` writes it.

use assignor::numbered::{MemberSpec, NumberedGroup, NumberedGroupBuilder};
use assignor::protocol::Subscription;
use assignor::{Assignment, Assignor, Error, RebalanceProtocol, Share, Weighted};
use assignor::{rack_weights, verify};

use crate::message::{NONE, Reply, Request};

/// Replies with each member's partitions, and then each one's user data.
pub fn assign(mut request: Request<'_>) -> Result<Reply, Error> {
    let strategy = assignor::strategy(request.text())?;
    Round::read(&mut request, &strategy)?.assign(&strategy)
}

/// Assigns by the weights in a member's rack. If there are none, the reply has no members.
pub fn assign_by_rack(mut request: Request<'_>) -> Result<Reply, Error> {
    let round = Round::read(&mut request, &Weighted::new())?;
    let Some((group, strategy)) = rack_weights::read(round.numbered.group()) else {
        let mut reply = Reply::new();
        reply.number(0);
        return Ok(reply);
    };
    round.reply(&strategy.assign(&group, &round.previous)?)
}

/// A group, and what its members own.
pub struct Round<'a> {
    numbered: NumberedGroup,
    previous: Assignment,
    /// The members' ids, in Java's order.
    ids: Vec<&'a str>,
}

impl<'a> Round<'a> {
    /// `strategy` is the one whose user data the members sent.
    pub fn read(request: &mut Request<'a>, strategy: &dyn Assignor) -> Result<Self, Error> {
        let mut builder = NumberedGroup::builder();
        read_topics(request, &mut builder);
        let ids = read_members(request, &mut builder, strategy);
        let numbered = builder.build()?;

        let owners = (0..).zip(request.numbers());
        let rivals = request.numbers().zip(request.numbers());
        let claims = owners.filter(|&(_, member)| member != NONE).chain(rivals);
        Ok(Self {
            previous: numbered.previous(claims)?,
            numbered,
            ids,
        })
    }

    pub fn assign(&self, strategy: &dyn Assignor) -> Result<Reply, Error> {
        let group = self.numbered.group();
        let result = strategy.assign(group, &self.previous)?;
        // The broker's plug-in checks its results in Java, where that costs less.
        if strategy.protocol() == RebalanceProtocol::Cooperative {
            verify(group, &self.previous, &result, strategy.protocol())?;
        }
        self.reply(&result)
    }

    fn reply(&self, result: &Assignment) -> Result<Reply, Error> {
        let mut reply = Reply::new();
        let count: usize = result.members().map(|share| 2 + share.len()).sum();
        reply.reserve(1 + count);
        reply.number(self.ids.len() as u32);
        for share in self.numbered.shares(result)? {
            reply.numbers(&share);
        }
        let has_user_data = result.members().any(|share| share.user_data().is_some());
        for id in &self.ids {
            let share = has_user_data.then(|| result.member(id)).flatten();
            reply.bytes(share.and_then(Share::user_data));
        }
        Ok(reply)
    }
}

fn read_topics<'a>(request: &mut Request<'a>, builder: &mut NumberedGroupBuilder<'a>) {
    for _ in 0..request.number() {
        builder.rack_set((0..request.number()).map(|_| request.text()));
    }
    for _ in 0..request.number() {
        let (name, partitions, rack_sets) = (request.text(), request.signed(), request.numbers());
        match rack_sets.len() {
            0 => builder.topic(name, partitions),
            _ => builder.topic_with_racks(name, rack_sets),
        };
    }
}

/// Returns the members' ids.
fn read_members<'a>(
    request: &mut Request<'a>,
    builder: &mut NumberedGroupBuilder<'a>,
    strategy: &dyn Assignor,
) -> Vec<&'a str> {
    for _ in 0..request.number() {
        builder.subscription(request.numbers());
    }
    let count = request.number();
    let read_member = |_| {
        let (id, subscription, rack) = (request.text(), request.number(), request.text());
        let mut generation = request.signed();
        let mut member = MemberSpec::new(id, subscription).with_rack(rack);
        if let Some(user_data) = request.bytes() {
            member = member.with_user_data(user_data);
            if generation < 0 {
                generation = generation_in(user_data, strategy);
            }
        }
        builder.member(member.with_generation(generation));
        id
    };
    (0..count).map(read_member).collect()
}

/// An older client has no field for its generation, and sends it in its user data.
fn generation_in(user_data: &[u8], strategy: &dyn Assignor) -> i32 {
    let subscription = Subscription::new([""; 0]).with_user_data(user_data);
    subscription.claim(strategy).generation()
}
