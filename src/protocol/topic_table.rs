//! The topics of one round's subscriptions, numbered before any metadata is known.

use crate::model::{Lists, Numbered};
use crate::wire::{TopicList, text};

/// Numbers topic names, and lists of them, in the order they first came.
///
/// Members mostly send the same list, so a list is taken apart only once.
#[derive(Debug, Default)]
pub(super) struct TopicTable<'a> {
    names: Numbered<&'a [u8]>,
    raw_lists: Numbered<TopicList<'a>>,
    /// The name numbers of each of `raw_lists`.
    lists: Lists,
}

/// A position in a walk through one list of names.
///
/// Lists often run in the table's own order, and while one does, its names need no hashing. Once
/// it has skipped, trying the next number would mostly be a wasted comparison.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cursor {
    next: usize,
    skipped: bool,
}

impl<'a> TopicTable<'a> {
    /// The number of a list, which is added if it is new.
    pub(super) fn add(&mut self, list: TopicList<'a>) -> u32 {
        let (number, new) = self.raw_lists.insert_full(list);
        if new {
            let mut cursor = Cursor::default();
            for name in list.names() {
                let known = self.find(name, &mut cursor);
                let topic = known.unwrap_or_else(|| self.names.insert_full(name).0);
                self.lists.add(topic as u32);
            }
            self.lists.close();
        }
        number as u32
    }

    /// The number of a name, if some member subscribes to it.
    #[inline]
    pub(super) fn find(&self, name: &[u8], cursor: &mut Cursor) -> Option<usize> {
        let is_next = !cursor.skipped && self.names.get_index(cursor.next) == Some(&name);
        let number = if is_next {
            cursor.next
        } else {
            self.names.get_index_of(name)?
        };
        cursor.skipped = number != cursor.next;
        cursor.next = number + 1;
        Some(number)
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
