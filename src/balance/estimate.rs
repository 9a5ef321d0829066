//! Costs and speeds, from the lessons of all stretches.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::sampler::{Problem, Row, sample};
use super::shape::{Shape, readers};
use super::stretch::Lesson;
use super::workload::{Workload, given_weights, has_given_capacities, identity, mean, translate};
use crate::model::{Assignment, Group, MemberView};

/// The most that an explanation pays for breaking an equation of the latest stretch, and of an
/// earlier one, in log odds. Costs and speeds can change, and then the latest must win.
const TRUST_NOW: f64 = 60.0;
const TRUST_EARLIER: f64 = 12.0;

/// A member that never leaves old records behind is at most about this busy.
const CALM_SHARE: f64 = 0.85;

/// Once a move has failed, it is hoped to be at most this busy. A slight overload could otherwise
/// pass for a group in which all are nearly full, and the moves would stay too timid.
const HOPED_SHARE: f64 = 0.6;
const TRUST_IN_HOPE: f64 = 1.5;

/// A member that was found with few partitions is taken to be about this busy, at least.
const INHERITED_SHARE: f64 = 0.5;

/// What each partition's records cost, and how fast each member is.
///
/// Where several explanations fit, as a slow member and costly records do until something moves,
/// the figures are their mean.
#[derive(Debug)]
pub(super) struct Estimate {
    pub shape: Arc<Shape>,
    pub workload: Workload,
    /// For each slot, the seconds that a usual member takes for a record.
    pub costs: Vec<f64>,
    /// Whether some member was seen at its limit. Until then all records and members count alike.
    pub is_measured: bool,
}

impl Estimate {
    /// The lessons come newest first. It `hopes` for room in the members that keep up, if told to.
    pub fn from_lessons(lessons: &[&Lesson], hopes: bool) -> Option<Self> {
        let latest = *lessons.first()?;
        let group = &latest.shape.group;
        let members = lessons.iter().flat_map(|lesson| &lesson.equations);
        let is_measured =
            (members.flat_map(|(_, equations)| equations)).any(|equation| equation.is_full);
        let model = Model::new(latest);
        let (mut costs, mut slowness) = (model.costs.clone(), model.slowness.clone());
        if is_measured {
            let problem = model.problem(lessons, hopes);
            let (of_partitions, of_members) = sample(&problem);
            costs
                .iter_mut()
                .zip(of_partitions)
                .for_each(|(cost, factor)| *cost *= factor);
            slowness
                .iter_mut()
                .zip(of_members)
                .for_each(|(slowness, factor)| *slowness *= factor);
            calibrate(latest, &problem, &mut costs, &mut slowness);
        }
        let loads = (costs.iter().zip(&model.rates)).map(|(cost, rate)| cost * rate);
        let speeds = group.members().zip(slowness);
        let speeds = speeds.map(|(member, slowness)| (identity(member).into(), 1.0 / slowness));
        let workload = Workload {
            layout: group.layout.clone(),
            loads: loads.collect(),
            speeds: speeds.filter(|_| is_measured).collect(),
        };
        Some(Self {
            shape: latest.shape.clone(),
            workload,
            costs,
            is_measured,
        })
    }

    /// The share of its time that the busiest member would need under an assignment.
    pub fn peak(&self, assignment: &Assignment) -> Option<f64> {
        let shares = self.workload.shares(&self.shape.group, assignment);
        self.is_measured
            .then(|| shares.into_iter().fold(0.0, f64::max))
    }
}

/// The latest group before any factor applies: what the user gave, and otherwise all alike.
struct Model<'a> {
    group: &'a Group,
    given: Vec<Option<f64>>,
    rates: Vec<f64>,
    costs: Vec<f64>,
    slowness: Vec<f64>,
}

