//! The mean of the sparse explanations of some equations.
//!
//! A record's cost is a common scale, times a factor for its topic, one for its partition and one
//! for the member that handles it. Most factors are 1. The equations seldom say which are not, so
//! this anneals from several starts and takes the mean. The mean spreads the suspects over the
//! members, and the next equations then tell them apart.
//!
//! The seed is fixed, and the work is linear in the equations' terms.

use fastrand::Rng;

use crate::model::Lists;

/// How many terms may be visited in all, within the bounds on the starts.
const WORK: usize = 1_400_000;
const FEWEST_STARTS: usize = 4;
const MOST_STARTS: usize = 24;

/// Each start visits every factor this often while it cools, and then while it is sampled.
const COOLING_SWEEPS: usize = 50;
const SAMPLED_SWEEPS: usize = 15;

/// How much the equations count in the first sweep, beside the last.
const FIRST_WEIGHT: f64 = 0.02;

/// What is believed of a kind of factor before any equation.
struct Prior {
    /// The chance that it is not 1.
    unusual: f64,
    /// The chance that it is then below 1.
    cheaper: f64,
    /// It, or its inverse, is then between these, evenly on a log scale.
    range: (f64, f64),
}

const TOPIC: Prior = Prior {
    unusual: 0.5,
    cheaper: 0.5,
    range: (1.3, 200.0),
};
const PARTITION: Prior = Prior {
    unusual: 0.04,
    cheaper: 0.1,
    range: (2.0, 16.0),
};
const MEMBER: Prior = Prior {
    unusual: 0.15,
    cheaper: 0.1,
    range: (1.3, 6.0),
};

/// How many values a factor can jump to from 1. Smaller steps reach the others.
const JUMPS: u32 = 100;

/// Proposes new values for one kind of factor.
struct Proposer {
    range: (f64, f64),
    jumps: Vec<f64>,
    /// The log of the prior's odds for a jump from 1, corrected for how often each way is proposed.
    odds: f64,
}

impl Proposer {
    fn new(prior: &Prior) -> Self {
        let (low, high) = prior.range;
        let cheaper = (prior.cheaper * f64::from(JUMPS)) as u32;
        let sizes = |count: u32| {
            (0..count).map(move |step| {
                low * (high / low).powf((f64::from(step) + 0.5) / f64::from(count))
            })
        };
        Self {
            range: prior.range,
            jumps: sizes(cheaper)
                .map(f64::recip)
                .chain(sizes(JUMPS - cheaper))
                .collect(),
            odds: (prior.unusual / (1.0 - prior.unusual) / 2.0).ln(),
        }
    }

    /// A new value, and the log of its odds over the old one.
    fn propose(&self, old: f64, rng: &mut Rng) -> (f64, f64) {
        if old == 1.0 {
            return (self.jumps[rng.u32(..JUMPS) as usize], self.odds);
        }
        if rng.bool() {
            return (1.0, -self.odds);
        }
        let (new, (low, high)) = (old * nudge(rng), self.range);
        let is_possible = (low..high).contains(&new.max(1.0 / new)) && (new < 1.0) == (old < 1.0);
        (if is_possible { new } else { old }, 0.0)
    }
}

/// A factor near 1, which is as likely as its inverse.
fn nudge(rng: &mut Rng) -> f64 {
    let size = 1.0 + 0.6 * rng.f64() * rng.f64();
    if rng.bool() { size } else { 1.0 / size }
}

/// A member's share of time: the sum of its terms, times its own factor and the scale.
pub(super) struct Row {
    pub member: u32,
    /// Each is a partition, and its work if all factors are 1.
    pub terms: Vec<(u32, f64)>,
    /// The share is believed to be between these.
    pub least: f64,
    pub most: f64,
    pub error: f64,
    /// The most that breaking it can cost, in log odds. What was true once may not be now.
    pub trust: f64,
}

impl Row {
    /// The negative log of the likelihood of a share. It has heavy tails.
    fn loss(&self, share: f64) -> f64 {
        let nearest = share.clamp(self.least, self.most);
        if nearest == share {
            return 0.0;
        }
        // This is close to the log of their ratio, and costs much less.
        let miss = 2.0 * (share - nearest).abs() / ((share + nearest) * self.error);
        let loss = if miss < 2.0 {
            miss * miss / 2.0
        } else {
            2.0 * miss - 2.0
        };
        loss.min(self.trust)
    }
}

