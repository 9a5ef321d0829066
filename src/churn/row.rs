//! An assignor together with the protocol that runs it.

use std::sync::Arc;

use crate::catalog::{self, Entry};
use crate::{Assignor, GroupProtocol, RebalanceProtocol};

/// One row of a comparison: an assignor, and the group protocol under which it runs. Every entry
/// of the [`catalog`] converts to one.
///
/// ```
/// use assignor::churn::{Event, Options, Row, Simulation};
/// use assignor::{CooperativeSticky, GroupState, Member, Topic, catalog};
///
/// let members = ["C0", "C1", "C2"].map(|id| Member::new(id, ["orders"]));
/// let group = GroupState::new([Topic::new("orders", 12)], members)?;
/// let simulation = Simulation::new(&group, [Event::Join], Options::default())?;
///
/// let classic = simulation.run_row(&Row::classic(CooperativeSticky::new()))?;
/// let new = simulation.run_row(&catalog::KIP848_UNIFORM.into())?;
/// assert_eq!((classic.total().moved(), new.total().moved()), (3, 3));
/// # Ok::<(), assignor::churn::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Row<'a> {
    label: String,
    protocol: GroupProtocol,
    pub(super) assignor: Arc<dyn Assignor + 'a>,
    /// What is known of the strategy, if it is built in.
    pub(super) entry: Option<&'static Entry>,
    /// Whether the assignor is the entry's own, and not one that only has its label.
    pub(super) is_built_in: bool,
}

impl<'a> Row<'a> {
    /// The leader of a classic group runs `assignor`. The row has the assignor's label.
    pub fn classic(assignor: impl Assignor + 'a) -> Self {
        let entry = catalog::find(assignor.label()).ok();
        Self {
            label: assignor.label().to_owned(),
            protocol: GroupProtocol::Classic,
            entry: entry.filter(|entry| entry.group_protocol() == GroupProtocol::Classic),
            assignor: Arc::new(assignor),
            is_built_in: false,
        }
    }

    /// The broker of a KIP-848 group runs `assignor`, with the last target as its `previous`.
    pub fn kip848(label: impl Into<String>, assignor: impl Assignor + 'a) -> Self {
        Self {
            label: label.into(),
            protocol: GroupProtocol::Consumer,
            assignor: Arc::new(assignor),
            is_built_in: false,
            entry: None,
        }
    }

    /// Sets another label, as it takes to compare one strategy under two settings.
    #[must_use]
    pub fn with_label(mut self, label: impl Into<String>) -> Self {
        self.label = label.into();
        self
    }

    /// The row's name in a comparison.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// Who runs the assignor.
    pub fn protocol(&self) -> GroupProtocol {
        self.protocol
    }

    /// Under KIP-848 every member reads on through a rebalance, whatever the assignor.
    pub(super) fn is_cooperative(&self) -> bool {
        self.protocol == GroupProtocol::Consumer
            || self.assignor.protocol() == RebalanceProtocol::Cooperative
    }

    /// Whether Kafka lacks this built-in strategy, so that using it takes new code.
    pub(super) fn needs_new_code(&self) -> bool {
        self.entry.is_some_and(|entry| !entry.is_stock())
    }

    pub(super) fn is_weighted(&self) -> bool {
        self.entry.is_some_and(Entry::is_weighted)
    }

    pub(super) fn keeps_joins(&self) -> bool {
        self.entry.is_some_and(Entry::keeps_joins)
    }

    pub(super) fn reads_racks(&self) -> bool {
        self.entry.is_none_or(Entry::reads_racks)
    }
}

impl From<&'static Entry> for Row<'_> {
    fn from(entry: &'static Entry) -> Self {
        Self {
            label: entry.name().to_owned(),
            protocol: entry.group_protocol(),
            assignor: entry.build().into(),
            entry: Some(entry),
            is_built_in: true,
        }
    }
}
