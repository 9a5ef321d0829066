//! The [`Assignor`] trait and the built-in strategies.

mod by_name;
mod cooperative;
mod history;
mod range;
mod round_robin;
mod state;
mod sticky;

use std::sync::Arc;

pub(crate) use by_name::java_class;
pub use by_name::{strategies, strategy};
pub use cooperative::{Cooperative, CooperativeSticky};
pub use history::LastAssignment;
pub use range::Range;
pub use round_robin::RoundRobin;
pub use sticky::Sticky;

use crate::model::{Assignment, Error, Group, Lists, RebalanceProtocol};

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

    /// Decides one round. `previous` is what the members own, and may be of a group with other
    /// members, topics or partition counts. The result should pass [`verify`](crate::verify).
    ///
    /// **In a real [`Round`](crate::protocol::Round), an eager strategy finds `previous` empty**,
    /// since its members give everything up before they join. Only one named `sticky` has its
    /// history read from their user data. The simulator and [`GroupState`](crate::GroupState) do
    /// pass the last assignment, so they will not show this. To rely on `previous`, wrap the
    /// strategy in [`Cooperative`]; or send the history as [`user_data`](Self::user_data).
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

/// For each audience, the positions that its members have in `order`, rising.
fn seats(group: &Group, order: &[u32]) -> Lists {
    let mut position = vec![0; order.len()];
    for (&member, seat) in order.iter().zip(0..) {
        position[member as usize] = seat;
    }
    let sizes = &group.audiences.sizes;
    let mut seats = Lists::with_capacity(sizes.len(), sizes.iter().sum::<u32>() as usize);
    for audience in 0..sizes.len() as u32 {
        group
            .audience_members(audience)
            .for_each(|member| seats.add(position[member as usize]));
        seats.close();
        seats[audience].sort_unstable();
    }
    seats
}
