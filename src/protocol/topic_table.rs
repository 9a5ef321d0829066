//! The topics of one round's subscriptions, numbered before any metadata is known.

use super::lists::{TopicList, text};
use crate::model::{Lists, Numbered};

/// Numbers topic names, and lists of them, in the order they first came.
///
/// Members mostly send the same list, or lists in the same order. So a list is taken apart only
/// once, and a name is hashed only if it is not the one that followed its neighbour at first.
#[derive(Debug, Default)]
pub(super) struct TopicTable<'a> {
    names: Numbered<&'a [u8]>,
    raw_lists: Numbered<TopicList<'a>>,
    /// The name numbers of each of `raw_lists`.
    lists: Lists,
}

impl<'a> TopicTable<'a> {
    /// The number of a list, which is added if it is new.
    pub(super) fn add(&mut self, list: TopicList<'a>) -> u32 {
        let (number, new) = self.raw_lists.insert_full(list);
        if new {
            let mut guess = 0;
            for name in list.names() {
                let known = self.is_at(name, guess).then_some(guess);
                let topic = known.unwrap_or_else(|| self.names.insert_full(name).0 as u32);
                self.lists.add(topic);
                guess = topic + 1;
            }
            self.lists.close();
        }
        number as u32
    }

    /// The number of a name, which is found soonest if it is `guess`.
    #[inline]
    pub(super) fn find_near(&self, name: &[u8], guess: u32) -> Option<u32> {
        if self.is_at(name, guess) {
            return Some(guess);
        }
        self.names.get_index_of(name).map(|topic| topic as u32)
    }

    #[inline]
    fn is_at(&self, name: &[u8], number: u32) -> bool {
        self.names.get_index(number as usize) == Some(&name)
    }

    /// The names, by number.
    pub(super) fn names(&self) -> impl ExactSizeIterator<Item = &'a str> {
        self.names.iter().map(|name| text(name))
    }

    /// The name numbers in each list, by the list's number.
    pub(super) fn lists(&self) -> &Lists {
        &self.lists
    }
}
