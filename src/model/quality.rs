//! How good one assignment is.

use super::{Assignment, Group, Holdings, NONE};

/// The balance, locality and topic spread of an assignment. A member's *load* is its number of
/// partitions.
///
/// ```
/// use assignor::{Assignment, Assignor, Group, Member, Quality, Range, Topic};
///
/// let topics = ["orders", "refunds"].map(|name| Topic::new(name, 7));
/// let members = ["C0", "C1", "C2"].map(|id| Member::new(id, ["orders", "refunds"]));
/// let group = Group::new(topics, members)?;
/// let quality = Quality::of(&group, &Range::new().assign(&group, &Assignment::default())?);
/// assert_eq!((quality.min_load(), quality.max_load()), (4, 6));
/// # Ok::<(), assignor::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Quality {
    min_load: usize,
    max_load: usize,
    sum_of_squared_loads: u64,
    idle_members: usize,
    local: usize,
    cross_rack: usize,
    clumped: usize,
    assigned: usize,
}

impl Quality {
    /// Measures what the members of `group` have in `assignment`. Other members, partitions that
    /// the group does not have, and partitions that several members claim are left out.
    pub fn of(group: &Group, assignment: &Assignment) -> Self {
        let holdings = Holdings::new(group, assignment);
        let loads = || holdings.iter().map(<[u32]>::len);
        let (mut local, mut cross_rack) = (0, 0);
        for (slots, &rack) in holdings.iter().zip(&group.racks.of_member) {
            for &slot in if rack == NONE { &[] } else { slots } {
                match group.racks.of_slot(slot) {
                    [] => {}
                    racks if racks.binary_search(&rack).is_ok() => local += 1,
                    _ => cross_rack += 1,
                }
            }
        }
        let shares: Vec<_> = (0..group.layout.topic_count())
            .map(|topic| group.even_share(topic))
            .collect();
        let runs = holdings.iter().flat_map(|slots| group.layout.runs(slots));
        let excess =
            runs.map(|(topic, run)| run.len().saturating_sub(shares[topic as usize] as usize));
        Self {
            min_load: loads().min().unwrap_or(0),
            max_load: loads().max().unwrap_or(0),
            sum_of_squared_loads: loads().map(|load| (load as u64).pow(2)).sum(),
            idle_members: loads().filter(|&load| load == 0).count(),
            local,
            cross_rack,
            clumped: excess.sum(),
            assigned: loads().sum(),
        }
    }

    /// The lowest load, or 0 in a group with no members.
    pub fn min_load(&self) -> usize {
        self.min_load
    }

    /// The highest load.
    pub fn max_load(&self) -> usize {
        self.max_load
    }

    /// The measure of balance that [`Sticky`](crate::Sticky) minimizes.
    pub fn sum_of_squared_loads(&self) -> u64 {
        self.sum_of_squared_loads
    }

    /// The members that have no partition.
    pub fn idle_members(&self) -> usize {
        self.idle_members
    }

    /// The partitions that have a replica in their member's rack.
    pub fn local(&self) -> usize {
        self.local
    }

    /// The partitions that have racks, on a member whose rack is not among them. Where either
    /// side has no rack, a partition is neither local nor cross-rack.
    pub fn cross_rack(&self) -> usize {
        self.cross_rack
    }

    /// The share of the assigned partitions, from 0 to 1, that lie above their member's even share
    /// of their topic: its partitions over its subscribers, rounded up.
    pub fn clumping(&self) -> f64 {
        self.clumped as f64 / self.assigned.max(1) as f64
    }
}
