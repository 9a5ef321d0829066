//! Many short lists in two allocations.

use std::ops::{Index, IndexMut, Range};

/// Lists stored end to end, and numbered from 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Lists<T = u32> {
    /// Where each list starts, and then where the last one ends.
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Self::with_capacity(0, 0)
    }
}

impl<T> Lists<T> {
    pub fn with_capacity(lists: usize, items: usize) -> Self {
        let mut starts = Vec::with_capacity(lists + 1);
        starts.push(0);
        let items = Vec::with_capacity(items);
        Self { starts, items }
    }

    pub fn len(&self) -> u32 {
        self.starts.len() as u32 - 1
    }

    /// The items of all lists.
    pub fn items(&self) -> &[T] {
        &self.items
    }

    #[inline]
    pub fn items_mut(&mut self) -> &mut [T] {
        &mut self.items
    }

    /// Where a list lies in [`Self::items`].
    #[inline]
    pub fn range(&self, list: u32) -> Range<usize> {
        self.starts[list as usize] as usize..self.starts[list as usize + 1] as usize
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[T]> + Clone {
        (0..self.len()).map(|list| &self[list])
    }

    /// Adds a list.
    pub fn push(&mut self, list: impl IntoIterator<Item = T>) {
        self.items.extend(list);
        self.close();
    }

    /// Adds an item to the list that the next [`Self::close`] ends.
    #[inline]
    pub fn add(&mut self, item: T) {
        self.items.push(item);
    }

    #[inline]
    pub fn close(&mut self) {
        self.starts.push(self.items.len() as u32);
    }
}

impl Lists {
    /// Ends the current list, sorts it and drops its repeats.
    pub fn close_as_set(&mut self) {
        let start = self.starts[self.starts.len() - 1] as usize;
        if !self.items[start..].is_sorted_by(|a, b| a < b) {
            let mut list = self.items.split_off(start);
            list.sort_unstable();
            list.dedup();
            self.items.append(&mut list);
        }
        self.close();
    }

    /// Sorts each list and drops its repeats.
    pub fn into_sets(self) -> Self {
        if self.iter().all(|list| list.is_sorted_by(|a, b| a < b)) {
            return self;
        }
        let mut sets = Self::with_capacity(self.len() as usize, self.items.len());
        for list in self.iter() {
            sets.items.extend_from_slice(list);
            sets.close_as_set();
        }
        sets
    }

    /// Adds a sorted list, less the items of `omitted`, which is sorted too.
    pub fn push_without(&mut self, list: &[u32], omitted: &[u32]) {
        if omitted.is_empty() {
            self.items.extend_from_slice(list);
        } else {
            self.items.extend(difference(list, omitted));
        }
        self.close();
    }

    /// For each of `count` values, the positions in `values` that have it. Larger values are skipped.
    pub fn positions(values: &[u32], count: u32) -> Self {
        let pairs = values.iter().copied().zip(0..);
        Self::grouped(count, pairs.filter(|&(value, _)| value < count))
    }

    /// For each of `count` items, the lists that have it.
    pub fn transposed(&self, count: u32) -> Self {
        let pairs = self.iter().zip(0..);
        Self::grouped(
            count,
            pairs.flat_map(|(items, list)| items.iter().map(move |&item| (item, list))),
        )
    }
}

impl<T: Copy + Default> Lists<T> {
    /// Sorts `(list, item)` pairs into `count` lists, keeping their order.
    pub fn grouped(count: u32, pairs: impl Iterator<Item = (u32, T)> + Clone) -> Self {
        let mut sizes = vec![0; count as usize];
        pairs
            .clone()
            .for_each(|(list, _)| sizes[list as usize] += 1);
        let mut filler = ListsFiller::new(sizes);
        filler.extend(pairs);
        filler.finish()
    }
}

impl<T> Index<u32> for Lists<T> {
    type Output = [T];

    #[inline]
    fn index(&self, list: u32) -> &[T] {
        &self.items[self.range(list)]
    }
}

impl<T> IndexMut<u32> for Lists<T> {
    #[inline]
    fn index_mut(&mut self, list: u32) -> &mut [T] {
        let range = self.range(list);
        &mut self.items[range]
    }
}

/// Fills lists of known sizes, in any order.
pub(crate) struct ListsFiller<T = u32> {
    lists: Lists<T>,
    next: Vec<u32>,
}

impl<T: Copy + Default> ListsFiller<T> {
    pub fn new(mut sizes: Vec<u32>) -> Self {
        let mut total = 0;
        for size in &mut sizes {
            total += std::mem::replace(size, total);
        }
        let starts = sizes.iter().copied().chain([total]).collect();
        let items = vec![T::default(); total as usize];
        Self {
            lists: Lists { starts, items },
            next: sizes,
        }
    }

    #[inline]
    pub fn add(&mut self, list: u32, item: T) {
        let next = &mut self.next[list as usize];
        self.lists.items[*next as usize] = item;
        *next += 1;
    }

    /// Adds `(list, item)` pairs.
    #[inline]
    pub fn extend(&mut self, pairs: impl Iterator<Item = (u32, T)>) {
        let (items, next) = (&mut self.lists.items[..], &mut self.next[..]);
        pairs.for_each(|(list, item)| {
            let index = next[list as usize];
            next[list as usize] = index + 1;
            items[index as usize] = item;
        });
    }

    /// The items of a list so far.
    #[inline]
    pub fn filled(&self, list: u32) -> &[T] {
        let start = self.lists.starts[list as usize];
        &self.lists.items[start as usize..self.next[list as usize] as usize]
    }

    /// Returns the next `count` entries of a list, for the caller to fill.
    #[inline]
    pub fn next_items(&mut self, list: u32, count: u32) -> &mut [T] {
        let next = &mut self.next[list as usize];
        let start = *next as usize;
        *next += count;
        &mut self.lists.items[start..start + count as usize]
    }

    pub fn finish(self) -> Lists<T> {
        debug_assert_eq!(self.next, self.lists.starts[1..], "every list is full");
        self.lists
    }
}

/// The items of sorted `list` that are not in sorted `other`.
#[inline]
pub(crate) fn difference<'a>(list: &'a [u32], mut other: &'a [u32]) -> impl Iterator<Item = u32> {
    list.iter().copied().filter(move |&item| {
        while let [first, rest @ ..] = other
            && *first <= item
        {
            other = rest;
            if *first == item {
                return false;
            }
        }
        true
    })
}
