//! An assignor together with the protocol that runs it.

use std::sync::Arc;

use crate::{Assignor, GroupProtocol, Range, Sticky};

/// One row of a comparison: an assignor, and the group protocol under which it runs.
///
/// ```
/// use assignor::churn::{Event, Options, Row, Simulation};
/// use assignor::{CooperativeSticky, GroupState, Member, Topic};
///
/// let members = ["C0", "C1", "C2"].map(|id| Member::new(id, ["orders"]));
/// let group = GroupState::new([Topic::new("orders", 12)], members)?;
/// let simulation = Simulation::new(&group, [Event::Join], Options::default())?;
///
/// let classic = simulation.run_row(&Row::classic(CooperativeSticky::new()))?;
/// let new = simulation.run_row(&Row::kip848_uniform())?;
/// assert_eq!((classic.total().moved(), new.total().moved()), (3, 3));
/// # Ok::<(), assignor::churn::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Row<'a> {
    label: String,
    /// The name by which a group asks for the assignor.
    pub(super) name: String,
    protocol: GroupProtocol,
    pub(super) assignor: Arc<dyn Assignor + 'a>,
    pub(super) sees_racks: bool,
    /// Whether the assignor stands for another, which would choose other partitions.
    pub(super) is_stand_in: bool,
}

impl<'a> Row<'a> {
    /// The leader of a classic group runs `assignor`. The row has the assignor's label.
    pub fn classic(assignor: impl Assignor + 'a) -> Self {
        Self {
            label: assignor.label().to_owned(),
            name: assignor.name().to_owned(),
            protocol: GroupProtocol::Classic,
            assignor: Arc::new(assignor),
            sees_racks: true,
            is_stand_in: false,
        }
    }

    /// The broker of a KIP-848 group runs `assignor`, with the last target as its `previous`.
    pub fn kip848(label: impl Into<String>, assignor: impl Assignor + 'a) -> Self {
        Self {
            label: label.into(),
            protocol: GroupProtocol::Consumer,
            ..Self::classic(assignor)
        }
    }

    /// `kip848-uniform`, the broker's default. [`Sticky`] with racks hidden stands for it.
    ///
    /// On identical subscriptions the two balance and move alike, but they choose other partitions:
    /// see [`Figures::is_placement_known`](super::Figures::is_placement_known).
    pub fn kip848_uniform() -> Self {
        Self {
            name: "uniform".to_owned(),
            sees_racks: false,
            is_stand_in: true,
            ..Self::kip848("kip848-uniform", Sticky::new())
        }
    }

    /// `kip848-range`, the broker's `range`, which reads no racks.
    pub fn kip848_range() -> Self {
        Self {
            sees_racks: false,
            ..Self::kip848("kip848-range", Range::new())
        }
    }

    /// `kip848-sticky`, which is [`Sticky`] as a plug-in of the broker.
    pub fn kip848_sticky() -> Self {
        Self::kip848("kip848-sticky", Sticky::new())
    }

    /// The row's name in a comparison.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// Who runs the assignor.
    pub fn protocol(&self) -> GroupProtocol {
        self.protocol
    }
}
