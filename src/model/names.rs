//! Turning names into dense numbers.

/// A set that numbers its items in the order they came, so that no result depends on a hash.
pub(crate) type Numbered<T> = indexmap::IndexSet<T, foldhash::fast::RandomState>;

/// Names and their dense numbers.
pub(crate) type Names = Numbered<Box<str>>;

/// This stands for "no member", "no rack" and the like in arrays of dense numbers.
pub(crate) const NONE: u32 = u32::MAX;

/// Returns the number of `key` in `set`. It is copied in only if it is new.
pub(crate) fn intern<T>(set: &mut Numbered<Box<T>>, key: &T) -> u32
where
    T: std::hash::Hash + Eq + ?Sized,
    for<'a> Box<T>: From<&'a T>,
{
    let known = set.get_index_of(key);
    known.unwrap_or_else(|| set.insert_full(key.into()).0) as u32
}

/// Returns the names in order, each once.
pub(crate) fn sorted_set(names: impl IntoIterator<Item: AsRef<str>>) -> Vec<String> {
    let mut names: Vec<String> = names.into_iter().map(|name| name.as_ref().into()).collect();
    names.sort_unstable();
    names.dedup();
    names
}
