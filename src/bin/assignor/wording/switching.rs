//! How to take a running group from one strategy to another.
//!
//! A broker refuses a member whose list of strategies has nothing in common with the group's, so
//! every rolling change needs a step in which all members list both.

use assignor::catalog::{self, Entry, Runner};
use assignor::{GroupProtocol, RebalanceProtocol};

/// `from` is the group's strategy, if that is known, and `protocol` is the group's.
pub fn how_to_switch(from: Option<&Entry>, protocol: GroupProtocol, to: &Entry) -> String {
    let is_classic = |protocol| protocol == GroupProtocol::Classic;
    match (is_classic(protocol), is_classic(to.group_protocol())) {
        (true, true) => format!("{} {}", classic_setting(to), classic_steps(from, to)),
        (true, false) => {
            let user_data = match from.is_some_and(|from| from == catalog::STICKY) {
                true => {
                    " Change to cooperative-sticky first: a broker may refuse to convert sticky."
                }
                false => "",
            };
            format!(
                "It takes Kafka 4.0, and one rolling restart with group.protocol=consumer and \
                 without the strategy, session timeout and heartbeat settings. {}{user_data}",
                broker_setting(to)
            )
        }
        (false, false) => broker_setting(to),
        (false, true) => format!(
            "Restart with group.protocol=classic. {}",
            classic_setting(to)
        ),
    }
}

fn broker_setting(to: &Entry) -> String {
    let setting = format!("Set group.remote.assignor={}.", to.wire_name());
    match to.java_classes().first().filter(|_| !to.is_stock()) {
        Some(class) => format!(
            "The brokers need this project's jar, and {class} in group.consumer.assignors. {setting}"
        ),
        None => setting,
    }
}

fn classic_setting(to: &Entry) -> String {
    let (name, Some(class)) = (to.wire_name(), to.java_classes().first()) else {
        return format!("Only a Rust client that links this library can run {to}.");
    };
    let setting = "partition.assignment.strategy";
    match (to.is_stock(), to.runs_in(Runner::Librdkafka)) {
        (true, true) => format!("Set {setting} to {name} (in Java, {class})."),
        (true, false) => format!("In Java, set {setting} to {class}. librdkafka lacks it."),
        (false, _) => format!("In Java, add this project's jar and set {setting} to {class}."),
    }
}

fn classic_steps(from: Option<&Entry>, to: &Entry) -> String {
    let is_eager = |entry: &Entry| entry.protocol() == RebalanceProtocol::Eager;
    let list_both =
        "List both strategies in one rolling restart, and remove the old one in a second";
    let java = match from.is_none_or(|from| from == catalog::RANGE) {
        true if to == catalog::COOPERATIVE_STICKY => "; Java's default list has both already",
        _ => "",
    };
    match (from.map(is_eager), is_eager(to)) {
        (Some(false), true) => "Stop all members first, as going back to eager is not safe.".into(),
        (None, true) => format!("{list_both}. If the group is cooperative now, stop it instead."),
        (Some(true) | None, false) if to.runs_in(Runner::Librdkafka) => {
            format!(
                "{list_both}{java}. librdkafka cannot list both, so stop all its members first."
            )
        }
        _ => format!("{list_both}."),
    }
}