pub(super) struct Problem {
    pub rows: Vec<Row>,
    /// Each partition's topic. Topics that share a factor have one number.
    pub topic_of: Vec<u32>,
    /// Whether each partition has a factor of its own.
    pub is_free: Vec<bool>,
    pub members: usize,
    pub members_are_free: bool,
}

/// The mean of each partition's factors with the scale, and of each member's factor.
pub(super) fn sample(problem: &Problem) -> (Vec<f64>, Vec<f64>) {
    let mut chain = Chain::new(problem);
    let terms = chain.of_partition.items().len() + problem.topic_of.len();
    let sweeps = COOLING_SWEEPS + SAMPLED_SWEEPS;
    let starts = (WORK / (terms * sweeps).max(1)).clamp(FEWEST_STARTS, MOST_STARTS);
    let part = 1.0 / (starts * SAMPLED_SWEEPS) as f64;
    let (mut costs, mut slowness) = (
        vec![0.0; problem.topic_of.len()],
        vec![0.0; problem.members],
    );
    for _ in 0..starts {
        chain.restart();
        for sweep in 0..sweeps {
            let heat = COOLING_SWEEPS.saturating_sub(sweep) as f64 / COOLING_SWEEPS as f64;
            chain.sweep(FIRST_WEIGHT.powf(heat));
            if sweep >= COOLING_SWEEPS {
                for (partition, cost) in costs.iter_mut().enumerate() {
                    *cost += part * chain.scale * chain.cost(partition);
                }
                for (mean, factor) in slowness.iter_mut().zip(&chain.members) {
                    *mean += part * factor;
                }
            }
        }
    }
    (costs, slowness)
}

/// One explanation, which changes by Metropolis steps.
struct Chain<'a> {
    problem: &'a Problem,
    rng: Rng,
    for_topics: Proposer,
    for_partitions: Proposer,
    for_members: Proposer,
    /// The rows that each partition is in, with its term there.
    of_partition: Lists<(u32, f64)>,
    of_member: Lists,
    of_topic: Lists,
    scale: f64,
    topics: Vec<f64>,
    partitions: Vec<f64>,
    members: Vec<f64>,
    /// Each row's share and loss under the present factors.
    shares: Vec<f64>,
    losses: Vec<f64>,
    /// The rows that a proposal would change, with their new shares.
    changes: Vec<(u32, f64)>,
    /// For each row, what a topic adds to its work. All are 0 between steps.
    rises: Vec<f64>,
    /// How much the equations count now.
    weight: f64,
}

impl<'a> Chain<'a> {
    fn new(problem: &'a Problem) -> Self {
        let rows = problem.rows.iter().zip(0..);
        let terms = rows.clone().flat_map(|(row, number)| {
            (row.terms.iter()).map(move |&(partition, work)| (partition, (number, work)))
        });
        let members = rows.map(|(row, number)| (row.member, number));
        let topics = problem.topic_of.iter().max().map_or(0, |last| last + 1);
        Self {
            problem,
            rng: Rng::with_seed(0),
            for_topics: Proposer::new(&TOPIC),
            for_partitions: Proposer::new(&PARTITION),
            for_members: Proposer::new(&MEMBER),
            of_partition: Lists::grouped(problem.topic_of.len() as u32, terms),
            of_member: Lists::grouped(problem.members as u32, members),
            of_topic: Lists::positions(&problem.topic_of, topics),
            scale: 1.0,
            topics: vec![1.0; topics as usize],
            partitions: vec![1.0; problem.topic_of.len()],
            members: vec![1.0; problem.members],
            shares: vec![0.0; problem.rows.len()],
            losses: vec![0.0; problem.rows.len()],
            changes: Vec::new(),
            rises: vec![0.0; problem.rows.len()],
            weight: 1.0,
        }
    }

    fn cost(&self, partition: usize) -> f64 {
        self.topics[self.problem.topic_of[partition] as usize] * self.partitions[partition]
    }

