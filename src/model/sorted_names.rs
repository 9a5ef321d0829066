//! A sorted list of names, such as the ids of a group's members.

use std::cmp::Ordering;
use std::ops::Index;

/// Distinct names in byte order, end to end in one allocation. A name's number is its position.
///
/// A leader makes these anew in every round, and seldom looks one up. So nothing is hashed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct SortedNames {
    text: String,
    ends: Vec<usize>,
}

impl SortedNames {
    pub fn from_sorted<'a>(names: impl Iterator<Item = &'a str> + Clone) -> Self {
        let mut text = String::with_capacity(names.clone().map(str::len).sum());
        let ends = Vec::from_iter(names.map(|name| {
            text.push_str(name);
            text.len()
        }));
        Self { text, ends }
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn are_ascii(&self) -> bool {
        self.text.is_ascii()
    }

    #[inline]
    pub fn get(&self, number: usize) -> Option<&str> {
        let end = *self.ends.get(number)?;
        let start = number.checked_sub(1).map_or(0, |last| self.ends[last]);
        Some(&self.text[start..end])
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.len()).map(|number| &self[number])
    }

    pub fn find(&self, name: &str) -> Option<u32> {
        let (mut low, mut high) = (0, self.len());
        while low < high {
            let middle = low.midpoint(high);
            match self[middle].cmp(name) {
                Ordering::Less => low = middle + 1,
                Ordering::Equal => return Some(middle as u32),
                Ordering::Greater => high = middle,
            }
        }
        None
    }

    /// The number that each of these names has in `other`, found in one pass over both.
    pub fn numbers_in(&self, other: &Self) -> impl Iterator<Item = Option<u32>> {
        let mut next = 0;
        self.iter().map(move |name| {
            loop {
                let order = other.get(next)?.cmp(name);
                next += usize::from(order.is_le());
                if order.is_ge() {
                    return order.is_eq().then(|| next as u32 - 1);
                }
            }
        })
    }

    /// The first of these names that `other` lacks.
    pub fn first_missing_from(&self, other: &Self) -> Option<&str> {
        self.get(self.numbers_in(other).position(|number| number.is_none())?)
    }
}

impl Index<usize> for SortedNames {
    type Output = str;

    #[inline]
    fn index(&self, number: usize) -> &str {
        self.get(number).expect("a name's number")
    }
}
