//! Takes one case through a rebalance, with this module in the broker's part.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use super::case::Case;
use super::failure::{Broken, Rule};
use crate::protocol::{
    Join, JoinedMember, MemberAssignment, Membership, Plan, ProtocolError, Round, Strategies,
    Version,
};
use crate::{Assignment, Assignor, Claim, Diff, Member, Topic};

pub(super) fn check(assignor: &Arc<dyn Assignor>, case: &Case) -> Result<(), Broken> {
    // The panic's own message has gone to the panic hook by the time that it is caught.
    catch_unwind(AssertUnwindSafe(|| Rebalance::new(assignor, case)?.run()))
        .unwrap_or_else(|_| Err(Broken::new(Rule::Valid, "it panicked")))
}

impl From<ProtocolError> for Broken {
    fn from(error: ProtocolError) -> Self {
        Self::new(Rule::Valid, error)
    }
}

struct Rebalance<'a> {
    assignor: &'a dyn Assignor,
    case: &'a Case,
    memberships: Vec<Membership>,
    generation: i32,
}

impl<'a> Rebalance<'a> {
    fn new(assignor: &'a Arc<dyn Assignor>, case: &'a Case) -> Result<Self, ProtocolError> {
        let strategies = Strategies::new(vec![Box::new(assignor.clone())])?;
        let holding = |(member, claim): &(Member, Claim)| {
            // A member accepts only topics that it takes, so it drops the others afterwards.
            let held = claim.partitions().topics().map(|(topic, _)| topic);
            let mut membership = Membership::new(strategies.clone(), held)
                .with_rack(member.rack().unwrap_or_default());
            if *claim != Claim::default() {
                let bytes =
                    MemberAssignment::new(claim.partitions().clone()).encode(Version::V3)?;
                let _ = membership.sync(assignor.name(), claim.generation(), &bytes)?;
            }
            let _ = membership.subscribe(member.topics());
            Ok(membership)
        };
        Ok(Self {
            assignor,
            case,
            memberships: case
                .members
                .iter()
                .map(holding)
                .collect::<Result<_, ProtocolError>>()?,
            generation: (case.members.iter())
                .fold(0, |most, (_, claim)| most.max(claim.generation())),
        })
    }

    fn run(mut self) -> Result<(), Broken> {
        // This is enough for an assignor that moves only one partition a round.
        let most_rounds = 2 + self
            .case
            .topics
            .iter()
            .map(Topic::partition_count)
            .sum::<i32>();
        for _ in 0..most_rounds {
            let (settled, rejoin) = self.round()?;
            if rejoin {
                continue;
            }
            let (next, _) = self.round()?;
            if next == settled {
                return Ok(());
            }
            let diff = Diff::new(&settled, &next);
            let detail = format!("it settled on\n{settled}\nand in one more round\n{diff}");
            return Err(Broken::new(Rule::SettledGroupStays, detail));
        }
        let detail = format!("members were still revoking partitions after {most_rounds} rounds");
        Err(Broken::new(Rule::RoundsEnd, detail))
    }

    /// Returns the round's result, and whether a member asks for another round.
    fn round(&mut self) -> Result<(Assignment, bool), Broken> {
        self.generation += 1;
        let joins = self.memberships.iter_mut().map(Membership::join);
        let joins: Vec<Join> = joins.collect::<Result<_, _>>()?;
        let joined = self
            .case
            .members
            .iter()
            .zip(&joins)
            .flat_map(|((member, _), join)| {
                let offers = Vec::from_iter(join.protocols());
                offers
                    .into_iter()
                    .map(|(_, bytes)| JoinedMember::new(member.id(), member.instance_id(), bytes))
            });
        let plan = self.lead(joined.clone(), self.case.topics.iter())?;
        let reversed = self.lead(joined.rev(), self.case.topics.iter().rev())?;
        let (result, other) = (plan.assignment(), reversed.assignment());
        if result != other {
            let detail =
                format!("one round gave\n{result}\nand, with its input reversed,\n{other}");
            return Err(Broken::new(Rule::OrderDoesNotMatter, detail));
        }
        let mut rejoin = false;
        // A case lists its members in the order of their ids, as a plan does.
        for (membership, (_, bytes)) in self.memberships.iter_mut().zip(plan.encoded_assignments())
        {
            membership.joined(self.generation);
            rejoin |= membership
                .sync(self.assignor.name(), self.generation, bytes)?
                .rejoin();
        }
        Ok((result.clone(), rejoin))
    }

    fn lead<'j>(
        &'j self,
        members: impl Iterator<Item = JoinedMember<'j>>,
        topics: impl Iterator<Item = &'j Topic>,
    ) -> Result<Plan, ProtocolError> {
        Round::new(self.assignor, self.generation, members)?.assign(topics)
    }
}
