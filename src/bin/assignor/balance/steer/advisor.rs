//! The library's [`Balancer`], and what it last wished for.

use std::sync::Arc;
use std::time::Duration;

use assignor::balance::{Balancer, Decision, Reason};
use assignor::{Assignment, Assignor, CoPartitioned, Diff, Error, Group, Member, Topic, Weighted};

use super::event::Event;
use super::link::{Link, Roster};

/// How much imbalance is not worth a move. A broker's plug-in must use the same.
pub const TOLERANCE_PERCENT: u32 = 10;

/// A wish lapses if no look renews it, since the offsets can no longer be read then.
const WISH_LASTS: Duration = Duration::from_secs(60);

/// Makes a balancer with the user's settings.
pub type MakeBalancer = Arc<dyn Fn() -> Balancer + Send + Sync>;

pub struct Advisor {
    make: MakeBalancer,
    balancer: Arc<Balancer>,
    keeps_joins: bool,
    /// The reason for a move, and when it was last given.
    wish: Option<(String, Duration)>,
    last_verdict: &'static str,
}

impl Advisor {
    pub fn new(make: MakeBalancer) -> Self {
        Self {
            balancer: make().with_strategy(weighted()).into(),
            make,
            keeps_joins: false,
            wish: None,
            last_verdict: "",
        }
    }

    /// Starts afresh if the group's strategy now differs in whether it keeps joined partitions together.
    pub fn keep_joins(&mut self, keeps_joins: bool) {
        if keeps_joins != self.keeps_joins {
            self.balancer = match keeps_joins {
                true => (self.make)()
                    .with_strategy(CoPartitioned::new(weighted()))
                    .into(),
                false => (self.make)().with_strategy(weighted()).into(),
            };
            (self.keeps_joins, self.wish) = (keeps_joins, None);
        }
    }

    /// Takes in the verdicts that have come, and tells each change.
    pub fn catch_up(&mut self, link: &mut dyn Link, is_dry_run: bool) {
        self.wish
            .take_if(|(_, given)| link.now() > *given + WISH_LASTS);
        while let Some(verdict) = link.verdict(&self.balancer) {
            let (state, decision) = match verdict {
                Ok(verdict) => verdict,
                Err(error) => {
                    link.tell(Event::Trouble(format!("{error:#}")));
                    continue;
                }
            };
            // Neither says anything new about the load.
            if matches!(decision.reason(), Reason::TooSoon | Reason::Unsettled) {
                continue;
            }
            let (reason, kind) = (decision.reason().to_string(), decision.reason().kind());
            let is_wanted = decision.rebalance();
            self.wish = is_wanted.then(|| (reason.clone(), link.now()));
            if std::mem::replace(&mut self.last_verdict, kind) != kind {
                link.tell(match state.previous() {
                    Ok(owners) if is_dry_run && is_wanted => Event::WouldMove {
                        reason,
                        moves: moves(&owners, &decision),
                    },
                    _ => Event::Verdict(reason),
                });
            }
        }
    }

    /// Why the group should rebalance now, if it should.
    pub fn wish(&self) -> Option<String> {
        self.wish.as_ref().map(|(reason, _)| reason.clone())
    }

    /// Gives the wish to a caller that acts on it.
    pub fn take_wish(&mut self) -> Option<String> {
        self.wish.take().map(|(reason, _)| reason)
    }

    pub fn assign(&self, group: &Group, previous: &Assignment) -> Result<Assignment, Error> {
        self.balancer.assign(group, previous)
    }

    /// The roster's consumers on these topics, with the weights and capacities that a round would use.
    pub fn weigh(
        &self,
        topics: impl Iterator<Item = Topic>,
        roster: &Roster,
    ) -> Result<Group, Error> {
        let members = roster.consumers().map(|described| {
            let member = Member::new(&described.id, &described.topics);
            described
                .instance_id
                .iter()
                .fold(member, Member::with_instance_id)
        });
        let owners = Assignment::new(
            roster
                .consumers()
                .map(|member| (&member.id, member.owned.clone())),
        )?;
        Ok(self.balancer.weigh(&Group::new(topics, members)?, &owners))
    }
}

fn weighted() -> Weighted {
    Weighted::new().with_tolerance_percent(TOLERANCE_PERCENT)
}

fn moves(owners: &Assignment, decision: &Decision) -> Vec<String> {
    let members = decision
        .assignment()
        .into_iter()
        .flat_map(|target| Diff::new(owners, target).members());
    let takers = members.filter(|member| !member.gained().is_empty());
    takers
        .map(|member| format!("{} to {}", member.gained(), member.id()))
        .collect()
}
