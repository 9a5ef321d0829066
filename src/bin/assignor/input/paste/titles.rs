//! The tools' tables, as data. A new layout is new titles here, and no new code.

/// What a column holds, whichever tool or version titled it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Column {
    Group,
    Topic,
    Partition,
    Committed,
    LogStart,
    EndOffset,
    Lag,
    MemberId,
    InstanceId,
    ClientId,
    Host,
    Rack,
    Subscription,
    PartitionCount,
    Assignment,
    Epoch,
    Target,
    TargetEpoch,
    Upgraded,
    Coordinator,
    Strategy,
    State,
    MemberCount,
    /// Only the tool for share groups prints this offset.
    ShareOffset,
    /// We have no use for this number, but it tells where its neighbours are.
    OtherNumber,
    /// We have no use for this word either.
    OtherWord,
    /// Free text ends the row, and is mostly blank.
    Remark,
    Unknown,
}

use Column::*;

/// Titles are compared in capitals, with hyphens for spaces and underscores.
const TITLES: &[(Column, &[&str])] = &[
    (Group, &["GROUP", "CONSUMER-GROUP"]),
    (Topic, &["TOPIC"]),
    (Partition, &["PARTITION"]),
    (EndOffset, &["LOG-END-OFFSET"]),
    (Lag, &["LAG"]),
    (MemberId, &["CONSUMER-ID", "MEMBER-ID", "OWNER", "CONSUMER"]),
    (
        InstanceId,
        &["GROUP-INSTANCE-ID", "INSTANCE-ID", "INSTANCE"],
    ),
    (ClientId, &["CLIENT-ID", "CLIENT"]),
    (Host, &["HOST"]),
    (Rack, &["RACK"]),
    (Subscription, &["SUBSCRIBED-TOPICS"]),
    (PartitionCount, &["#PARTITIONS", "PARTITIONS"]),
    (Assignment, &["ASSIGNMENT", "CURRENT-ASSIGNMENT"]),
    (Epoch, &["CURRENT-EPOCH", "GROUP-EPOCH", "MEMBER-EPOCH"]),
    (Target, &["TARGET-ASSIGNMENT"]),
    (TargetEpoch, &["TARGET-EPOCH"]),
    (Upgraded, &["UPGRADED"]),
    (Coordinator, &["COORDINATOR", "COORDINATOR-(ID)"]),
    (Strategy, &["ASSIGNMENT-STRATEGY"]),
    (State, &["STATE"]),
    (MemberCount, &["#MEMBERS"]),
    (ShareOffset, &["START-OFFSET"]),
    (Committed, &["CURRENT-OFFSET"]),
    (LogStart, &["LOG-START-OFFSET"]),
    (OtherNumber, &["LEADER-EPOCH", "TARGET-ASSIGNMENT-EPOCH"]),
    (OtherWord, &["CLUSTER"]),
    (Remark, &["ERROR", "MESSAGE"]),
];

/// Under these titles a tool writes something other than a dash where there is no value.
const PLACEHOLDERS: &[(&str, &str)] = &[
    ("MEMBER-ID", ""),
    ("OWNER", "none"),
    ("CURRENT-OFFSET", "unknown"),
    ("LOG-END-OFFSET", "unknown"),
    ("LAG", "unknown"),
];

/// What each row of a table is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// Each row is a partition.
    Offsets,
    /// Each row is a member.
    Members,
    /// Each row is a group.
    State,
    /// The table is not about a consumer group at all.
    ShareGroup,
}

/// A header has the first layout for which it has all of the first list and none of the second.
const LAYOUTS: &[(Layout, &[Column], &[Column])] = &[
    (Layout::Offsets, &[Topic, Partition, MemberId], &[]),
    (Layout::Members, &[MemberId, PartitionCount], &[]),
    (Layout::Members, &[MemberId, Assignment], &[]),
    (Layout::ShareGroup, &[Partition, ShareOffset], &[]),
    (Layout::ShareGroup, &[Coordinator, MemberCount], &[Strategy]),
    (Layout::State, &[State, MemberCount], &[]),
    (Layout::Offsets, &[Topic, Partition, Lag], &[Host, ClientId]),
];

/// These are the keys of the summary that rpk and kcl print under `GROUP`, above their tables.
pub const SUMMARY_KEYS: &[&str] = &[
    "COORDINATOR",
    "COORDINATOR-NODE",
    "COORDINATOR-PARTITION",
    "STATE",
    "BALANCER",
    "MEMBERS",
    "TOTAL-LAG",
];

/// Each of Kafka's messages has words before the group's name and after it, and means a state.
pub const MESSAGES: &[(&str, &str, &str)] = &[
    ("onsumer group '", "' has no active members", "empty"),
    ("onsumer group '", "' is rebalancing", "rebalancing"),
    ("onsumer group '", "' does not exist", "dead"),
    ("GroupIdNotFoundException: Group ", " not found", "dead"),
];

pub const SHARE_GROUP: &str = "this describes a share group, whose members read partitions \
    together; only a consumer group has an assignment to work on";

impl Column {
    /// There are this many kinds of column.
    pub const COUNT: usize = Unknown as usize + 1;

    pub fn titled(title: &str) -> Self {
        let known = TITLES.iter().find(|(_, titles)| titles.contains(&title));
        known.map_or(Unknown, |(column, _)| *column)
    }

    pub fn is_numeric(self) -> bool {
        matches!(
            self,
            Partition | Committed | LogStart | EndOffset | Lag | OtherNumber
        ) || matches!(self, PartitionCount | MemberCount | Epoch | TargetEpoch)
    }

    /// Whether the cells are thrown away, so that a header may have several such columns.
    pub fn is_unused(self) -> bool {
        matches!(self, OtherNumber | OtherWord | Remark | Unknown)
    }
}

impl Layout {
    pub fn of(has: impl Fn(Column) -> bool) -> Option<Self> {
        let found = LAYOUTS.iter().find(|(_, needed, barred)| {
            needed.iter().all(|it| has(*it)) && !barred.iter().any(|it| has(*it))
        });
        found.map(|(layout, ..)| *layout)
    }
}

/// What stands under `title` where there is no value.
pub fn placeholder(title: &str) -> &'static str {
    let found = PLACEHOLDERS.iter().find(|(known, _)| *known == title);
    found.map_or("-", |(_, word)| word)
}
