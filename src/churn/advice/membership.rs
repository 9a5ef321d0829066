//! Static membership and the session timeout, which matter whatever the strategy.

use std::ops::RangeInclusive;
use std::time::Duration;

use super::evidence::{ALIKE, Entry, Evidence};
use super::strategy::difference;
use crate::churn::{Event, Figures, Outcome, Rollout, Shutdown};
use crate::words::{counted, paragraph, time};

/// The session timeout under one protocol.
struct Session {
    timeout: Duration,
    setting: &'static str,
    /// What a broker allows by default.
    allowed: RangeInclusive<Duration>,
}

impl Session {
    fn of(evidence: &Evidence<'_>) -> Self {
        match evidence.broker_assigns() {
            true => Self {
                timeout: evidence.options.kip848.session_timeout,
                setting: "the group's consumer.session.timeout.ms",
                allowed: Duration::from_secs(45)..=Duration::from_secs(60),
            },
            false => Self {
                timeout: evidence.options.session_timeout,
                setting: "session.timeout.ms",
                allowed: Duration::from_secs(6)..=Duration::from_secs(30 * 60),
            },
        }
    }
}

fn rebalances(figures: &Figures) -> f64 {
    figures.rebalances() as f64
}

fn in_restarts(outcome: &Outcome, figure: fn(&Figures) -> f64) -> f64 {
    let restarts = outcome.events().filter(|(event, _)| event.is_restart());
    restarts.map(|(_, figures)| figure(figures)).sum()
}

/// `outlook` is the strategy under which to try static members.
pub fn static_membership(evidence: &Evidence<'_>, outlook: Option<Entry<'_>>) -> Option<String> {
    let worth_trying = outlook
        .filter(|it| evidence.has_dynamic_members() && in_restarts(it.outcome, rebalances) > 0.0);
    let tried = worth_trying.and_then(|entry| all_static(evidence, entry));
    tried.or_else(|| already_static(evidence))
}

/// Says how the cost of the restarts would change if all members were static.
fn all_static(evidence: &Evidence<'_>, entry: Entry<'_>) -> Option<String> {
    let if_static = evidence.replay(entry, |options| options.static_membership = true)?;
    let both = |figure| [entry.outcome, &if_static].map(|outcome| in_restarts(outcome, figure));
    let [rounds_before, rounds] = both(rebalances);
    let [pause_before, pause] = both(Figures::paused_partition_seconds);
    let (label, change) = (entry.label(), difference(pause, pause_before));
    let effect = match pause > pause_before * ALIKE {
        true => format!(
            "Static membership (group.instance.id) would not help: the restarts under {label} \
             would pause {change}, since a member's partitions wait for it while it is down."
        ),
        false => format!(
            "With static membership (group.instance.id) for all, the restarts under {label} pause \
             {change}, and take {} in place of {rounds_before}. {}",
            counted(rounds as usize, "rebalance"),
            terms(evidence)
        ),
    };
    let doubt = evidence
        .inquiry
        .membership_is_unknown
        .then(|| "The input does not show whether the members are static already.".to_owned());
    paragraph([Some(effect), slow_restarts(evidence), doubt])
}

/// A crash costs a static member what it costs a dynamic one, so it calls for no advice here.
fn already_static(evidence: &Evidence<'_>) -> Option<String> {
    let stops = evidence.simulation.static_stops().ok()?;
    let restarts = stops.iter().any(|(event, _)| event.is_restart());
    let leaves = stops
        .iter()
        .any(|(event, how)| !event.is_restart() && *how == Shutdown::Clean);
    if !restarts && !leaves {
        return None;
    }
    let share = match (evidence.static_members(), evidence.state.members().len()) {
        (some, all) if some < all => format!(" for {some} of {all} members"),
        _ => String::new(),
    };
    paragraph([
        Some(format!(
            "These figures rest on static membership (group.instance.id){share}."
        )),
        Some(terms(evidence)),
        slow_restarts(evidence).filter(|_| restarts),
        leaves.then(|| "One that leaves for good is waited for until that timeout.".to_owned()),
    ])
}

fn terms(evidence: &Evidence<'_>) -> String {
    format!(
        "It needs stable names (a StatefulSet, not a Deployment) and a restart within the {} \
         session timeout, and a member's partitions still pause while it is down.",
        time(Session::of(evidence).timeout)
    )
}

fn slow_restarts(evidence: &Evidence<'_>) -> Option<String> {
    let options = evidence.options;
    let deploys =
        options.rollout != Rollout::OneByOne && evidence.events.contains(&Event::RollingRestart);
    let slowest = options.restart + options.jitter * u32::from(deploys);
    let session = Session::of(evidence);
    let longest = *session.allowed.end();
    let remedy = match slowest < longest {
        true => format!(
            "raise {} above that, if a crash may go unnoticed as long",
            session.setting
        ),
        false => format!(
            "a broker allows no timeout above {} by default",
            time(longest)
        ),
    };
    (slowest > session.timeout).then(|| {
        format!(
            "Here a restart takes up to {}, so a static member's session ends and causes \
             rebalances: {remedy}.",
            time(slowest)
        )
    })
}

pub fn session_timeout(evidence: &Evidence<'_>) -> Option<String> {
    let Session {
        timeout,
        setting,
        allowed,
    } = Session::of(evidence);
    let (shortest, longest) = (time(*allowed.start()), time(*allowed.end()));
    let unread = format!(
        "partitions go unread for the {} session timeout under every strategy",
        time(timeout)
    );
    let waits = match evidence.broker_assigns() {
        true => "",
        false => ", and any rebalance waits for it, with eager members stopped",
    };
    let killed = evidence
        .kills()
        .then(|| format!("A killed member's {unread}{waits}. Close the consumer on SIGTERM."));
    let crashed = (evidence.crashes() && killed.is_none()).then(|| {
        let remedy = match timeout > *allowed.start() {
            true => {
                format!("A lower {setting} shortens that, but expels members that only stall. ")
            }
            false => String::new(),
        };
        format!(
            "A crashed member's {unread}. {remedy}A broker allows none below {shortest} by default."
        )
    });
    let prefix = if evidence.broker_assigns() {
        "group.consumer"
    } else {
        "group"
    };
    let refused = (!allowed.contains(&timeout)).then(|| {
        format!(
            "A broker refuses a session timeout of {}: by default it allows {shortest} to {longest} \
             ({prefix}.min.session.timeout.ms and {prefix}.max.session.timeout.ms).",
            time(timeout)
        )
    });
    paragraph([killed, crashed, refused])
}
