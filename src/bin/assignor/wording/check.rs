//! A diagnosis in sentences: the verdict, each finding and each remedy.

use std::time::Duration;

use assignor::diagnosis::{
    CrossRack, Diagnosis, Figures, Finding, FindingKind, Health, RackReads, Remedy, Trend,
};
use assignor::history::History;
use assignor::{GroupProtocol, Member, catalog};

use super::switching::how_to_switch;
use super::{agreeing, counted, listed, percent, rounded, time};

/// The most members or partitions that a sentence names.
const MOST_NAMED: usize = 3;

/// One group's diagnosis, and what it was drawn from.
#[derive(Clone, Copy)]
pub struct Report<'a> {
    pub history: &'a History,
    pub diagnosis: &'a Diagnosis,
    /// The factor by which the traffic was taken to grow.
    pub growth: f64,
}

pub fn seconds(seconds: f64) -> String {
    time(Duration::try_from_secs_f64(seconds.round().max(1.0)).unwrap_or(Duration::MAX))
}

fn records(records: f64) -> String {
    counted(records as usize, "record")
}

impl Report<'_> {
    /// Says in a sentence or two what state the group is in, and why.
    pub fn verdict(&self) -> String {
        match (self.cause(), self.diagnosis.status(), self.diagnosis.trend()) {
            (Some(cause), ..) => self.finding(cause),
            (_, Health::Ok, _) if self.is_predicted() => format!("At {}, every member can keep up.", self.traffic()),
            (_, Health::Ok, _) if self.diagnosis.has(FindingKind::NoMembers) => "No records arrive.".into(),
            (_, Health::Ok, Some(Trend::CatchingUp)) => "The group is catching up.".into(),
            (_, Health::Ok, Some(Trend::Level)) => "The group has a backlog, but it does not grow.".into(),
            (_, Health::Ok, _) => "The group keeps up.".into(),
            _ if self.is_predicted() && self.diagnosis.rate().is_some() => {
                "No member is seen at its limit, so nothing says how much traffic the group can take.".into()
            }
            _ if self.history.looks().len() == 1 => "One look cannot tell whether the group keeps up.".into(),
            _ => "The looks are too close together, or lack too many offsets, to tell whether the group keeps up.".into(),
        }
    }

    pub fn cause(&self) -> Option<&Finding> {
        let mut findings = self.diagnosis.findings().iter();
        findings.find(|finding| Some(finding.kind()) == self.diagnosis.cause())
    }

    pub fn finding(&self, finding: &Finding) -> String {
        let Figures {
            rate,
            handled,
            count,
            ratio,
            ..
        } = finding.figures();
        let (waiting, lasted) = (
            records(finding.figures().records),
            seconds(finding.figures().seconds),
        );
        let (gets, handles) = (rounded(rate), rounded(handled));
        let (members, partitions) = (self.members(finding), partitions(finding));
        let verb = |one, several| agreeing(finding.members().len(), one, several);
        let at = match self.is_predicted() {
            true => format!(" at {}", self.traffic()),
            false => String::new(),
        };
        match finding.kind() {
            FindingKind::FallingBehind => {
                let who = match finding.members() {
                    [] => format!("{gets} a second arrive, and their readers handle"),
                    _ => format!("{members} {} {gets} a second and {}", verb("gets", "get"), verb("handles", "handle")),
                };
                let grows = if self.is_predicted() { "would grow" } else { "grows" };
                format!("Lag {grows} by {} records a second{at}, mostly on {partitions}: {who} {handles}.", rounded((rate - handled).max(0.0)))
            }
            FindingKind::NoCommits => format!(
                "Records have arrived on {partitions} for {lasted}, and the group has never committed an offset there. So its lag is unknown, and unless it stores offsets elsewhere, a restart loses its place."
            ),
            FindingKind::OffsetOutOfRange => format!(
                "The committed offset is past the end of the log on {partitions}. That happens when a topic is made anew or loses records."
            ),
            FindingKind::DataLoss if finding.is_fault() => format!(
                "The log start has passed the committed offset on {partitions}: at least {waiting} left the log before the group committed them."
            ),
            FindingKind::DataLoss => format!("On {partitions}, {waiting} left the log unread. Nothing arrives or waits there now."),
            FindingKind::Rebalancing if finding.is_fault() => format!("The group has been in a rebalance for at least {lasted}."),
            FindingKind::Rebalancing => "The latest look caught the group in a rebalance, so who owns what was about to change.".into(),
            FindingKind::Unstable => {
                let newest = match finding.members() {
                    [] => String::new(),
                    _ => format!(" The latest to join {} {members}.", verb("is", "are")),
                };
                format!("Members keep leaving and joining: they were replaced {count} times in {lasted}.{newest}")
            }
            FindingKind::Rewound => format!(
                "The committed offset went back by {waiting} on {partitions}, about {lasted} before the latest look. Those records are handled twice."
            ),
            FindingKind::NoMembers if finding.is_fault() => format!("Records arrive, and the group has no members and commits nothing. Its lag is {waiting}."),
            FindingKind::NoMembers => "The group has no members, and is not seen to commit.".into(),
            FindingKind::Unread if finding.is_fault() => format!("No member owns {partitions}, where records arrive and nothing is committed."),
            FindingKind::Unread => format!("No member owns {partitions}."),
            FindingKind::OpenTransaction => format!(
                "A producer's open transaction has held back {partitions} for at least {lasted}. A read_committed consumer cannot read past it, so {waiting} wait."
            ),
            FindingKind::Stalled => format!("Nothing was committed on {partitions} in {lasted}, and the lag there is {waiting}."),
            FindingKind::Starved => format!(
                "Of {gets} records a second on {partitions}, just {handles} are handled: the members spend their time on another topic's backlog."
            ),
            FindingKind::SharedLimit => format!(
                "The group grew from {} to {}, and still handles little more than the {handles} records a second that it did before.",
                counted(count, "member"),
                self.diagnosis.members()
            ),
            FindingKind::SlowMember => format!(
                "{members} {} behind at {handles} records a second, where a member can handle {gets}. Offsets cannot tell a slow pod from costly records on {partitions} until those move.",
                verb("falls", "fall")
            ),
            FindingKind::HotPartition => format!(
                "{partitions} {} {gets} records a second{at}, and a member handles {handles}. A partition has one reader, so no strategy and no number of members is enough.",
                agreeing(finding.partitions().len(), "alone gets", "each get up to")
            ),
            FindingKind::UnevenLoad => {
                let effect = match finding.is_fault() {
                    true => format!("{members} {} more than {} can handle{at}, while the group has room", verb("gets", "get"), verb("it", "they")),
                    false => format!("{members} {} more than {} share", verb("has", "have"), verb("its", "their")),
                };
                format!("{effect}. Moving {} would take {} off the busiest member.", counted(count, "partition"), percent(1.0 - 1.0 / ratio))
            }
            FindingKind::TooFewMembers => format!(
                "{} of {} {} {gets} records a second{at}, and a member handles {handles}. No assignment is enough.",
                counted(count, "reader"),
                topics(finding),
                agreeing(count, "gets", "share")
            ),
            FindingKind::TooFewPartitions => format!(
                "The partitions of {} get up to {gets} records a second each{at}, and a member handles {handles}. No key stands out, and a partition has only one reader.",
                topics(finding)
            ),
            FindingKind::Backlog => {
                let outlook = match self.diagnosis.trend() {
                    _ if finding.figures().seconds > 0.0 => format!("At this pace it is gone in {lasted}."),
                    Some(Trend::Level) => "It neither grows nor shrinks.".into(),
                    _ => "It is not seen to grow or to shrink.".into(),
                };
                format!("A backlog of {waiting} waits, mostly on {partitions}. {outlook}")
            }
            FindingKind::UnevenTraffic => format!(
                "By the end offsets, {partitions} {} {} times as many records as a typical partition of the topic.",
                agreeing(finding.partitions().len(), "has received", "have received up to"),
                rounded(ratio)
            ),
            FindingKind::LeftoverOffsets => format!(
                "The group has offsets for {}, which it does not read. Their lag of {waiting} is not counted.",
                topics(finding)
            ),
            FindingKind::UnknownRack => format!(
                "No broker that is shown is in the rack of {members}. client.rack must match broker.rack exactly, or no read counts as local."
            ),
            FindingKind::CrossRack => self.cross_rack(),
            FindingKind::IdleMembers => {
                let idle = finding.members().len().max(count);
                let names = finding.members().first().map(|_| format!(": {members}")).unwrap_or_default();
                let outlook = match idle - count {
                    0 => "There are too few partitions, so they serve only as standbys.".to_owned(),
                    usable => format!("Even counts over all topics would give work to {usable} of them."),
                };
                format!("{} {} no partition{names}. {outlook}", counted(idle, "member"), agreeing(idle, "has", "have"))
            }
            FindingKind::SplitPairs => format!(
                "Partitions of one number in {} have different owners. That matters only if the application joins those topics, and then range keeps them together.",
                topics(finding)
            ),
            kind => kind.name().to_owned(),
        }
    }

    pub fn remedy(&self, remedy: &Remedy) -> String {
        let members = self
            .cause()
            .map(|cause| self.members(cause))
            .filter(|names| !names.is_empty());
        let members = members.as_deref().unwrap_or("its consumers");
        let topics = self.cause().map(topics).unwrap_or_default();
        match remedy {
            Remedy::AddMembers { members, .. } => format!(
                "Run {} in all, with the new ones subscribed to {topics}. The group has {}.",
                counted(*members, "member"),
                self.diagnosis.members()
            ),
            Remedy::ChangeStrategy { strategy, peak, .. } => self.change_strategy(strategy, *peak),
            Remedy::AddPartitions { topic, partitions, .. } => format!(
                "Give {topic} {partitions} partitions, and run a member for each. Keys then go to other partitions, so where their order matters, let the backlog drain first or move to a new topic."
            ),
            Remedy::SplitKeys { parts, .. } => format!(
                "Have the producer spread that partition's keys over at least {parts} partitions. `assignor partition --keys` finds the busiest. Then check again, since the group may need more members too."
            ),
            Remedy::Balance => {
                let needs = match self.protocol() {
                    GroupProtocol::Consumer => " The brokers need this project's jar.",
                    _ => "",
                };
                format!("Run `assignor balance` beside the group, which moves partitions to members that have time, with no change to the consumers.{needs}")
            }
            Remedy::SpeedUp => "Make each record take less time.".into(),
            Remedy::ReplaceMember => format!(
                "Restart {members} on another host. If the same partitions fall behind again, their records cost more."
            ),
            Remedy::UnblockPartition => format!(
                "Look in the log of {members} for a record that keeps failing, a call that hangs or a paused partition, unless commits are that far apart."
            ),
            Remedy::CommitOffsets => "Turn on enable.auto.commit, or commit after each batch, and look in the log for commits that fail.".into(),
            Remedy::ResetOffsets => "Stop the consumers, and choose where they go on with kafka-consumer-groups.sh --reset-offsets. Try it with --dry-run first.".into(),
            Remedy::ExtendRetention => format!(
                "Raise retention.ms and retention.bytes of {topics} now, unless compaction removed those records. Then check again to see why the group is behind."
            ),
            Remedy::StabilizeMembers => "Look in the consumers' logs for crashes, and for batches that take longer than max.poll.interval.ms. For those, lower max.poll.records.".into(),
            Remedy::FindReset => "Find out who reset the offsets or called seek. If that was meant, let the group catch up.".into(),
            Remedy::StartConsumers => "Start the consumers, unless this is a batch job between two runs.".into(),
            Remedy::RestoreSubscription => format!(
                "Have the consumers subscribe to {topics} again. If they do already, new partitions can wait for metadata.max.age.ms."
            ),
            Remedy::EndTransaction => "Find the producer with kafka-transactions.sh describe-producers, and have it commit or abort. The consumers are not at fault.".into(),
            Remedy::SeparateTopic => format!("Read {topics} with consumers of its own, or lower max.partition.fetch.bytes so that each partition's turn comes sooner."),
            Remedy::RaiseSharedLimit => "Look for something that all members wait for, such as a database, a lock or a quota. More members will not help.".into(),
            Remedy::WatchLonger if self.is_predicted() && self.diagnosis.rate().is_some() && self.diagnosis.capacity().is_none() => {
                "Say what one member can handle, with --capacity.".into()
            }
            Remedy::WatchLonger if self.cause().is_some() && self.diagnosis.members() == 0 => {
                "The input does not show who reads these partitions, so look at the readers' own metrics.".into()
            }
            Remedy::WatchLonger => "Take several looks over three minutes, each after a line of `date`, or read the cluster with --apart 3min.".into(),
            other => format!("{other:?}"),
        }
    }

    fn change_strategy(&self, to: &catalog::Entry, peak: Option<f64>) -> String {
        let state = self.history.latest().state();
        let from = state
            .strategy()
            .and_then(|name| catalog::in_use(name, state.protocol()));
        let effect = match peak {
            Some(peak) => format!(
                "the same members keep up, and the busiest needs {} of its time",
                percent(peak)
            ),
            None => "range cannot use more members than a topic has partitions".to_owned(),
        };
        let luck = match peak.is_some() && !to.is_sticky() {
            true => " That holds while the same partitions are busy.",
            false => "",
        };
        let join = self.diagnosis.joined().filter(|_| !to.keeps_joins());
        let join = join.map(|[first, second]| {
            format!(" Do not do this if the application joins {first} with {second}.")
        });
        let how = how_to_switch(from, self.protocol(), to);
        format!(
            "Change to {}: {effect}.{luck}{} {how}",
            to.wire_name(),
            join.unwrap_or_default()
        )
    }

    fn cross_rack(&self) -> String {
        let share = |across: CrossRack| match across.traffic() {
            Some(traffic) => format!("{} of the traffic", percent(traffic)),
            None => format!("{} of the partitions", percent(across.partitions())),
        };
        let way = |reads: RackReads| {
            format!(
                "{} is read across racks, and {} would be under this project's sticky",
                share(reads.now()),
                share(reads.sticky())
            )
        };
        let (leaders, nearest) = (
            self.diagnosis.cross_rack_from_leaders(),
            self.diagnosis.cross_rack_from_nearest_replica(),
        );
        let from_leaders = leaders.map(|reads| {
            format!(
                "From leaders, as by default, {}, given the leaders' racks.",
                way(reads)
            )
        });
        let from_nearest = nearest.filter(|_| nearest != leaders).map(|reads| {
            format!(
                "From the nearest replica, {}. For that the brokers need replica.selector.class=org.apache.kafka.common.replica.RackAwareReplicaSelector.",
                way(reads)
            )
        });
        Vec::from_iter(from_leaders.into_iter().chain(from_nearest)).join(" ")
    }

    fn protocol(&self) -> GroupProtocol {
        (self.history.latest().state().protocol()).unwrap_or(GroupProtocol::Classic)
    }

    fn is_predicted(&self) -> bool {
        self.growth != 1.0 || self.history.looks().len() == 1
    }

    pub fn traffic(&self) -> String {
        match self.growth {
            1.0 => "today's traffic".to_owned(),
            growth => format!("{growth} times today's traffic"),
        }
    }

    /// A member as the latest look that has it saw it.
    pub fn member(&self, id: &str) -> Option<&Member> {
        self.history
            .looks()
            .iter()
            .rev()
            .find_map(|look| look.state().member(id))
    }

    fn members(&self, finding: &Finding) -> String {
        let ids = finding.members().iter().enumerate();
        let names = ids.map(|(place, id)| {
            if place < MOST_NAMED {
                self.name(id)
            } else {
                String::new()
            }
        });
        listed(names, MOST_NAMED)
    }

    /// Names a member as an operator would look for it. Under KIP-848 its id names no process.
    fn name(&self, id: &str) -> String {
        let Some(member) = self.member(id) else {
            return id.to_owned();
        };
        let host = member
            .host()
            .map(|host| format!(" on {}", host.trim_start_matches('/')));
        let mut others = self
            .history
            .latest()
            .state()
            .members()
            .filter(|other| other.id() != id);
        let has_twin = others
            .any(|other| (other.client_id(), other.host()) == (member.client_id(), member.host()));
        let name = member
            .client_id()
            .filter(|_| !has_twin)
            .or(member.instance_id());
        format!("{}{}", name.unwrap_or(id), host.unwrap_or_default())
    }
}

/// Names the first few partitions as Kafka's logs do.
fn partitions(finding: &Finding) -> String {
    let partitions = finding.partitions().iter();
    listed(
        partitions.map(|(topic, number)| format!("{topic}-{number}")),
        MOST_NAMED,
    )
}

fn topics(finding: &Finding) -> String {
    listed(
        finding.partitions().topics().map(|(topic, _)| topic),
        MOST_NAMED,
    )
}