    /// Sets all factors to 1, and the scale so that some row's share is between 0.3 and 1.
    fn restart(&mut self) {
        for factors in [&mut self.topics, &mut self.partitions, &mut self.members] {
            factors.fill(1.0);
        }
        let work = |row: &Row| row.terms.iter().map(|&(_, work)| work).sum::<f64>();
        let rows = &self.problem.rows;
        let some_work = rows
            .get(self.rng.u32(..rows.len().max(1) as u32) as usize)
            .map_or(1.0, work);
        self.scale = (0.3 + 0.7 * self.rng.f64()) / some_work;
        for (number, row) in rows.iter().enumerate() {
            self.shares[number] = self.scale * work(row);
            self.losses[number] = row.loss(self.shares[number]);
        }
    }

    fn sweep(&mut self, weight: f64) {
        self.weight = weight;
        self.step_scale();
        if self.topics.len() > 1 {
            (0..self.of_topic.len()).for_each(|topic| self.step_topic(topic));
        }
        if self.problem.members_are_free {
            (0..self.members.len()).for_each(|member| self.step_member(member));
        }
        // A fixed order would favour the first partitions as suspects.
        for _ in 0..self.partitions.len() {
            let partition = self.rng.u32(..self.partitions.len() as u32) as usize;
            if self.problem.is_free[partition] {
                self.step_partition(partition);
            }
        }
    }

    fn step_scale(&mut self) {
        let ratio = nudge(&mut self.rng);
        let shares = (0..).zip(&self.shares);
        self.changes
            .extend(shares.map(|(row, share)| (row, share * ratio)));
        if self.accepts(0.0) {
            self.scale *= ratio;
        }
    }

    fn step_topic(&mut self, topic: u32) {
        let old = self.topics[topic as usize];
        let (new, odds) = self.for_topics.propose(old, &mut self.rng);
        for &partition in &self.of_topic[topic] {
            let rise = self.scale * (new - old) * self.partitions[partition as usize];
            for &(row, work) in &self.of_partition[partition] {
                if self.rises[row as usize] == 0.0 && rise * work != 0.0 {
                    self.changes.push((row, 0.0));
                }
                self.rises[row as usize] += rise * work;
            }
        }
        for (row, rise) in &mut self.changes {
            *rise = std::mem::take(&mut self.rises[*row as usize]);
        }
        self.add_to_shares();
        if self.accepts(odds) {
            self.topics[topic as usize] = new;
        }
    }

    fn step_member(&mut self, member: usize) {
        let old = self.members[member];
        let (new, odds) = self.for_members.propose(old, &mut self.rng);
        let rows = self.of_member[member as u32].iter();
        self.changes
            .extend(rows.map(|&row| (row, self.shares[row as usize] * new / old)));
        if self.accepts(odds) {
            self.members[member] = new;
        }
    }

    fn step_partition(&mut self, partition: usize) {
        let old = self.partitions[partition];
        let (new, odds) = self.for_partitions.propose(old, &mut self.rng);
        let rise = self.scale * self.cost(partition) * (new / old - 1.0);
        let terms = self.of_partition[partition as u32].iter();
        self.changes
            .extend(terms.map(|&(row, work)| (row, rise * work)));
        self.add_to_shares();
        if self.accepts(odds) {
            self.partitions[partition] = new;
        }
    }

    /// Turns changes in the rows' work into their new shares.
    fn add_to_shares(&mut self) {
        for (row, value) in &mut self.changes {
            let factor = self.members[self.problem.rows[*row as usize].member as usize];
            *value = self.shares[*row as usize] + *value * factor;
        }
    }

    /// Decides on the proposed changes, makes them if it accepts, and clears them.
    fn accepts(&mut self, odds: f64) -> bool {
        let loss = |&(row, share): &(u32, f64)| self.problem.rows[row as usize].loss(share);
        let rise = |change: &(u32, f64)| loss(change) - self.losses[change.0 as usize];
        let gain = odds - self.weight * self.changes.iter().map(rise).sum::<f64>();
        let accepts = gain >= 0.0 || gain > -12.0 && self.rng.f64() < gain.exp();
        if accepts {
            for change in &self.changes {
                self.shares[change.0 as usize] = change.1;
                self.losses[change.0 as usize] = loss(change);
            }
        }
        self.changes.clear();
        accepts
    }
}
