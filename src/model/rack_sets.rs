//! The numbering of the distinct sets of racks that partitions have their replicas in.

use super::{Lists, Numbered, intern};

/// Numbers sets of racks in the order they first come. Set 0 is the empty one.
pub(super) struct RackSets {
    sorted: Numbered<Box<[u32]>>,
    by_name: Lists,
    scratch: Vec<u32>,
}

impl RackSets {
    pub fn new() -> Self {
        let mut sets = Self {
            sorted: Numbered::default(),
            by_name: Lists::default(),
            scratch: Vec::new(),
        };
        sets.number([].into_iter());
        sets
    }

    /// The number of a set, whose racks are given in the order of their names.
    pub fn number(&mut self, by_name: impl Iterator<Item = u32> + Clone) -> u32 {
        self.scratch.clear();
        self.scratch.extend(by_name.clone());
        self.scratch.sort_unstable();
        let number = intern(&mut self.sorted, self.scratch.as_slice());
        if number == self.by_name.len() {
            self.by_name.push(by_name);
        }
        number
    }

    /// Every set with its racks sorted by number, and every set with its racks sorted by name.
    pub fn finish(self) -> (Lists, Lists) {
        let mut sorted = Lists::default();
        self.sorted.into_iter().for_each(|set| sorted.push(set));
        (sorted, self.by_name)
    }
}
