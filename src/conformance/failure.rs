//! A broken rule, and the group that shows it.

use std::fmt;

use super::case::Case;
use crate::{Claim, GroupState, Member, Topic};

/// What an assignor must do to be safe in a real group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Rule {
    /// It neither fails nor panics, and each result passes [`verify`](crate::verify).
    Valid,
    /// The same members and topics give the same result, in whatever order they come. Iterating
    /// over a hash map or keeping state between calls usually breaks this.
    OrderDoesNotMatter,
    /// A rebalance in which nothing has changed moves nothing.
    SettledGroupStays,
    /// A cooperative rebalance ends, in at most two rounds more than the group has partitions.
    RoundsEnd,
}

pub(super) struct Broken {
    pub rule: Rule,
    detail: String,
}

impl Broken {
    pub fn new(rule: Rule, detail: impl ToString) -> Self {
        let detail = detail.to_string();
        Self { rule, detail }
    }
}

/// A broken [`Rule`]. Both `Display` and `Debug` say what happened, and end with the group as JSON.
#[derive(Clone)]
pub struct Failure {
    rule: Rule,
    message: String,
    group: Box<GroupState>,
    json: String,
}

impl Failure {
    pub(super) fn new(label: &str, Broken { rule, detail }: Broken, case: &Case) -> Self {
        let fault = match rule {
            Rule::Valid => "gave no valid result",
            Rule::OrderDoesNotMatter => "gave two results for the same group",
            Rule::SettledGroupStays => "changed a settled group",
            Rule::RoundsEnd => "did not end its rebalance",
        };
        let members = case.members.iter().map(|(member, _)| member.clone());
        let mut group =
            GroupState::new(case.topics.clone(), members).expect("a case is a valid group");
        for (member, claim) in &case.members {
            group
                .set_claim(member.id(), claim.clone())
                .expect("the group has this member");
        }
        let topics = object(case.topics.iter().map(|it| (it.name(), topic_json(it))));
        let members = case.members.iter();
        let members = object(members.map(|(it, claim)| (it.id(), member_json(it, claim))));
        Self {
            rule,
            message: format!("strategy {label:?} {fault}: {detail}"),
            group: Box::new(group),
            json: object([("topics", topics), ("members", members)]),
        }
    }

    /// The rule that was broken.
    pub fn rule(&self) -> Rule {
        self.rule
    }

    /// The group before its first round, from which no member, topic or partition can be taken
    /// without hiding the failure.
    pub fn group(&self) -> &GroupState {
        &self.group
    }

    /// The same group as JSON, which the `assignor` command reads.
    pub fn json(&self) -> &str {
        &self.json
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\nThe group was {}", self.message, self.json)
    }
}

/// `unwrap` and a test that returns an error both print this form.
impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Failure {}

/// The library has no JSON writer. A case's names need no escapes, so `Debug` writes them as JSON.
fn object<'a>(entries: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let entries = entries
        .into_iter()
        .map(|(key, value)| format!("{key:?}: {value}"));
    format!("{{{}}}", Vec::from_iter(entries).join(", "))
}

fn list(items: impl Iterator<Item: fmt::Debug>) -> String {
    format!("{:?}", Vec::from_iter(items))
}

fn topic_json(topic: &Topic) -> String {
    let numbers = 0..topic.partition_count();
    let racks = list(numbers.clone().map(|it| Vec::from_iter(topic.racks(it))));
    let weights = list(numbers.filter_map(|it| topic.weight(it)));
    let entries = [
        Some(("partitions", topic.partition_count().to_string())),
        topic.has_racks().then_some(("racks", racks)),
        topic.has_weights().then_some(("weights", weights)),
    ];
    object(entries.into_iter().flatten())
}

fn member_json(member: &Member, claim: &Claim) -> String {
    let owned = object((claim.partitions().topics()).map(|(name, it)| (name, list(it.iter()))));
    let entries = [
        Some(("topics", list(member.topics()))),
        Some(("owned", owned)),
        (claim.generation() >= 0).then(|| ("generation", claim.generation().to_string())),
        member
            .instance_id()
            .map(|id| ("instance_id", format!("{id:?}"))),
        member.rack().map(|rack| ("rack", format!("{rack:?}"))),
    ];
    object(entries.into_iter().flatten())
}