impl<'a> Model<'a> {
    fn new(latest: &'a Lesson) -> Self {
        let group = &latest.shape.group;
        let given = given_weights(group);
        let pairs = || latest.rates.iter().zip(&given);
        let given_rate = mean(pairs().filter_map(|(&rate, weight)| weight.map(|_| rate)));
        let given_rate = given_rate.unwrap_or(1.0);
        let unit = given_rate / mean(given.iter().flatten().copied()).unwrap_or(1.0);
        // A given weight stands even while its partition is idle.
        let (rates, costs) = pairs()
            .map(|(&rate, weight)| match weight {
                Some(weight) => {
                    let rate = rate.max(given_rate / 100.0);
                    (rate, weight * unit / rate)
                }
                None => (rate, 1.0),
            })
            .unzip();
        let capacity = |member: MemberView<'_>| f64::from(member.capacity());
        let usual = mean(readers(group).map(capacity)).unwrap_or(1.0);
        Self {
            slowness: group
                .members()
                .map(|member| usual / capacity(member))
                .collect(),
            group,
            given,
            rates,
            costs,
        }
    }

    fn problem(&self, lessons: &[&Lesson], hopes: bool) -> Problem {
        // A member that has left keeps its number, since its equations still tell of costs.
        let mut numbers: BTreeMap<&str, u32> =
            self.group.members().map(identity).zip(0..).collect();
        let (mut rows, mut members) = (Vec::new(), self.slowness.len() as u32);
        for (age, lesson) in lessons.iter().enumerate() {
            let Shape { group, owners } = &*lesson.shape;
            let slots = translate(&group.layout, &self.group.layout);
            let even_count = owners.slots.items().len() / readers(group).count().max(1);
            let shares = group.members().zip(owners.members());
            for ((view, share), (_, equations)) in shares.zip(&lesson.equations) {
                let member = *numbers.entry(identity(view)).or_insert_with(|| {
                    members += 1;
                    members - 1
                });
                let slowness = self.slowness.get(member as usize).unwrap_or(&1.0);
                for equation in equations {
                    let terms = equation.done.iter().map(|&(slot, rate)| {
                        let slot = slots[slot as usize]?;
                        Some((slot, f64::from(rate) * self.costs[slot as usize] * slowness))
                    });
                    let terms: Option<Vec<_>> = terms.collect();
                    let Some(terms) = terms.filter(|terms| terms.iter().any(|term| term.1 > 0.0))
                    else {
                        continue;
                    };
                    let mut add = |(least, most), error, trust| {
                        let terms = terms.clone();
                        rows.push(Row {
                            member,
                            terms,
                            least,
                            most,
                            error,
                            trust,
                        });
                    };
                    let trust = if age == 0 { TRUST_NOW } else { TRUST_EARLIER };
                    if equation.is_full {
                        add((1.0, 1.0), equation.error, trust);
                        continue;
                    }
                    add((0.0, CALM_SHARE), equation.error, trust);
                    if hopes && age == 0 {
                        add((0.0, HOPED_SHARE), 0.25, TRUST_IN_HOPE);
                    }
                    // Whoever gave a member so little, before the first look, had a reason.
                    if age + 1 == lessons.len() && share.len() + 1 < even_count {
                        add((INHERITED_SHARE, f64::MAX), 0.25, 7.0);
                    }
                }
            }
        }
        // Given weights are in one unit, so their topics share a factor.
        let layout = &self.group.layout;
        let first_given = self.given.iter().position(Option::is_some);
        let topic_of = self.given.iter().zip(0..).map(|(given, slot)| {
            layout.topic_of(given.and(first_given).map_or(slot, |first| first as u32))
        });
        Problem {
            rows,
            topic_of: topic_of.collect(),
            is_free: self.given.iter().map(Option::is_none).collect(),
            members: members as usize,
            members_are_free: !has_given_capacities(self.group),
        }
    }
}

/// Makes the latest equations hold for the means. Each explanation fits them, but a product of
/// means need not.
fn calibrate(latest: &Lesson, problem: &Problem, costs: &mut [f64], slowness: &mut [f64]) {
    let members = latest
        .equations
        .iter()
        .zip(latest.shape.owners.slots.iter());
    for (((_, equations), slots), slowness) in members.zip(slowness) {
        let Some(equation) = equations.first() else {
            continue;
        };
        let work = |&(slot, rate): &(u32, f32)| f64::from(rate) * costs[slot as usize];
        let share = *slowness * equation.done.iter().map(work).sum::<f64>();
        if share == 0.0 || !equation.is_full && share <= 1.0 {
            continue;
        }
        if slots.iter().all(|&slot| problem.is_free[slot as usize]) {
            slots.iter().for_each(|&slot| costs[slot as usize] /= share);
        } else if problem.members_are_free {
            *slowness /= share;
        }
    }
}
