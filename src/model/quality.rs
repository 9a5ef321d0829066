//! How good one assignment is.

use std::fmt;

use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};

use super::{Assignment, Float, Group, Holdings, NONE};

/// The balance, locality and topic spread of an assignment. A member's *load* is its number of
/// partitions, and its *utilization* is their weight over its capacity.
///
/// Its `Display` is one line, and in serde it is a map with a key for each method. Both show
/// utilization only for a group that [is weighted](Group::is_weighted).
///
/// ```
/// use assignor::{Assignment, Assignor, Group, Member, Quality, Range, Topic};
///
/// let topics = ["orders", "refunds"].map(|name| Topic::new(name, 7));
/// let members = ["C0", "C1", "C2"].map(|id| Member::new(id, ["orders", "refunds"]));
/// let group = Group::new(topics, members)?;
/// let quality = Quality::of(&group, &Range::new().assign(&group, &Assignment::default())?);
/// assert_eq!((quality.min_load(), quality.max_load()), (4, 6));
/// assert_eq!(
///     quality.to_string(),
///     "load 4-6, squared loads 68, idle 0, local 0, cross-rack 0, clumping 0.0%"
/// );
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
    /// The lowest and the highest utilization, if the group is weighted.
    utilization: Option<(Float, Float)>,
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
        let utilization = group.is_weighted().then(|| {
            let each = holdings
                .iter()
                .zip(&group.capacities)
                .map(|(slots, &capacity)| {
                    group.weights.total(slots.iter().copied()) / f64::from(capacity)
                });
            let each: Vec<f64> = each.collect();
            let extreme = |pick| Float(each.iter().copied().reduce(pick).unwrap_or(0.0));
            (extreme(f64::min as fn(_, _) -> _), extreme(f64::max))
        });
        Self {
            utilization,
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

    /// The highest utilization, which a weighted strategy keeps low. Without weights and
    /// capacities it is the highest load.
    pub fn peak(&self) -> f64 {
        self.utilization
            .map_or(self.max_load as f64, |(_, peak)| peak.0)
    }

    /// The lowest utilization, or 0 in a group with no members.
    pub fn least_utilization(&self) -> f64 {
        self.utilization
            .map_or(self.min_load as f64, |(least, _)| least.0)
    }

    /// The members that have no partition.
    pub fn idle_members(&self) -> usize {
        self.idle_members
    }

    /// Whether any assigned partition and its member both have a rack. If not,
    /// [`local`](Self::local) and [`cross_rack`](Self::cross_rack) are 0 and say nothing.
    pub fn knows_racks(&self) -> bool {
        self.local + self.cross_rack > 0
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

impl fmt::Display for Quality {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "load {}-{}, ", self.min_load, self.max_load)?;
        if let Some((Float(least), Float(peak))) = self.utilization {
            write!(f, "utilization {least:.2}-{peak:.2}, ")?;
        }
        write!(
            f,
            "squared loads {}, idle {}, local {}, cross-rack {}, clumping {:.1}%",
            self.sum_of_squared_loads,
            self.idle_members,
            self.local,
            self.cross_rack,
            100.0 * self.clumping()
        )
    }
}

impl Serialize for Quality {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let fields = if self.utilization.is_some() { 9 } else { 7 };
        let mut map = serializer.serialize_struct("Quality", fields)?;
        map.serialize_field("min_load", &self.min_load)?;
        map.serialize_field("max_load", &self.max_load)?;
        map.serialize_field("sum_of_squared_loads", &self.sum_of_squared_loads)?;
        map.serialize_field("idle_members", &self.idle_members)?;
        map.serialize_field("local", &self.local)?;
        map.serialize_field("cross_rack", &self.cross_rack)?;
        map.serialize_field("clumping", &self.clumping())?;
        if let Some((Float(least), Float(peak))) = self.utilization {
            map.serialize_field("least_utilization", &least)?;
            map.serialize_field("peak", &peak)?;
        }
        map.end()
    }
}
