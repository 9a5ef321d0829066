//! What changes between two assignments.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Serialize, Serializer};

use super::{Assignment, Partitions, RebalanceProtocol, Share, SlotSet, difference, text};

/// What each member keeps, gains and loses between two assignments.
///
/// Members are matched by id. If static members restarted in between, pass `before` through
/// [`Assignment::follow_static_members`] first.
///
/// Its `Display` gives the number moved, and then a line for each member that gains or loses. In
/// serde it is `{"moved": 1, "members": {"C0": {"kept": {}, "gained": {"orders": [0]}, "lost": {}}}}`.
///
/// ```
/// use assignor::{Assignment, Assignor, Diff, Group, Member, Range, RebalanceProtocol, Topic};
///
/// let assign = |ids: &[&str]| {
///     let members = ids.iter().map(|&id| Member::new(id, ["orders"]));
///     let group = Group::new([Topic::new("orders", 7)], members)?;
///     Range::new().assign(&group, &Assignment::default())
/// };
/// let (before, after) = (assign(&["C0", "C1", "C2"])?, assign(&["C1", "C2"])?);
/// let diff = Diff::new(&before, &after);
/// assert_eq!(diff.moved(), 4);
/// assert_eq!(diff.revoked(RebalanceProtocol::Cooperative), 1);
/// assert_eq!(
///     diff.to_string(),
///     "moved 4\nC0: loses orders[0-2]\nC1: gains orders[0-2], loses orders[4]\nC2: gains orders[4]"
/// );
/// # Ok::<(), assignor::Error>(())
/// ```
///
/// A partition has [`moved`](Self::moved) only if it has an owner on both sides, so for the moves
/// of a whole cooperative rebalance take [`Rebalance::diff`](crate::Rebalance::diff).
#[derive(Clone, Debug)]
pub struct Diff<'a> {
    before: &'a Assignment,
    after: &'a Assignment,
    moved: usize,
    /// What the members that are in both had before, and how much of it they keep.
    held: usize,
    kept: usize,
}

impl<'a> Diff<'a> {
    /// Compares two assignments, which may be of different groups.
    pub fn new(before: &'a Assignment, after: &'a Assignment) -> Self {
        let old = before.slots_in(&after.layout);
        let mut had_owner = SlotSet::new(after.layout.slot_count());
        had_owner.extend(old.items());
        let (mut moved, mut held, mut kept) = (0, 0, 0);
        for (share, member) in after.members().zip(after.ids.numbers_in(&before.ids)) {
            held += member.map_or(0, |member| before.slots[member].len());
            kept += share.len();
            for gained in difference(share.slots(), member.map_or(&[], |member| &old[member])) {
                kept -= 1;
                moved += usize::from(had_owner.contains(gained));
            }
        }
        Self {
            before,
            after,
            moved,
            held,
            kept,
        }
    }

    /// The partitions that went from one member to another, those of a departed member included.
    /// One that has no owner on either side, because it is new or withheld, has not moved.
    pub fn moved(&self) -> usize {
        self.moved
    }

    /// The partitions that members still in the group had to give up: what they lose under the
    /// cooperative protocol, and all that they held under the eager one.
    pub fn revoked(&self, protocol: RebalanceProtocol) -> usize {
        match protocol {
            RebalanceProtocol::Eager => self.held,
            RebalanceProtocol::Cooperative => self.held - self.kept,
        }
    }

    /// Each member of either assignment, in the order of their ids.
    pub fn members(&self) -> impl Iterator<Item = MemberDiff<'a>> + use<'a> {
        let (before, after) = (self.before, self.after);
        let mut ids: Vec<_> = before
            .members()
            .chain(after.members())
            .map(Share::id)
            .collect();
        ids.sort();
        ids.dedup();
        ids.into_iter().map(move |id| {
            let of = |side: &Assignment| {
                side.member(id)
                    .map(Share::to_partitions)
                    .unwrap_or_default()
            };
            let (old, new) = (of(before), of(after));
            let gained = new.difference(&old);
            MemberDiff {
                id,
                kept: new.difference(&gained),
                lost: old.difference(&new),
                gained,
            }
        })
    }
}

impl fmt::Display for Diff<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "moved {}", self.moved)?;
        for member in self.members() {
            let change = match (&member.gained, &member.lost) {
                (gained, lost) if gained.is_empty() && lost.is_empty() => continue,
                (gained, lost) if lost.is_empty() => format!("gains {gained}"),
                (gained, lost) if gained.is_empty() => format!("loses {lost}"),
                (gained, lost) => format!("gains {gained}, loses {lost}"),
            };
            writeln!(f)?;
            text::write_name(f, member.id)?;
            write!(f, ": {change}")?;
        }
        if !self.after.withheld.is_empty() {
            write!(
                f,
                "\nwithheld for the next round: {}",
                self.after.withheld()
            )?;
        }
        Ok(())
    }
}

impl Serialize for Diff<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Diff<'a> {
            moved: usize,
            members: BTreeMap<&'a str, MemberDiff<'a>>,
        }
        let members = self.members().map(|member| (member.id, member)).collect();
        let moved = self.moved;
        Diff { moved, members }.serialize(serializer)
    }
}

/// One member's part of a [`Diff`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct MemberDiff<'a> {
    #[serde(skip)]
    id: &'a str,
    kept: Partitions,
    gained: Partitions,
    lost: Partitions,
}

impl<'a> MemberDiff<'a> {
    /// The member id.
    pub fn id(&self) -> &'a str {
        self.id
    }

    /// What it has both before and after.
    pub fn kept(&self) -> &Partitions {
        &self.kept
    }

    /// What it has only after.
    pub fn gained(&self) -> &Partitions {
        &self.gained
    }

    /// What it had only before.
    pub fn lost(&self) -> &Partitions {
        &self.lost
    }
}
