//! When a move is worth its rebalance.

use std::time::Duration;

use super::decision::{Decision, Reason};
use super::estimate::Estimate;
use super::evidence::Evidence;
use super::shape::{Shape, readers};
use super::stretch::{Busy, Lesson};
use super::workload::Workload;
use crate::history::{Analysis, Trend};
use crate::model::{Assignment, Diff, Error, Group, Holdings, Lists, NONE};
use crate::strategy::Assignor;

/// The most rebalances for one spell of lag.
const MOST_MOVES: u32 = 8;

/// The analysis starts from this commit interval, and takes a longer one where the looks show it.
const COMMIT_INTERVAL: Duration = Duration::from_secs(2);

/// A backlog that its member clears within this many seconds is no reason to move.
const PATIENCE: f64 = 600.0;

/// A move aims to clear a backlog in this many seconds, if the group has that much time to spare.
const HORIZON: f64 = 300.0;

/// How much of the group's spare time may be planned for backlogs. The rest is a margin, so that
/// no member is left with more new records than it can handle.
const SPARE_TIME_USED: f64 = 0.6;

/// A member that needs more than this share of its time has too much: it never clears its lag.
const FULL: f64 = 0.93;

/// Once a move has failed, the members that still have too much count as this much busier. They
/// then shed more of their suspects at once.
const BOLDNESS: f64 = 1.15;

/// A move must take this share of a member's time off those that have too much.
const LEAST_RELIEF: f64 = 0.05;

/// Plans are compared by the time that they give members beyond this share, and by their moves,
/// each of which counts as that much.
pub(super) const COMFORTABLE: f64 = 0.86;
const PRICE_OF_A_MOVE: f64 = 0.015;

/// A strategy evens out the whole group, which may be more than is needed. So it is also shown
/// these parts of the imbalance.
const PARTS_SHOWN: [f64; 2] = [0.75, 0.5];

/// After this many moves, a partition that seems too hot for every member is believed to be so.
const TRIALS: u32 = 2;

/// Evening must take this share off the peak, beside what chance explains.
const LEAST_EVENING: f64 = 0.05;

/// A target, and the workload under which the strategy leaves it as it is.
#[derive(Debug)]
pub(super) struct Plan {
    pub workload: Workload,
    pub target: Shape,
}

impl Plan {
    pub fn new(
        strategy: &dyn Assignor,
        workload: Workload,
        group: &Group,
        previous: &Assignment,
    ) -> Result<Self, Error> {
        let owners = strategy
            .rebalance(&workload.weigh(group), previous)?
            .into_assignment();
        let group = group.clone();
        let target = Shape { group, owners };
        Ok(Self { workload, target })
    }

    /// The target's owners, less the moves from `start` that are not allowed, given their giver and
    /// taker. They come with a workload under which they are even. It is `None` if all are allowed.
    pub fn confined(
        &self,
        start: &Assignment,
        is_allowed: impl Fn(u32, u32) -> bool,
    ) -> Option<(Workload, Assignment)> {
        let Shape { group, owners } = &self.target;
        let mut holders = vec![NONE; group.layout.slot_count() as usize];
        for (slots, member) in Holdings::new(group, start).iter().zip(0..) {
            slots
                .iter()
                .for_each(|&slot| holders[slot as usize] = member);
        }
        for (slots, taker) in owners.slots.iter().zip(0..) {
            for &slot in slots {
                let holder = &mut holders[slot as usize];
                if *holder == NONE || is_allowed(*holder, taker) {
                    *holder = taker;
                }
            }
        }
        let kept = Assignment::from_slots(group, Lists::positions(&holders, group.member_count()));
        let mut workload = self.workload.clone();
        workload.level_members(group, &kept);
        (kept != *owners).then_some((workload, kept))
    }
}

/// What the looks call for, before anything is estimated.
pub(super) enum Need<'a> {
    Nothing(Reason),
    /// These members fall behind, or may have a backlog worth sharing.
    Relief(Vec<&'a Busy>),
}

