//! The ConsumerGroupHeartbeat request, its response and its error codes.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::ids::PartitionIds;

/// A ConsumerGroupHeartbeat request, less the group id.
///
/// A field that is `None` is null on the wire, or -1 for the timeout, and means "unchanged".
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Heartbeat {
    /// The id that the member made for itself. For an empty one in version 0, the broker makes it.
    pub member_id: String,
    /// The member's epoch, or [`JOIN`](Self::JOIN), [`LEAVE`](Self::LEAVE) or [`PARK`](Self::PARK).
    pub member_epoch: i32,
    /// A static member's `group.instance.id`.
    pub instance_id: Option<String>,
    /// The member's `client.rack`.
    pub rack: Option<String>,
    /// How long the member may take to give up partitions.
    pub rebalance_timeout: Option<Duration>,
    /// The topics that the member subscribes to by name.
    pub topics: Option<Arc<[String]>>,
    /// The regex that the member subscribes to. An empty one withdraws it.
    pub regex: Option<String>,
    /// The name of the assignor that the member asks for.
    pub assignor: Option<String>,
    /// The partitions that the member may be reading.
    pub owned: Option<PartitionIds>,
    /// The member's [capacity](crate::Member::with_capacity). Kafka's wire has no field for it, so
    /// a client leaves it out, and a broker that knows it in another way fills it in.
    pub capacity: Option<u32>,
}

impl Heartbeat {
    /// The epoch with which a member joins.
    pub const JOIN: i32 = 0;
    /// The epoch with which a member leaves for good.
    pub const LEAVE: i32 = -1;
    /// The epoch with which a static member stops, and keeps its partitions until its session ends.
    pub const PARK: i32 = -2;

    /// A heartbeat with every other field absent.
    pub fn new(member_id: impl Into<String>, member_epoch: i32) -> Self {
        Self {
            member_id: member_id.into(),
            member_epoch,
            instance_id: None,
            rack: None,
            rebalance_timeout: None,
            topics: None,
            regex: None,
            assignor: None,
            owned: None,
            capacity: None,
        }
    }

    /// Whether this has nothing but the ids and the epoch.
    #[inline]
    pub(super) fn is_bare(&self) -> bool {
        matches!(
            self,
            Self {
                member_id: _,
                member_epoch: _,
                instance_id: _,
                rack: None,
                rebalance_timeout: None,
                topics: None,
                regex: None,
                assignor: None,
                owned: None,
                capacity: None,
            }
        )
    }

    /// Whether this states everything about the member, so that the response must as well.
    pub(super) fn is_full(&self) -> bool {
        let subscribes = self.topics.is_some() || self.regex.is_some();
        subscribes && self.rebalance_timeout.is_some() && self.owned.is_some()
    }
}

/// A successful response to a [`Heartbeat`]. On the wire it also repeats the member id.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Response {
    /// The member's epoch from now on.
    pub member_epoch: i32,
    /// When to send the next heartbeat. It is zero in the response to a member that leaves.
    pub heartbeat_interval: Duration,
    /// Everything that the member may read, or `None` if that has not changed.
    pub assignment: Option<PartitionIds>,
}

impl Response {
    /// A response with these fields.
    pub fn new(
        member_epoch: i32,
        heartbeat_interval: Duration,
        assignment: Option<PartitionIds>,
    ) -> Self {
        Self {
            member_epoch,
            heartbeat_interval,
            assignment,
        }
    }
}

/// One of Kafka's error codes. Any code can be held; those that matter here have names.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ErrorCode(i16);

macro_rules! error_codes {
    ($($(#[$doc:meta])* $name:ident = $code:literal,)*) => {
        impl ErrorCode {
            $($(#[$doc])* pub const $name: Self = Self($code);)*

            fn name(self) -> Option<&'static str> {
                match self.0 {
                    $($code => Some(stringify!($name)),)*
                    _ => None,
                }
            }
        }
    };
}

error_codes! {
    /// No response came in time.
    REQUEST_TIMED_OUT = 7,
    /// The connection broke. A client reports this itself.
    NETWORK_EXCEPTION = 13,
    /// The coordinator is still reading its stored state.
    COORDINATOR_LOAD_IN_PROGRESS = 14,
    /// The group has no coordinator now. Find it again.
    COORDINATOR_NOT_AVAILABLE = 15,
    /// Another broker coordinates the group. Find it again.
    NOT_COORDINATOR = 16,
    /// The group has no such member.
    UNKNOWN_MEMBER_ID = 25,
    /// The member may not read a topic that it subscribes to.
    TOPIC_AUTHORIZATION_FAILED = 29,
    /// The request breaks the protocol, or is past a limit.
    INVALID_REQUEST = 42,
    /// Nobody has ever joined the group.
    GROUP_ID_NOT_FOUND = 69,
    /// The group is full.
    GROUP_MAX_SIZE_REACHED = 81,
    /// Another member has this instance id now.
    FENCED_INSTANCE_ID = 82,
    /// The member's epoch is wrong, so it must give up its partitions and join again.
    FENCED_MEMBER_EPOCH = 110,
    /// The member that has this instance id has not stopped.
    UNRELEASED_INSTANCE_ID = 111,
    /// The coordinator has no assignor of that name.
    UNSUPPORTED_ASSIGNOR = 112,
    /// An offset commit or fetch has the wrong epoch.
    STALE_MEMBER_EPOCH = 113,
}

impl ErrorCode {
    /// The error that a response's code stands for, or `None` for 0, which is success.
    pub const fn new(code: i16) -> Option<Self> {
        if code == 0 { None } else { Some(Self(code)) }
    }

    /// The code on the wire.
    pub const fn code(self) -> i16 {
        self.0
    }
}

impl fmt::Display for ErrorCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some(name) => f.write_str(name),
            None => write!(f, "Kafka error {}", self.0),
        }
    }
}

impl fmt::Debug for ErrorCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for ErrorCode {}

/// Why the coordinator refused a request, which then changed nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{code}: {message}")]
pub struct Refusal {
    code: ErrorCode,
    message: String,
}

impl Refusal {
    pub(super) fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { code, message }
    }

    /// The response's error code.
    pub fn code(&self) -> ErrorCode {
        self.code
    }

    /// The response's error message. Names in it are quoted and escaped.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl From<Refusal> for ErrorCode {
    fn from(refusal: Refusal) -> Self {
        refusal.code
    }
}
