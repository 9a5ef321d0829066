//! Puts one case to an assignor, and says which rule it breaks.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use super::Rule;
use super::case::Case;
use crate::protocol::{
    Join, JoinedMember, MemberAssignment, Membership, ProtocolError, Round, Strategies, Version,
};
use crate::{Assignment, Assignor, Claim, Diff, Member, RebalanceProtocol, Topic};

pub(super) struct Broken {
    pub rule: Rule,
    pub detail: String,
}

impl Broken {
    pub fn new(rule: Rule, detail: impl Into<String>) -> Self {
        let detail = detail.into();
        Self { rule, detail }
    }
}

impl<E: std::error::Error> From<E> for Broken {
    fn from(error: E) -> Self {
        Self::new(Rule::Valid, error.to_string())
    }
}

/// The panic's own message has gone to the panic hook by the time that it is caught.
pub(super) fn without_panic<T>(run: impl FnOnce() -> Result<T, Broken>) -> Result<T, Broken> {
    catch_unwind(AssertUnwindSafe(run))
        .unwrap_or_else(|_| Err(Broken::new(Rule::Valid, "it panicked")))
}

/// Checks every rule but [`Rule::SameInEveryProcess`].
pub(super) fn in_one_process(assignor: &Arc<dyn Assignor>, case: &Case) -> Result<(), Broken> {
    LiveGroup::new(assignor, case)?.settle()?;
    keeps_no_state(assignor, case)?;
    declares_history(assignor, case)
}

/// Unlike a leader's round, this shows the assignor the topics that nobody subscribes to.
pub(super) fn settle(assignor: &dyn Assignor, case: &Case) -> Result<Assignment, Broken> {
    Ok(case.state().rebalance(assignor)?.into_assignment())
}

fn same(rule: Rule, one: &Assignment, but: &str, other: &Assignment) -> Result<(), Broken> {
    match one == other {
        true => Ok(()),
        false => Err(Broken::new(
            rule,
            format!("it gave\n{one}\nbut {but}\n{other}"),
        )),
    }
}

/// An assignor that remembers owners is first made to give all to one member, and then to another.
fn keeps_no_state(assignor: &dyn Assignor, case: &Case) -> Result<(), Broken> {
    let after_alone = |member: usize| {
        let mut alone = case.clone();
        alone.members = vec![case.members[member].clone()];
        settle(assignor, &alone)?;
        settle(assignor, case)
    };
    let (one, other) = (after_alone(0)?, after_alone(case.members.len() - 1)?);
    same(Rule::NoHiddenState, &one, "after another group", &other)
}

fn declares_history(assignor: &dyn Assignor, case: &Case) -> Result<(), Broken> {
    if assignor.wants_history() || assignor.protocol() == RebalanceProtocol::Cooperative {
        return Ok(());
    }
    let (state, user_data) = (case.state(), assignor.user_data(None));
    let members = state.members().cloned();
    let members = members.map(|member| {
        user_data
            .iter()
            .cloned()
            .fold(member, Member::with_user_data)
    });
    let group = crate::Group::new(state.topics(), members)?;
    let without = assignor.assign(&group, &Assignment::default())?;
    let with = assignor.assign(&group, &state.previous()?)?;
    same(Rule::HistoryIsDeclared, &without, "with `previous`", &with)
}

/// Names that sort alike but are spelled otherwise change the result only if they are hashed.
pub(super) fn ignores_spelling(assignor: &Arc<dyn Assignor>, case: &Case) -> Result<(), Broken> {
    let (plain, renamed) = (settle(assignor, case)?, settle(assignor, &case.renamed())?);
    let shares = renamed.members().map(|share| {
        let partitions = share.iter().map(|(topic, number)| (&topic[1..], number));
        (&share.id()[1..], crate::Partitions::from_iter(partitions))
    });
    let but = "with a letter in front of every name";
    same(
        Rule::SameInEveryProcess,
        &plain,
        but,
        &Assignment::new(shares)?,
    )
}

/// Real members and a real leader, with this type in the broker's part.
struct LiveGroup<'a> {
    assignor: &'a dyn Assignor,
    case: &'a Case,
    memberships: Vec<Membership>,
    generation: i32,
}

impl<'a> LiveGroup<'a> {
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
                membership.joined(claim.generation());
                let _ = membership.sync(assignor.name(), claim.generation(), &bytes)?;
            }
            let _ = membership.subscribe(member.topics());
            Ok(membership)
        };
        let members = case.members.iter();
        Ok(Self {
            assignor,
            case,
            memberships: Result::<_, ProtocolError>::from_iter(members.clone().map(holding))?,
            generation: members.fold(0, |most, (_, claim)| most.max(claim.generation())),
        })
    }

    fn settle(mut self) -> Result<(), Broken> {
        // This is enough for an assignor that moves only one partition a round.
        let partitions: i32 = self.case.topics.iter().map(Topic::partition_count).sum();
        let most_rounds = 2 + partitions;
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
        let (assignor, generation, topics) = (self.assignor, self.generation, &self.case.topics);
        let joins = self.memberships.iter_mut().map(Membership::join);
        let joins: Vec<Join> = joins.collect::<Result<_, _>>()?;
        let mut joined = Vec::new();
        for ((member, _), join) in self.case.members.iter().zip(&joins) {
            let entry = |(_, bytes)| JoinedMember::new(member.id(), member.instance_id(), bytes);
            joined.extend(join.protocols().map(entry));
        }
        let plan = Round::new(assignor, generation, joined.clone())?.assign(topics)?;
        joined.reverse();
        let reversed = Round::new(assignor, generation, joined)?.assign(topics.iter().rev())?;
        let (result, but) = (plan.assignment(), "with its input reversed");
        same(Rule::OrderDoesNotMatter, result, but, reversed.assignment())?;
        let mut rejoin = false;
        // A case lists its members in the order of their ids, as a plan does.
        for (member, (_, bytes)) in self.memberships.iter_mut().zip(plan.encoded_assignments()) {
            member.joined(generation);
            rejoin |= member.sync(assignor.name(), generation, bytes)?.rejoin();
        }
        Ok((result.clone(), rejoin))
    }
}
