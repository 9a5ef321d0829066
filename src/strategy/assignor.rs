//! The trait that every strategy implements.

use std::sync::Arc;

use super::{Cooperative, Rebalance};
use crate::model::{Assignment, Error, Group, Partitions, RebalanceProtocol};
use crate::wire::sticky;

/// A strategy: decides which member of a group reads which partition.
///
/// Call [`rebalance`](Self::rebalance) for the result that a group ends up with. A group's leader
/// calls [`assign`](Self::assign), once in each round.
///
/// Implement it to run your own in a leader's round or in the churn simulator:
///
/// ```
/// use assignor::{Assignment, Assignor, Error, Group, LastAssignment, RebalanceProtocol};
///
/// /// One active reader for each topic, with the other subscribers as standbys.
/// struct Failover;
///
/// impl Assignor for Failover {
///     fn name(&self) -> &str { "failover" }
///     fn protocol(&self) -> RebalanceProtocol { RebalanceProtocol::Eager }
///     fn wants_history(&self) -> bool { false }
///     fn user_data(&self, _last: Option<&LastAssignment>) -> Option<Vec<u8>> { None }
///
///     fn assign(&self, group: &Group, _previous: &Assignment) -> Result<Assignment, Error> {
///         let mut result = Assignment::builder(group);
///         for topic in group.topics() {
///             let Some(reader) = topic.subscribers().next() else { continue };
///             for partition in 0..topic.partition_count() {
///                 result.assign(reader.id(), topic.name(), partition)?;
///             }
///         }
///         Ok(result.build())
///     }
/// }
/// ```
///
/// Nothing that affects the result has a default, so a wrapper cannot forget to forward it:
///
/// ```compile_fail,E0046
/// use assignor::{Assignment, Assignor, CooperativeSticky, Error, Group};
///
/// struct Logged(CooperativeSticky);
///
/// impl Assignor for Logged {
///     fn name(&self) -> &str { self.0.name() }
///     fn assign(&self, group: &Group, previous: &Assignment) -> Result<Assignment, Error> {
///         self.0.assign(group, previous)
///     }
/// }
/// ```
pub trait Assignor: Send + Sync {
    /// The name sent in JoinGroup. All members of a group must have one name in common.
    fn name(&self) -> &str;

    /// How members hand partitions over. A cooperative strategy must withhold each partition that
    /// another member still holds, so write an eager one and call [`cooperative`](Self::cooperative).
    fn protocol(&self) -> RebalanceProtocol;

    /// Whether [`assign`](Self::assign) reads `previous`.
    ///
    /// Eager members give everything up before they join, so if this is true they carry their last
    /// assignment in their user data. If it is false, an eager strategy finds `previous` empty.
    fn wants_history(&self) -> bool;

    /// The bytes that a member sends when it joins, given the last assignment that it received.
    /// The leader finds them in [`MemberView::user_data`](crate::MemberView::user_data). Most
    /// strategies need none.
    fn user_data(&self, last: Option<&LastAssignment>) -> Option<Vec<u8>>;

    /// Decides one round. `previous` is what the members own, and may be of a group with other
    /// members, topics or partition counts. The result should pass [`verify`](crate::verify).
    ///
    /// A cooperative round [withholds](Assignment::withheld) the partitions that change hands.
    ///
    /// # Errors
    ///
    /// The built-in strategies never fail. Others can return [`Error::custom`].
    fn assign(&self, subscriptions: &Group, previous: &Assignment) -> Result<Assignment, Error>;

    /// The name in comparisons, where strategies that share a [`name`](Self::name) must differ.
    fn label(&self) -> &str {
        self.name()
    }

    /// Runs as many rounds as a real group would, and verifies each. In the result, every
    /// partition that has a subscriber has an owner.
    ///
    /// # Errors
    ///
    /// The assignor's own, a rule that a round breaks, or [`Error::Unsettled`].
    fn rebalance(&self, group: &Group, previous: &Assignment) -> Result<Rebalance, Error> {
        Rebalance::run(&self, group, previous.clone(), last_of(group, previous, 0))
    }

    /// Makes a sticky strategy cooperative, under its name with `cooperative-` in front.
    fn cooperative(self) -> Cooperative<Self>
    where
        Self: Sized,
    {
        Cooperative::around(self)
    }
}

macro_rules! forward_assignor {
    ($($pointer:ty),*) => {$(
        impl<A: Assignor + ?Sized> Assignor for $pointer {
            fn name(&self) -> &str {
                (**self).name()
            }

            fn protocol(&self) -> RebalanceProtocol {
                (**self).protocol()
            }

            fn wants_history(&self) -> bool {
                (**self).wants_history()
            }

            fn user_data(&self, last: Option<&LastAssignment>) -> Option<Vec<u8>> {
                (**self).user_data(last)
            }

            fn assign(&self, subscriptions: &Group, previous: &Assignment) -> Result<Assignment, Error> {
                (**self).assign(subscriptions, previous)
            }

            fn label(&self) -> &str {
                (**self).label()
            }

            fn rebalance(&self, group: &Group, previous: &Assignment) -> Result<Rebalance, Error> {
                (**self).rebalance(group, previous)
            }
        }
    )*};
}

forward_assignor!(&A, Box<A>, Arc<A>);

impl std::fmt::Debug for dyn Assignor + '_ {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Assignor").field(&self.label()).finish()
    }
}

/// What each member of `group` remembers of `assignment`.
pub(super) fn last_of(
    group: &Group,
    assignment: &Assignment,
    generation: i32,
) -> Vec<Option<LastAssignment>> {
    let last = group.members().map(|member| {
        let share = assignment.member(member.id())?;
        Some(LastAssignment {
            partitions: share.to_partitions(),
            generation,
            user_data: share.user_data().map(Vec::from),
        })
    });
    last.collect()
}

/// The last assignment that a member received: the input of [`Assignor::user_data`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LastAssignment {
    partitions: Partitions,
    generation: i32,
    user_data: Option<Vec<u8>>,
}

impl LastAssignment {
    /// The partitions that the member was given in `generation`.
    pub fn new(partitions: Partitions, generation: i32) -> Self {
        Self {
            partitions,
            generation,
            user_data: None,
        }
    }

    /// Sets the bytes that the leader sent with them.
    #[must_use]
    pub fn with_user_data(mut self, user_data: impl Into<Vec<u8>>) -> Self {
        self.user_data = Some(user_data.into());
        self
    }

    /// The partitions that the member was given. It may have lost them since.
    pub fn partitions(&self) -> &Partitions {
        &self.partitions
    }

    /// The generation of that round.
    pub fn generation(&self) -> i32 {
        self.generation
    }

    /// The bytes that the leader sent with them.
    pub fn user_data(&self) -> Option<&[u8]> {
        self.user_data.as_deref()
    }

    /// The user data of Java's `sticky`: the partitions by topic, then the generation.
    /// It is `None` if the wire cannot carry them, which reads as a member without history.
    pub(crate) fn to_sticky_bytes(&self) -> Option<Vec<u8>> {
        let history = sticky::write_history(self.partitions.topics(), self.generation);
        Some(history.ok()?.finish())
    }
}