pub(super) fn need(evidence: &Evidence) -> Result<Need<'_>, Error> {
    let window = evidence.window;
    let Some(stretch) = &evidence.stretch else {
        return Ok(Need::Nothing(Reason::Unsettled));
    };
    if stretch.length() < window {
        return Ok(Need::Nothing(Reason::Watching));
    }
    let is_in_doubt = stretch.has_standstill || stretch.has_unjudged || !stretch.busy.is_empty();
    let otherwise = if is_in_doubt {
        Reason::Watching
    } else {
        Reason::KeepsUp
    };
    let busy = Vec::from_iter(stretch.busy.iter().filter(|busy| busy.length >= window));
    if busy.is_empty() && !stretch.has_standstill {
        return Ok(Need::Nothing(otherwise));
    }
    let analysis = Analysis::of(stretch.history.looks(), COMMIT_INTERVAL)?;
    let trend = |busy: &Busy| analysis.readers[busy.member as usize].flow.trend;
    let is_in_need = |busy: &&Busy| {
        let slots = stretch.lesson.shape.owners.slots[busy.member].iter();
        let rate: f64 = slots.map(|&slot| stretch.lesson.rates[slot as usize]).sum();
        // Costly records are few, so a lag of them can look level while the work in it grows.
        let is_rising = match trend(busy) {
            Some(Trend::Level) => -busy.drain > LEAST_RELIEF * rate,
            other => other == Some(Trend::FallingBehind),
        };
        let falls_behind = is_rising && busy.is_still_rising;
        let least_backlog = (busy.drain * PATIENCE / 2.0).max(rate * window.as_secs_f64());
        let has_backlog = busy.drain > 0.0 && busy.backlog > least_backlog;
        // After a move a member may have a long queue of fetches, so that its lag in records
        // swings too widely to judge by. Its estimated load does not.
        let is_unrelieved = evidence.moves > 0 && busy.since - stretch.began < window;
        falls_behind || has_backlog || is_unrelieved
    };
    let in_need = Vec::from_iter(busy.iter().copied().filter(is_in_need));
    let mut stalled = (analysis.readers.iter()).flat_map(|reader| analysis.stalled(reader));
    let mut lagging = busy
        .iter()
        .filter(|busy| trend(busy) == Some(Trend::CatchingUp));
    let moves = evidence.moves;
    Ok(Need::Nothing(if !in_need.is_empty() {
        if moves < MOST_MOVES {
            return Ok(Need::Relief(in_need));
        }
        Reason::GaveUp { moves }
    } else if let Some(track) = stalled.next().map(|track| &analysis.tracks[track]) {
        let (topic, partition) = (track.topic.into(), track.partition);
        Reason::Stalled { topic, partition }
    } else if let Some(busy) = lagging.next() {
        let member = analysis.group.ids[busy.member as usize].to_string();
        Reason::CatchingUp { member }
    } else {
        otherwise
    }))
}

/// Looks for a move that relieves these members, after this many that have not.
pub(super) fn relieve(
    strategy: &dyn Assignor,
    estimate: &Estimate,
    latest: &Lesson,
    in_need: &[&Busy],
    moves: u32,
) -> Result<(Decision, Option<Plan>), Error> {
    let (Shape { group, owners }, steady) = (&*estimate.shape, &estimate.workload);
    let backlog = latest.backlog.iter().zip(&estimate.costs);
    let backlog = Vec::from_iter(backlog.map(|(records, cost)| records * cost));
    let clearing_in = |seconds: f64| steady.changed(|slot, load| load + backlog[slot] / seconds);
    let pressures = clearing_in(PATIENCE).shares(group, owners);
    let members = in_need.iter().map(|busy| busy.member as usize);
    let worst = members.max_by(|&a, &b| pressures[a].total_cmp(&pressures[b]));
    let worst = worst.unwrap_or_default();
    let loads = steady.shares(group, owners);
    let (member, load) = (group.ids[worst].to_string(), loads[worst]);
    let stay = |reason: Reason| {
        let mut decision = Decision::from(reason);
        decision.peak = estimate.peak(owners);
        Ok((decision, None))
    };
    if pressures[worst] <= 1.0 && load <= FULL {
        return stay(Reason::CatchingUp { member });
    }

    let speeds = || readers(group).map(|member| steady.speed(member));
    let (capacity, fastest) = (speeds().sum::<f64>(), speeds().fold(0.0, f64::max));
    let work: f64 = steady.loads.iter().sum();
    let spare = SPARE_TIME_USED * (capacity - work).max(capacity / 100.0);
    let mut workload = clearing_in(HORIZON.max(backlog.iter().sum::<f64>() / spare));
    let has_too_much = |busy: &&&Busy| moves > 0 && loads[busy.member as usize] > FULL;
    let unboosted = workload.clone();
    for busy in in_need.iter().filter(has_too_much) {
        for &slot in &owners.slots[busy.member] {
            workload.loads[slot as usize] *= BOLDNESS;
        }
    }
    // Each failure makes a slow owner a less likely explanation, until it is none.
    let mut limits = vec![if moves >= TRIALS { fastest } else { f64::MAX }; backlog.len()];
    for (slots, view) in owners.slots.iter().zip(group.members()) {
        for &slot in slots.iter().filter(|_| moves > TRIALS) {
            limits[slot as usize] = steady.speed(view);
        }
    }
    let is_too_hot = |slot: u32| steady.loads[slot as usize] > limits[slot as usize];
    // The work that members have beyond a share of their time. A partition that is too hot fills
    // whoever has it, so passing it around gains nothing.
    let excess = |workload: &Workload, owners: &Assignment, limit: f64| -> f64 {
        let members = owners
            .slots
            .iter()
            .zip(group.members())
            .map(|(slots, member)| {
                let speed = steady.speed(member);
                let load = |&slot: &u32| {
                    if is_too_hot(slot) {
                        speed
                    } else {
                        workload.loads[slot as usize]
                    }
                };
                (slots.iter().map(load).sum::<f64>() - limit * speed).max(0.0)
            });
        members.sum()
    };
    let least_relief = LEAST_RELIEF
        * group
            .members()
            .nth(worst)
            .map_or(1.0, |view| steady.speed(view));
    let helps = |plan: &Plan| {
        excess(&unboosted, owners, FULL) - excess(&unboosted, &plan.target.owners, FULL)
            >= least_relief
    };
    let price = |plan: &Plan| {
        let moved = Diff::new(owners, &plan.target.owners).moved();
        excess(&workload, &plan.target.owners, COMFORTABLE) + PRICE_OF_A_MOVE * moved as f64
    };
    let mut plan = Plan::new(strategy, workload.clone(), group, owners)?;
    if !helps(&plan) {
        return stay(match load > 1.0 {
            true => obstacle(estimate, work / capacity, member),
            false => Reason::CatchingUp { member },
        });
    }
    let mut level = workload.clone();
    level.level_members(group, owners);
    for part in PARTS_SHOWN {
        let milder = workload.changed(|slot, load| part * load + (1.0 - part) * level.loads[slot]);
        let milder = Plan::new(strategy, milder, group, owners)?;
        if helps(&milder) && price(&milder) < price(&plan) {
            plan = milder;
        }
    }
    // A backlog is no reason to pass partitions between members whose loads are only guessed.
    let is_in_need = |giver, _| in_need.iter().any(|busy| busy.member == giver);
    if let Some((workload, _)) = plan.confined(owners, is_in_need).filter(|_| load <= FULL) {
        let milder = Plan::new(strategy, workload, group, owners)?;
        plan = if helps(&milder) { milder } else { plan };
    }
    let reason = if load > FULL {
        let expected = estimate.peak(&plan.target.owners).unwrap_or(load);
        Reason::FallsBehind {
            member,
            load,
            expected,
        }
    } else {
        let seconds = (pressures[worst] - load) * PATIENCE / (1.0 - load);
        let alone = Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX);
        Reason::Backlog { member, alone }
    };
    Ok((moving(reason, estimate, &plan), Some(plan)))
}

