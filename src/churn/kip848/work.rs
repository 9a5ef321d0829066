//! How much work a run is under KIP-848, where every heartbeat is played.

use crate::churn::clock::millis;
use crate::churn::scenario::{Action, Scenario, Step};
use crate::churn::{Options, Row, Shutdown};

/// A heartbeat takes about as long as this many partitions do in a classic round.
const HEARTBEAT_WEIGHT: u64 = 25;
/// A new target, with the hand-overs that follow it, takes about as long as this many classic rounds.
const TARGET_WEIGHT: u64 = 4;

/// Returns a generous estimate, in the unit of the limit on work.
pub fn estimate_work(scenario: &Scenario<'_>, options: &Options, row: &Row<'_>) -> u64 {
    // The group is set up anew for the switch and for each event.
    let mut targets = 2 + scenario.events.len() as u64;
    let mut beats = 0_u64;
    for step in scenario.events.iter().flatten() {
        let length = length(step, scenario, options);
        let have_time = length.checked_div(millis(options.kip848.assignment_interval));
        let moments = step.chunk_by(|a, b| a.0 == b.0).count() as u64;
        targets += have_time.map_or(step.len() as u64, |most| (moments + 1).min(most + 1));
        beats += length / millis(options.kip848.heartbeat) + 1;
        // The backlog is summed over the members at each moment at which one starts or stops reading.
        beats += options.traffic.map_or(0, |_| moments / 4);
    }
    let beats = beats.saturating_mul(scenario.most_members as u64 * HEARTBEAT_WEIGHT);
    let rack_work = scenario.roster.initial.rack_work;
    let target =
        TARGET_WEIGHT * (scenario.size - rack_work) + u64::from(row.reads_racks()) * rack_work;
    beats.saturating_add(targets.saturating_mul(target))
}

/// Returns the longest that the group can take to settle from the start of a step, in milliseconds.
fn length(step: &Step, scenario: &Scenario<'_>, options: &Options) -> u64 {
    let timings = &options.kip848;
    let is_waited_for = |&(_, action): &(_, Action)| match action {
        Action::Stop(consumer, how) => how == Shutdown::Kill || scenario.roster.is_static(consumer),
        _ => false,
    };
    let wait = match step.iter().any(is_waited_for) {
        true => timings.session_timeout + options.restart,
        false => Default::default(),
    };
    let hand_over = timings.assignment_interval + 3 * timings.heartbeat + 2 * options.round;
    step.last().map_or(0, |&(at, _)| at) + millis(wait + hand_over)
}
