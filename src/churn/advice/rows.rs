//! The rows of a comparison: their labels, which are worth showing, and which is the group's own.

use crate::churn::{Row, Simulation};
use crate::diagnosis::joins;
use crate::{Assignment, CoPartitioned, GroupProtocol, GroupState, Sticky};

/// The label of hash-sorted round-robin, which no other client has. On the wire, it is also the
/// name of every other client's round-robin.
pub const HASH_SORTED: &str = "roundrobin";
pub const JAVA_ROUND_ROBIN: &str = "roundrobin-java";
pub const RANGE: &str = "range";
pub const STICKY: &str = "sticky";
pub const COOPERATIVE_STICKY: &str = "cooperative-sticky";
pub const COOPERATIVE_WEIGHTED: &str = "cooperative-weighted";
pub const COOPERATIVE_CO_PARTITIONED: &str = "cooperative-copartitioned";
pub const KIP848_UNIFORM: &str = "kip848-uniform";
pub const KIP848_RANGE: &str = "kip848-range";
pub const KIP848_STICKY: &str = "kip848-sticky";
pub const KIP848_CO_PARTITIONED: &str = "kip848-copartitioned";

/// A group on `uniform` uses KIP-848 even if its state does not say so, since only a broker has
/// that assignor.
pub fn protocol_of(state: &GroupState) -> GroupProtocol {
    match (state.protocol(), state.strategy()) {
        (Some(protocol), _) => protocol,
        (None, Some("uniform")) => GroupProtocol::Consumer,
        (None, _) => GroupProtocol::Classic,
    }
}

impl Row<'static> {
    /// The built-in row with this label, in any letter case: a `kip848-` row, which `uniform` also
    /// selects, or whatever [`strategy`](crate::strategy) finds.
    ///
    /// # Errors
    ///
    /// [`Error::UnknownStrategy`](crate::Error::UnknownStrategy), which lists the labels.
    pub fn named(label: &str) -> Result<Self, crate::Error> {
        match label.trim().to_ascii_lowercase().as_str() {
            KIP848_UNIFORM | "uniform" => return Ok(Self::kip848_uniform()),
            KIP848_RANGE => return Ok(Self::kip848_range()),
            KIP848_STICKY => return Ok(Self::kip848_sticky()),
            KIP848_CO_PARTITIONED => {
                return Ok(Self::kip848(
                    KIP848_CO_PARTITIONED,
                    CoPartitioned::new(Sticky::new()),
                ));
            }
            _ => {}
        }
        crate::strategy(label)
            .map(Self::classic)
            .map_err(|mut error| {
                if let crate::Error::UnknownStrategy { known, .. } = &mut error {
                    *known += &format!(", {KIP848_UNIFORM}, {KIP848_RANGE}, {KIP848_STICKY}, {KIP848_CO_PARTITIONED}");
                }
                error
            })
    }
}

/// The built-in row for the strategy that a group says it uses.
pub fn own_row(state: &GroupState) -> Option<Row<'static>> {
    let name = state.strategy()?.trim().to_ascii_lowercase();
    let label = match protocol_of(state) {
        GroupProtocol::Consumer => format!("kip848-{}", name.trim_start_matches("kip848-")),
        _ if name == HASH_SORTED => JAVA_ROUND_ROBIN.to_owned(),
        _ => state.strategy()?.to_owned(),
    };
    Row::named(&label).ok()
}

impl Simulation {
    /// The rows that are worth comparing for this group, in this order:
    ///
    /// - The [`strategies`](crate::strategies).
    /// - `cooperative-weighted`, if the group has weights, rates or capacities.
    /// - `cooperative-copartitioned`, if two of its topics could be joined.
    /// - `kip848-uniform` and `kip848-range`, which may be [too much work](Self::check_row).
    /// - The group's own strategy, if that is built in and not among these.
    pub fn usual_rows(&self) -> Vec<Row<'static>> {
        let group = self.state().group().ok();
        let is_weighted = group.as_ref().is_some_and(|group| group.is_weighted());
        let could_join =
            group.is_some_and(|it| joins::pairs(&it, &Assignment::default()).next().is_some());
        let more = [
            (COOPERATIVE_WEIGHTED, is_weighted),
            (COOPERATIVE_CO_PARTITIONED, could_join),
            (KIP848_UNIFORM, true),
            (KIP848_RANGE, true),
        ];
        let more = more.into_iter().filter(|(_, applies)| *applies);
        let mut rows = Vec::from_iter(crate::strategies().into_iter().take(5).map(Row::classic));
        rows.extend(more.filter_map(|(label, _)| Row::named(label).ok()));
        let is_new = |own: &Row<'_>| rows.iter().all(|row| row.label() != own.label());
        rows.extend(own_row(self.state()).filter(is_new));
        rows
    }
}
