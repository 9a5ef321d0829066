//! What was simulated, as the labelled lines above the tables and as JSON.

use assignor::churn::{Rollout, Shutdown, Simulation};
use assignor::{GroupProtocol, Topic};
use serde_json::{Value, json};

use crate::numbers::rate;
use crate::output::count;
use crate::wording::{compare::Facts, rounded};

pub fn labelled(facts: &Facts) -> Vec<(&'static str, String)> {
    let (simulation, options) = (facts.simulation, facts.simulation.options());
    let (outcomes, kip848) = (facts.comparison.outcomes(), &options.kip848);
    let events = Vec::from_iter(simulation.events().iter().map(|event| facts.event(event)));
    let guess = facts.inquiry.round_is_guessed.then_some(" (a guess)");
    let (round, guess, restart) = (options.round, guess.unwrap_or_default(), options.restart);
    let mut lines = vec![
        ("Group", group(facts)),
        ("Events", events.join(", ")),
        (
            "Timings",
            format!("round {round:?}{guess}, restart {restart:?}"),
        ),
    ];
    let shows = |protocol| outcomes.iter().any(|row| row.protocol() == protocol);
    let timings = |timeout, heartbeat, other, time| {
        format!("session timeout {timeout:?}, heartbeat {heartbeat:?}, {other} {time:?}")
    };
    if shows(GroupProtocol::Classic) {
        let (timeout, delay) = (options.session_timeout, options.initial_delay);
        let timings = timings(timeout, options.heartbeat, "initial delay", delay);
        lines.push(("Classic", timings));
    }
    if shows(GroupProtocol::Consumer) {
        let (timeout, interval) = (kip848.session_timeout, kip848.assignment_interval);
        let timings = timings(timeout, kip848.heartbeat, "assignment interval", interval);
        lines.push(("KIP-848", timings));
    }
    lines.push(("Restarts", restarts(facts)));
    lines.extend(records(facts).map(|records| ("Records", records)));
    let runs = match simulation.runs() {
        1 => "one run".to_owned(),
        runs => format!("the median of {runs} runs"),
    };
    lines.push(("Figures", format!("{runs}, seed {}", options.seed)));
    lines
}

/// An empty group counts one, if those that join it will be static.
fn static_members(facts: &Facts) -> usize {
    let members = facts.state.members();
    match facts.simulation.options().static_membership {
        true => members.len().max(1),
        false => members.filter_map(|member| member.instance_id()).count(),
    }
}

fn group(facts: &Facts) -> String {
    let (state, members) = (facts.state, facts.state.members().len());
    let membership = match static_members(facts) {
        0 if facts.hides_static => "static or not, the input cannot tell".to_owned(),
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
    let first = facts.comparison.outcomes().first();
    let partitions = first.map_or(0, |outcome| outcome.switch().partitions());
    let (partitions, members) = (count(partitions, "partition"), count(members, "member"));
    let name = name.unwrap_or_default();
    format!("{name}{partitions}, {members} ({membership}){now}")
}

fn restarts(facts: &Facts) -> String {
    let (options, jitter) = (
        facts.simulation.options(),
        facts.simulation.options().jitter,
    );
    let order = match bounds(options.rollout) {
        Some(_) if static_members(facts) > 0 => {
            "as a StatefulSet, one at a time, since members are static".to_owned()
        }
        Some([surge, unavailable]) => format!(
            "as a Deployment (max surge {surge}, max unavailable {unavailable}, jitter {jitter:?})"
        ),
        None => "one by one".to_owned(),
    };
    match options.shutdown {
        Shutdown::Kill => format!("{order}, killed"),
        _ => format!("{order}, closed cleanly"),
    }
}

/// A Deployment's max surge and max unavailable.
fn bounds(rollout: Rollout) -> Option<[String; 2]> {
    match rollout {
        Rollout::Deployment {
            max_surge,
            max_unavailable,
            ..
        } => Some([max_surge.to_string(), max_unavailable.to_string()]),
        _ => None,
    }
}

fn records(facts: &Facts) -> Option<String> {
    let (traffic, mut topics) = (facts.simulation.options().traffic?, facts.state.topics());
    let has_rates = topics.clone().any(Topic::has_rates);
    let spread = match (has_rates, topics.any(Topic::has_weights)) {
        (true, _) => "spread as measured",
        (_, true) => "spread by weight",
        _ => "assumed even over the partitions",
    };
    let measured = |figure| rounded(figure) + "/s";
    let write = if has_rates { measured } else { rate };
    let [produced, handled] = [traffic.rate(), traffic.capacity()].map(write);
    Some(format!(
        "{produced} produced, {spread}, {handled} per consumer"
    ))
}

pub fn settings(simulation: &Simulation) -> Value {
    let (options, kip848) = (simulation.options(), &simulation.options().kip848);
    let deployment = bounds(options.rollout)
        .map(|[surge, unavailable]| json!({"max_surge": surge, "max_unavailable": unavailable}));
    json!({
        "session_timeout_seconds": options.session_timeout.as_secs_f64(),
        "heartbeat_seconds": options.heartbeat.as_secs_f64(),
        "round_seconds": options.round.as_secs_f64(),
        "restart_seconds": options.restart.as_secs_f64(),
        "jitter_seconds": options.jitter.as_secs_f64(),
        "initial_delay_seconds": options.initial_delay.as_secs_f64(),
        "kip848_session_timeout_seconds": kip848.session_timeout.as_secs_f64(),
        "kip848_heartbeat_seconds": kip848.heartbeat.as_secs_f64(),
        "kip848_assignment_interval_seconds": kip848.assignment_interval.as_secs_f64(),
        "deployment": deployment,
        "kill": options.shutdown == Shutdown::Kill,
        "static": options.static_membership,
        "rate_per_second": options.traffic.map(|traffic| traffic.rate()),
        "capacity_per_second": options.traffic.map(|traffic| traffic.capacity()),
        "seed": options.seed,
        "runs": simulation.runs(),
    })
}