/// Why no move helps a member that falls behind.
fn obstacle(estimate: &Estimate, mean_load: f64, member: String) -> Reason {
    let (group, workload) = (&estimate.shape.group, &estimate.workload);
    let fastest = readers(group)
        .map(|member| workload.speed(member))
        .fold(0.0, f64::max);
    let heaviest = workload
        .loads
        .iter()
        .zip(0..)
        .max_by(|a, b| a.0.total_cmp(b.0));
    match heaviest {
        Some((&load, slot)) if load > fastest * mean_load.max(1.0) => {
            let (topic, partition) = group.layout.locate(slot);
            let (topic, load) = (topic.into(), load / fastest);
            Reason::HotPartition {
                topic,
                partition,
                load,
            }
        }
        _ if mean_load >= 1.0 => Reason::TooFewMembers { load: mean_load },
        _ => Reason::NoBetterAssignment { member },
    }
}

/// Looks for a move that evens out a group that keeps up.
pub(super) fn even_out(
    strategy: &dyn Assignor,
    estimate: &Estimate,
    latest: &Lesson,
    window: Duration,
) -> Result<(Decision, Option<Plan>), Error> {
    let Shape { group, owners } = &*estimate.shape;
    let plan = Plan::new(strategy, estimate.workload.clone(), group, owners)?;
    let busiest = |owners| {
        let shares = plan.workload.shares(group, owners).into_iter().zip(0_u32..);
        shares
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .unwrap_or_default()
    };
    let ((before, member), (after, _)) = (busiest(owners), busiest(&plan.target.owners));
    let rate: f64 = owners.slots[member]
        .iter()
        .map(|&slot| latest.rates[slot as usize])
        .sum();
    let chance = 4.0 / (rate * window.as_secs_f64()).sqrt();
    let share = 1.0 - after / before;
    Ok(match share > LEAST_EVENING + chance {
        true => (
            moving(Reason::Uneven { share }, estimate, &plan),
            Some(plan),
        ),
        false => (Reason::KeepsUp.into(), None),
    })
}

fn moving(reason: Reason, estimate: &Estimate, plan: &Plan) -> Decision {
    let (before, after) = (&estimate.shape.owners, &plan.target.owners);
    Decision {
        reason,
        assignment: Some(after.clone()),
        moved: Diff::new(before, after).moved(),
        peak: estimate.peak(before),
    }
}
