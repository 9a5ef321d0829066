//! A set of slots at one bit each, which keeps a million of them in a core's own cache.

use std::ops::Range;

#[derive(Clone, Debug)]
pub(crate) struct SlotSet {
    words: Vec<u64>,
}

impl SlotSet {
    /// An empty set for slots below `slots`.
    pub fn new(slots: u32) -> Self {
        let words = vec![0; slots.div_ceil(64) as usize];
        Self { words }
    }

    /// Adds a slot, and says whether it is new.
    #[inline]
    pub fn insert(&mut self, slot: u32) -> bool {
        let (word, bit) = (&mut self.words[slot as usize / 64], 1 << (slot % 64));
        let new = *word & bit == 0;
        *word |= bit;
        new
    }

    #[inline]
    pub fn remove(&mut self, slot: u32) {
        self.words[slot as usize / 64] &= !(1 << (slot % 64));
    }

    pub fn extend(&mut self, slots: &[u32]) {
        let words = &mut self.words[..];
        for &slot in slots {
            words[slot as usize / 64] |= 1 << (slot % 64);
        }
    }

    pub fn union(&mut self, other: &Self) {
        self.words
            .iter_mut()
            .zip(&other.words)
            .for_each(|(word, other)| *word |= other);
    }

    #[inline]
    pub fn contains(&self, slot: u32) -> bool {
        self.words[slot as usize / 64] & (1 << (slot % 64)) != 0
    }

    pub fn len(&self) -> usize {
        self.words
            .iter()
            .map(|word| word.count_ones() as usize)
            .sum()
    }

    /// How many slots in `range` are not in the set.
    pub fn count_missing(&self, range: Range<u32>) -> u32 {
        self.missing_words(range)
            .map(|(_, missing)| missing.count_ones())
            .sum()
    }

    /// Appends to `out` the slots in `range` that are not in the set.
    pub fn append_missing(&self, range: Range<u32>, out: &mut Vec<u32>) {
        for (first, mut missing) in self.missing_words(range) {
            if missing == u64::MAX {
                out.extend(first..first + 64);
                continue;
            }
            while missing != 0 {
                out.push(first + missing.trailing_zeros());
                missing &= missing - 1;
            }
        }
    }

    /// For each word that `range` touches, its first slot and a bit for each one missing in `range`.
    fn missing_words(&self, range: Range<u32>) -> impl Iterator<Item = (u32, u64)> {
        (range.start & !63..range.end)
            .step_by(64)
            .map(move |first| {
                let from_start = u64::MAX << range.start.saturating_sub(first);
                let to_end = u64::MAX >> (first + 64).saturating_sub(range.end);
                (
                    first,
                    !self.words[first as usize / 64] & from_start & to_end,
                )
            })
    }
}
