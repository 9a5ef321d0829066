//! What was simulated, as the labelled lines above the tables.

use assignor::churn::{Event, Inquiry, Simulation};
use assignor::{GroupProtocol, GroupState, Member, Quality, Topic};

use super::settings::Settings;
use crate::input::Input;
use crate::numbers::{rate, whole};
use crate::output::count;
use crate::subscriptions::subscribed_topics;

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

pub fn has_racks(state: &GroupState) -> bool {
    read_topics(state).into_iter().any(Topic::has_racks)
        && state.members().any(|member| member.rack().is_some())
}

/// `protocols` are those of the rows, and `event` names an event.
pub fn facts(
    input: &Input,
    simulation: &Simulation,
    inquiry: &Inquiry,
    protocols: &[GroupProtocol],
    event: impl Fn(&Event) -> String,
) -> Vec<(&'static str, String)> {
    let (settings, state) = (Settings::new(simulation), &input.state);
    let static_members = match simulation.options().static_membership {
        // An empty group counts one, since those that join it will be static.
        true => state.members().len().max(1),
        false => state.members().filter_map(Member::instance_id).count(),
    };
    let events = Vec::from_iter(simulation.events().iter().map(event));
    let shows = |protocol| protocols.contains(&protocol);
    let facts = [
        ("Group", Some(group(state, static_members, inquiry))),
        ("Racks", racks(input)),
        ("Events", Some(events.join(", "))),
        ("Timings", Some(settings.timings(inquiry.round_is_guessed))),
        (
            "Classic",
            shows(GroupProtocol::Classic).then(|| settings.classic()),
        ),
        (
            "KIP-848",
            shows(GroupProtocol::Consumer).then(|| settings.kip848()),
        ),
        ("Restarts", Some(settings.restarts(static_members > 0))),
        ("Records", records(state, simulation)),
        ("Figures", Some(settings.chance())),
    ];
    facts
        .into_iter()
        .filter_map(|(label, fact)| Some((label, fact?)))
        .collect()
}

fn group(state: &GroupState, static_members: usize, inquiry: &Inquiry) -> String {
    let members = state.members().len();
    let membership = match static_members {
        0 if inquiry.membership_is_unknown => "static or not, the input cannot tell".to_owned(),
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

fn racks(input: &Input) -> Option<String> {
    let now = Quality::of(&input.group, &input.previous);
    let (across, known) = (now.cross_rack(), now.cross_rack() + now.local());
    (known > 0).then(|| format!("{across} of {} cross racks now", count(known, "partition")))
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
