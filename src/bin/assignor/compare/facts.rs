//! What was simulated, as the labelled lines above the tables and as JSON.

use assignor::churn::{Options, Rollout, Shutdown, Simulation};
use assignor::{GroupProtocol, GroupState, Member, Topic};
use serde::Serialize;

use crate::numbers::{rate, whole};
use crate::output::count;
use crate::subscriptions::subscribed_topics;
use crate::wording::compare::Facts;

/// The topics that are simulated: those with a subscriber, or all if there are no members yet.
pub fn read_topics(state: &GroupState) -> Vec<&Topic> {
    let read = subscribed_topics(state);
    let is_read = |topic: &&Topic| state.members().len() == 0 || read.contains(topic.name());
    state.topics().filter(is_read).collect()
}

pub fn partitions<'a>(topics: &[&'a Topic]) -> impl Iterator<Item = (&'a str, i32)> {
    let topics = topics.iter();
    topics.flat_map(|topic| (0..topic.partition_count()).map(|number| (topic.name(), number)))
}

pub fn labelled(state: &GroupState, facts: &Facts) -> Vec<(&'static str, String)> {
    let (simulation, options) = (facts.simulation, facts.simulation.options());
    let static_members = match options.static_membership {
        // An empty group counts one, since those that join it will be static.
        true => state.members().len().max(1),
        false => state.members().filter_map(Member::instance_id).count(),
    };
    let events = Vec::from_iter(simulation.events().iter().map(facts.event_name));
    let guess = if facts.inquiry.round_is_guessed {
        " (a guess)"
    } else {
        ""
    };
    let timings = format!(
        "round {:?}{guess}, restart {:?}",
        options.round, options.restart
    );
    let classic = format!(
        "session timeout {:?}, heartbeat {:?}, initial delay {:?}",
        options.session_timeout, options.heartbeat, options.initial_delay
    );
    let kip848 = format!(
        "session timeout {:?}, heartbeat {:?}, assignment interval {:?}",
        options.kip848.session_timeout,
        options.kip848.heartbeat,
        options.kip848.assignment_interval
    );
    let chance = match simulation.runs() {
        1 => format!("one run, seed {}", options.seed),
        runs => format!("the median of {runs} runs, seed {}", options.seed),
    };
    let shows = |protocol| {
        facts
            .comparison
            .outcomes()
            .iter()
            .any(|row| row.protocol() == protocol)
    };
    let lines = [
        (
            "Group",
            Some(group(state, static_members, facts.hides_static)),
        ),
        ("Events", Some(events.join(", "))),
        ("Timings", Some(timings)),
        ("Classic", shows(GroupProtocol::Classic).then_some(classic)),
        ("KIP-848", shows(GroupProtocol::Consumer).then_some(kip848)),
        ("Restarts", Some(restarts(options, static_members > 0))),
        ("Records", records(state, simulation)),
        ("Figures", Some(chance)),
    ];
    let lines = lines.into_iter();
    lines
        .filter_map(|(label, fact)| Some((label, fact?)))
        .collect()
}

fn group(state: &GroupState, static_members: usize, hides_static: bool) -> String {
    let members = state.members().len();
    let membership = match static_members {
        0 if hides_static => "static or not, the input cannot tell".to_owned(),
        0 => "dynamic".to_owned(),
        all if all >= members => "static".to_owned(),
        some => format!("{some} static"),
    };
    let name = state.name().map(|name| format!("{name}: "));
    let now = match (state.protocol(), state.strategy()) {
        (Some(GroupProtocol::Consumer), Some(name)) => format!(", now on KIP-848 with {name}"),
        (Some(GroupProtocol::Consumer), None) => ", now on KIP-848".to_owned(),
        (_, Some(name)) => format!(", now on {name}"),
        (_, None) => String::new(),
    };
    format!(
        "{}{}, {} ({membership}){now}",
        name.unwrap_or_default(),
        count(partitions(&read_topics(state)).count(), "partition"),
        count(members, "member"),
    )
}

fn restarts(options: &Options, has_static_members: bool) -> String {
    let order = match options.rollout {
        Rollout::Deployment { .. } if has_static_members => {
            "as a StatefulSet, one at a time, since members are static".to_owned()
        }
        Rollout::Deployment {
            max_surge,
            max_unavailable,
            ..
        } => format!(
            "as a Deployment (max surge {max_surge}, max unavailable {max_unavailable}, jitter {:?})",
            options.jitter
        ),
        _ => "one by one".to_owned(),
    };
    match options.shutdown {
        Shutdown::Kill => format!("{order}, killed"),
        _ => format!("{order}, closed cleanly"),
    }
}

fn records(state: &GroupState, simulation: &Simulation) -> Option<String> {
    let (traffic, topics) = (simulation.options().traffic?, read_topics(state));
    let lags = partitions(&topics).filter_map(|(topic, number)| state.lag(topic, number));
    let spread = match () {
        _ if topics.iter().any(|topic| topic.has_rates()) => "spread as measured",
        _ if topics.iter().any(|topic| topic.has_weights()) => "spread by weight",
        _ => "assumed even over the partitions",
    };
    Some(format!(
        "{} produced, {spread}, {} per consumer, starting lag {}",
        rate(traffic.rate()),
        rate(traffic.capacity()),
        whole(lags.fold(0.0, |sum, lag| sum + lag as f64))
    ))
}

/// The values that a simulation used.
#[derive(Serialize)]
pub struct Settings {
    session_timeout_seconds: f64,
    heartbeat_seconds: f64,
    round_seconds: f64,
    restart_seconds: f64,
    jitter_seconds: f64,
    initial_delay_seconds: f64,
    kip848_session_timeout_seconds: f64,
    kip848_heartbeat_seconds: f64,
    kip848_assignment_interval_seconds: f64,
    deployment: Option<Deployment>,
    kill: bool,
    #[serde(rename = "static")]
    static_membership: bool,
    rate_per_second: Option<f64>,
    capacity_per_second: Option<f64>,
    seed: u64,
    runs: u32,
}

#[derive(Serialize)]
struct Deployment {
    max_surge: String,
    max_unavailable: String,
}

impl Settings {
    pub fn new(simulation: &Simulation) -> Self {
        let options = simulation.options();
        let deployment = match options.rollout {
            Rollout::Deployment {
                max_surge,
                max_unavailable,
                ..
            } => Some(Deployment {
                max_surge: max_surge.to_string(),
                max_unavailable: max_unavailable.to_string(),
            }),
            _ => None,
        };
        Self {
            session_timeout_seconds: options.session_timeout.as_secs_f64(),
            heartbeat_seconds: options.heartbeat.as_secs_f64(),
            round_seconds: options.round.as_secs_f64(),
            restart_seconds: options.restart.as_secs_f64(),
            jitter_seconds: options.jitter.as_secs_f64(),
            initial_delay_seconds: options.initial_delay.as_secs_f64(),
            kip848_session_timeout_seconds: options.kip848.session_timeout.as_secs_f64(),
            kip848_heartbeat_seconds: options.kip848.heartbeat.as_secs_f64(),
            kip848_assignment_interval_seconds: options.kip848.assignment_interval.as_secs_f64(),
            deployment,
            kill: options.shutdown == Shutdown::Kill,
            static_membership: options.static_membership,
            rate_per_second: options.traffic.map(|traffic| traffic.rate()),
            capacity_per_second: options.traffic.map(|traffic| traffic.capacity()),
            seed: options.seed,
            runs: simulation.runs(),
        }
    }
}
