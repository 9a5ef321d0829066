//! `Weighted` beside the optimum of OR-tools, and beside three simpler strategies.
//!
//! Every ratio is to the solver's proven lower bound, so it can only overstate the distance.
//! `--nocapture` shows the table that docs/weights.md publishes.

#[path = "../../../../tests/weighted/cases.rs"]
mod cases;
mod solver;

use std::cmp::Reverse;

use assignor::{Assignment, Assignor, RoundRobin, Sticky, Weighted};
use fastrand::Rng;

use cases::{Case, Holders, moves};
use solver::Solver;

type Strategy = fn(&Case, &Assignment) -> Assignment;

const STRATEGIES: [(&str, Strategy); 4] = [
    ("weighted", |case, old| run(Weighted::new(), case, old)),
    ("sticky", |case, old| run(Sticky::new(), case, old)),
    ("roundrobin", |case, old| run(RoundRobin::new(), case, old)),
    ("heaviest first", |case, _| heaviest_first(case)),
];

fn run(assignor: impl Assignor, case: &Case, previous: &Assignment) -> Assignment {
    assignor.assign(&case.group(), previous).unwrap()
}

/// The textbook greedy rule, from scratch each time.
fn heaviest_first(case: &Case) -> Assignment {
    let mut order: Vec<usize> = (0..case.partitions.len()).collect();
    order.sort_by_key(|&partition| Reverse(case.partitions[partition].1));
    let mut holders: Holders = vec![None; order.len()];
    for partition in order {
        let (weight, utilizations) = (case.partitions[partition].1, case.utilizations(&holders));
        holders[partition] = (0..case.members.len())
            .filter(|&member| case.may_read(member, partition))
            .min_by_key(|&member| utilizations[member] + weight * case.pace(member));
    }
    case.assignment(&holders)
}

/// One strategy's figures, with an entry for each group.
#[derive(Default)]
struct Figures {
    fresh: Vec<f64>,
    after: Vec<f64>,
    moves: Vec<f64>,
    /// These are 1 for a group in which noise moves anything, and else 0.
    restless_fresh: Vec<f64>,
    restless_after: Vec<f64>,
}

fn mean(figures: &[f64]) -> f64 {
    figures.iter().sum::<f64>() / figures.len() as f64
}

fn worst(figures: &[f64]) -> f64 {
    figures.iter().copied().fold(0.0, f64::max)
}

#[test]
fn weighted_stays_near_the_optimum() {
    let groups = if harness::whole_matrix() { 1_000 } else { 100 };
    let mut solver = Solver::start();
    let mut table = STRATEGIES.map(|_| Figures::default());
    let (mut fewest_moves, mut gaps) = (Vec::new(), Vec::new());
    for seed in 0..groups {
        let mut rng = Rng::with_seed(seed);
        let first = Case::draw(&mut rng, 3..=8, 2..=9);
        let second = first.changed(&mut rng);
        let noisy = [&first, &second].map(|case| case.with_noise(&mut rng));
        for ((name, strategy), figures) in STRATEGIES.iter().zip(&mut table) {
            let fresh = strategy(&first, &Assignment::default());
            let after = strategy(&second, &fresh);
            let mut ratio = |case: &Case, result| {
                let holders = case.holders(result);
                let optimum = solver.peak(case, &holders);
                assert!(optimum.bound <= case.peak(&holders), "seed {seed}");
                gaps.push(optimum.best as f64 / optimum.bound as f64);
                case.peak(&holders) as f64 / optimum.bound as f64
            };
            figures.fresh.push(ratio(&first, &fresh));
            figures.after.push(ratio(&second, &after));
            let is_restless = |case, result| f64::from(strategy(case, result) != *result);
            figures.restless_fresh.push(is_restless(&noisy[0], &fresh));
            figures.restless_after.push(is_restless(&noisy[1], &after));
            let (owners, result) = (second.holders(&fresh), second.holders(&after));
            let moved = moves(&owners, &result);
            figures.moves.push(moved as f64);
            if *name == "weighted" {
                let fewest = (moved > 0).then(|| solver.moves(&second, &owners, &result).bound);
                fewest_moves.push(fewest.unwrap_or(0) as f64);
            }
        }
    }

    println!("| Strategy | Fresh | After a change | Moves | Noise: fresh, after |");
    for ((name, _), it) in STRATEGIES.iter().zip(&table) {
        let [fresh, after] =
            [&it.fresh, &it.after].map(|it| format!("{:.3}, {:.3}", mean(it), worst(it)));
        let noise = [&it.restless_fresh, &it.restless_after].map(|it| 100.0 * mean(it));
        let (moves, [early, late]) = (mean(&it.moves), noise);
        println!("| {name} | {fresh} | {after} | {moves:.2} | {early:.1}%, {late:.1}% |");
    }
    let ours = &table[0];
    let moves_ratio = mean(&ours.moves) / mean(&fewest_moves);
    println!("On {groups} groups, weighted makes {moves_ratio:.3} times the fewest moves.");
    println!(
        "The solver's best peak is {:.3} times its bound on average.",
        mean(&gaps)
    );

    assert!(mean(&ours.fresh) <= 1.01 && worst(&ours.fresh) <= 1.10);
    assert!(mean(&ours.after) <= 1.03 && worst(&ours.after) <= 1.15);
    assert!(moves_ratio <= 1.25);
    assert!(mean(&ours.restless_fresh) <= 0.02 && mean(&ours.restless_after) <= 0.02);
}
