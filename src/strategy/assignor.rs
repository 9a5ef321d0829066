//! The trait that every strategy implements.

use std::sync::Arc;

use super::LastAssignment;
use crate::model::{Assignment, Error, Group, RebalanceProtocol};

/// A strategy: decides which member of a group reads which partition.
///
/// Implement it to run your own in a leader's round or in the churn simulator:
///
/// ```
/// use assignor::{Assignment, Assignor, Error, Group};
///
/// /// One active reader for each topic, with the other subscribers as standbys.
/// struct Failover;
///
/// impl Assignor for Failover {
///     fn name(&self) -> &str {
///         "failover"
///     }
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
pub trait Assignor: Send + Sync {
    /// The name sent in JoinGroup. All members of a group must have one name in common.
    fn name(&self) -> &str;

    /// The name in comparisons, where strategies that share a [`name`](Self::name) must differ.
    fn label(&self) -> &str {
        self.name()
    }

    /// How members hand partitions over. Eager unless overridden.
    fn protocol(&self) -> RebalanceProtocol {
        RebalanceProtocol::Eager
    }

    /// Whether an eager strategy needs `previous`. If so, each member sends its last assignment
    /// when it joins, beside the strategy's own [`user_data`](Self::user_data). A cooperative
    /// strategy gets `previous` anyway.
    ///
    /// The default is no, except under the name `sticky`, whose members do that in every client.
    fn wants_history(&self) -> bool {
        self.name() == "sticky"
    }

    /// Decides one round. `previous` is what the members own, and may be of a group with other
    /// members, topics or partition counts. The result should pass [`verify`](crate::verify).
    ///
    /// An eager strategy finds `previous` empty, since its members give everything up before they
    /// join, unless it [wants its history](Self::wants_history).
    ///
    /// # Errors
    ///
    /// The built-in strategies never fail. Others can return [`Error::custom`].
    fn assign(&self, subscriptions: &Group, previous: &Assignment) -> Result<Assignment, Error>;

    /// The bytes that a member sends when it joins, given the last assignment that it received.
    /// The leader finds them in [`MemberView::user_data`](crate::MemberView::user_data).
    fn user_data(&self, last: Option<&LastAssignment>) -> Option<Vec<u8>> {
        let _ = last;
        None
    }
}

macro_rules! forward_assignor {
    ($($pointer:ty),*) => {$(
        impl<A: Assignor + ?Sized> Assignor for $pointer {
            fn name(&self) -> &str {
                (**self).name()
            }

            fn label(&self) -> &str {
                (**self).label()
            }

            fn protocol(&self) -> RebalanceProtocol {
                (**self).protocol()
            }

            fn wants_history(&self) -> bool {
                (**self).wants_history()
            }

            fn assign(&self, subscriptions: &Group, previous: &Assignment) -> Result<Assignment, Error> {
                (**self).assign(subscriptions, previous)
            }

            fn user_data(&self, last: Option<&LastAssignment>) -> Option<Vec<u8>> {
                (**self).user_data(last)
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
