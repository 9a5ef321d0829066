//! What the caller of a comparison knows, and wants to know.

/// What the advice of a [`Comparison`](super::Comparison) should doubt and try. By default it
/// takes the group and the options at their word.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Inquiry {
    /// Nobody has measured [`Options::round`](crate::churn::Options::round). The advice then says
    /// how much a saving depends on it, which takes two more simulations.
    pub round_is_guessed: bool,
    /// The input cannot show instance ids, so members that lack one may be static all the same.
    pub membership_is_unknown: bool,
    /// Play the events again with other settings, such as a shorter heartbeat, and advise those
    /// that help most. That takes up to nine more simulations.
    pub tries_settings: bool,
}
