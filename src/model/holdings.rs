//! An assignment from elsewhere, in one group's numbers.

use std::borrow::Cow;
use std::sync::Arc;

use super::{Assignment, Group, Lists, NONE, SlotSet};

/// What the members of a group hold in some assignment. Members that have left and partitions
/// that do not exist are set aside first, and ties are judged among the rest.
pub(crate) struct Holdings<'a> {
    lists: Cow<'a, Lists>,
    /// For each member of the group, its list or `NONE`.
    list_of: Vec<u32>,
    /// The slots that several members hold, with each of those members. They are in no list.
    tied: Vec<(u32, u32)>,
    slot_count: u32,
}

impl<'a> Holdings<'a> {
    pub fn new(group: &Group, assignment: &'a Assignment) -> Self {
        let list_of = if assignment.slots.items().is_empty() {
            vec![NONE; group.ids.len()]
        } else if Arc::ptr_eq(&group.ids, &assignment.ids) {
            (0..group.member_count()).collect()
        } else {
            let lists = group.ids.numbers_in(&assignment.ids);
            lists.map(|list| list.unwrap_or(NONE)).collect()
        };
        let mut holdings = Self {
            lists: assignment.slots_in(&group.layout),
            list_of,
            tied: Vec::new(),
            slot_count: group.layout.slot_count(),
        };
        if assignment.may_overlap {
            holdings.separate_ties();
        }
        holdings
    }

    fn separate_ties(&mut self) {
        let (mut seen, mut shared) = (SlotSet::new(self.slot_count), SlotSet::new(self.slot_count));
        for &slot in self.iter().flatten() {
            if !seen.insert(slot) {
                shared.insert(slot);
            }
        }
        let (mut lists, mut tied) = (Lists::default(), Vec::new());
        for (slots, member) in self.iter().zip(0..) {
            lists.push(slots.iter().copied().filter(|&slot| !shared.contains(slot)));
            tied.extend(
                slots
                    .iter()
                    .filter(|&&slot| shared.contains(slot))
                    .map(|&slot| (slot, member)),
            );
        }
        tied.sort_unstable();
        self.list_of = (0..lists.len()).collect();
        self.lists = Cow::Owned(lists);
        self.tied = tied;
    }

    /// The sorted slots that a member holds alone.
    #[inline]
    pub fn owned(&self, member: u32) -> &[u32] {
        match self.list_of[member as usize] {
            NONE => &[],
            list => &self.lists[list],
        }
    }

    /// The slots that each member holds alone.
    pub fn iter(&self) -> impl Iterator<Item = &[u32]> {
        (0..self.list_of.len() as u32).map(|member| self.owned(member))
    }

    /// The sorted `(slot, member)` pairs of all ties.
    pub fn tied(&self) -> &[(u32, u32)] {
        &self.tied
    }

    pub fn is_empty(&self) -> bool {
        self.tied.is_empty() && self.iter().all(<[u32]>::is_empty)
    }

    /// Every slot that some member holds, alone or tied.
    pub fn held(&self) -> SlotSet {
        let mut held = SlotSet::new(self.slot_count);
        self.iter().for_each(|slots| held.extend(slots));
        for &(slot, _) in &self.tied {
            held.insert(slot);
        }
        held
    }

    /// The slots in `granted` that `member` does not own alone already.
    #[inline]
    pub fn gains<'s>(&'s self, member: u32, granted: &'s [u32]) -> impl Iterator<Item = u32> {
        super::difference(granted, self.owned(member))
    }
}
