//! How to take a running group from one strategy to another.
//!
//! A broker refuses a member whose list of strategies has nothing in common with the group's, so
//! every rolling change needs a step in which all members list both.

use super::evidence::{Entry, Evidence};
use super::rows::{
    COOPERATIVE_CO_PARTITIONED, COOPERATIVE_STICKY, COOPERATIVE_WEIGHTED, RANGE, STICKY,
};

const LIST_BOTH: &str = "Take two rolling restarts, since a member that shares no strategy with \
    the group is refused: first list both, then remove the old one.";
const LIBRDKAFKA_STOPS: &str = "librdkafka cannot list an eager and a cooperative strategy \
    together, so stop all its members before you change them.";

pub fn steps(evidence: &Evidence<'_>, to: Entry<'_>) -> String {
    if evidence.broker_assigns() {
        return on_the_broker(to);
    }
    let from = evidence.current.as_ref();
    let may_be_default = from.is_none_or(|from| from.label == RANGE);
    let steps = match (from.map(|from| from.is_cooperative), to.is_cooperative()) {
        (Some(true), false) => {
            "Going back to an eager strategy is not safe in a running group: stop all members first."
                .to_owned()
        }
        (Some(true), true) | (Some(false), false) => LIST_BOTH.to_owned(),
        (None, false) => format!(
            "{LIST_BOTH} If the group is on a cooperative strategy now, stop all members instead."
        ),
        (_, true) if may_be_default && to.label() == COOPERATIVE_STICKY => format!(
            "Java's default list has it already, so from there one rolling restart is enough. Any \
             other list needs two: first add it, then remove the old one. {LIBRDKAFKA_STOPS}"
        ),
        (_, true) if to.label() == COOPERATIVE_STICKY => format!("{LIST_BOTH} {LIBRDKAFKA_STOPS}"),
        (_, true) => LIST_BOTH.to_owned(),
    };
    format!("{} {steps}", setting(to))
}

fn on_the_broker(to: Entry<'_>) -> String {
    let plug_in = match to.is_ours_only() {
        true => {
            " First the brokers need this library's jar, and its class in group.consumer.assignors."
        }
        false => "",
    };
    format!(
        "Set group.remote.assignor to {} in one rolling restart: the broker uses the assignor that \
         most members ask for.{plug_in}",
        to.row.name
    )
}

fn setting(to: Entry<'_>) -> String {
    let (label, name) = (to.label(), &to.row.name);
    let stock = crate::catalog::find(label)
        .ok()
        .filter(|entry| entry.is_stock());
    let Some(class) = stock.map(|entry| entry.java_classes()[0]) else {
        return match to.is_ours_only() {
            true => who_can_run(label),
            false => format!("Use {label}."),
        };
    };
    let lacking = match label {
        STICKY => " librdkafka does not have it.",
        _ => "",
    };
    format!("Set partition.assignment.strategy to {name} (in Java, {class}).{lacking}")
}

/// Says which clients can run a strategy that only this library has.
pub fn who_can_run(label: &str) -> String {
    let java = match label {
        COOPERATIVE_WEIGHTED => {
            "partition.assignment.strategy=assignor.kafka.consumer.CooperativeWeighted and \
             interceptor.classes=assignor.kafka.consumer.RateInterceptor"
        }
        COOPERATIVE_CO_PARTITIONED => {
            "partition.assignment.strategy=assignor.kafka.consumer.CooperativeCoPartitioned"
        }
        _ => return format!("Only Rust clients that link this library can run {label}."),
    };
    format!(
        "Only two kinds of client can run {label}: Rust ones that link this library, and Java ones \
         with its jar and {java}."
    )
}
