//! The weight that each partition counts as, in whole numbers.

use super::traffic::{Float, Traffic};
use super::{Layout, Topic};

/// Weights are kept in thousandths, so that a low rate or a mean is not rounded away.
const THOUSANDTHS: u64 = 1000;

#[derive(Clone, Debug)]
pub(crate) struct Weights {
    /// What each topic was given. This is empty if no topic has a weight or a rate.
    given: Vec<Traffic>,
    /// Each slot's weight, times `scale`. This is empty when `given` is.
    of_slot: Vec<u64>,
    scale: u64,
}

impl Default for Weights {
    fn default() -> Self {
        Self {
            given: Vec::new(),
            of_slot: Vec::new(),
            scale: 1,
        }
    }
}

impl Weights {
    /// Works out the weights of `topics`, which are those of `layout`.
    pub fn new(topics: &[&Topic], layout: &Layout) -> Self {
        if !topics.iter().any(|topic| topic.traffic.is_known()) {
            return Self::default();
        }
        let given: Vec<Traffic> = topics.iter().map(|topic| topic.traffic.clone()).collect();
        let sizes = (0..layout.topic_count()).map(|topic| layout.size(topic) as usize);
        let fits = |(traffic, size): (&Traffic, usize)| {
            let mut weights = (0..size).filter_map(|partition| traffic.weights.get(partition));
            weights.all(|weight| weight.checked_mul(THOUSANDTHS).is_some())
        };
        let all_fit = given.iter().zip(sizes.clone()).all(fits);
        let scale = if all_fit { THOUSANDTHS } else { 1 };
        let per_record = weight_of_a_record(&given, layout) * scale as f64;
        let mut known = Vec::with_capacity(layout.slot_count() as usize);
        for (traffic, size) in given.iter().zip(sizes) {
            if traffic.weights.is_known() {
                known.extend((0..size).map(|at| Some(traffic.weights.get(at)? * scale)));
            } else {
                let scaled = |Float(rate)| (rate * per_record).round() as u64;
                known.extend((0..size).map(|at| traffic.rates.get(at).map(scaled)));
            }
        }
        Self {
            of_slot: fill_with_means(&known, layout),
            given,
            scale,
        }
    }

    /// Whether any partition was given a weight or a rate.
    pub fn are_known(&self) -> bool {
        !self.of_slot.is_empty()
    }

    /// A slot's weight, in a unit that is the same for the whole group. A sum can need 128 bits.
    #[inline]
    pub fn of_slot(&self, slot: u32) -> u64 {
        self.of_slot.get(slot as usize).copied().unwrap_or(1)
    }

    /// The weight of some slots together, in the user's unit.
    pub fn total(&self, slots: impl IntoIterator<Item = u32>) -> f64 {
        let weights = slots.into_iter().map(|slot| u128::from(self.of_slot(slot)));
        weights.sum::<u128>() as f64 / self.scale as f64
    }

    pub(super) fn given(&self, topic: u32) -> Option<&Traffic> {
        self.given.get(topic as usize)
    }
}

/// What turns a rate into the unit of the weights. It is taken from the partitions that have both,
/// or else makes the mean rate weigh the mean weight.
fn weight_of_a_record(given: &[Traffic], layout: &Layout) -> f64 {
    let (mut both, mut weights, mut rates) = ([0.0; 2], [0.0; 2], [0.0; 2]);
    let add = |sums: &mut [f64; 2], first, second| *sums = [sums[0] + first, sums[1] + second];
    for (traffic, topic) in given.iter().zip(0..) {
        for at in 0..layout.size(topic) as usize {
            let (weight, rate) = (traffic.weights.get(at), traffic.rates.get(at));
            weight
                .into_iter()
                .for_each(|weight| add(&mut weights, weight as f64, 1.0));
            match (weight, rate) {
                (Some(weight), Some(Float(rate))) => add(&mut both, weight as f64, rate),
                (None, Some(Float(rate))) => add(&mut rates, rate, 1.0),
                (_, None) => {}
            }
        }
    }
    let ratio = |[above, below]: [f64; 2]| above / below;
    let ratios = [ratio(both), ratio(weights) / ratio(rates)];
    ratios
        .into_iter()
        .find(|ratio| ratio.is_normal())
        .unwrap_or(1.0)
}

/// Gives each slot of unknown weight the mean of the known ones in its topic, or else in the group.
pub(crate) fn fill_with_means(known: &[Option<u64>], layout: &Layout) -> Vec<u64> {
    let overall = mean(known).unwrap_or(1);
    let mut weights = Vec::with_capacity(known.len());
    for slots in (0..layout.topic_count()).map(|topic| layout.slots(topic)) {
        let known = &known[slots.start as usize..slots.end as usize];
        let mean = mean(known).unwrap_or(overall);
        weights.extend(known.iter().map(|weight| weight.unwrap_or(mean)));
    }
    weights
}

fn mean(weights: &[Option<u64>]) -> Option<u64> {
    let known = weights.iter().flatten();
    let (sum, count) = known.fold((0, 0), |(sum, count), &it| {
        (sum + u128::from(it), count + 1)
    });
    (sum + count / 2).checked_div(count).map(|mean| mean as u64)
}
