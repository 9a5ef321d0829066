//! The published bounds, against an exhaustive search of small groups.

use assignor::Weighted;
use fastrand::Rng;

use crate::cases::{Case, Holders, moves};
use crate::{fresh, round};

/// Tries every assignment in which no member is above `ceiling`. `visit` gets each one's
/// utilizations and its moves from `owners`, and returns the ceiling from then on.
fn search(case: &Case, owners: &Holders, ceiling: u64, visit: impl FnMut(&[u64], usize) -> u64) {
    struct Search<'a, F>(&'a Case, &'a Holders, u64, Vec<u64>, F);

    fn place(search: &mut Search<impl FnMut(&[u64], usize) -> u64>, next: usize, moved: usize) {
        let case = search.0;
        let Some(&(_, weight)) = case.partitions.get(next) else {
            search.2 = search.4(&search.3, moved);
            return;
        };
        for member in (0..case.members.len()).filter(|&it| case.may_read(it, next)) {
            search.3[member] += weight * case.pace(member);
            if search.3[member] <= search.2 {
                let moves = search.1[next].is_some_and(|owner| owner != member);
                place(search, next + 1, moved + usize::from(moves));
            }
            search.3[member] -= weight * case.pace(member);
        }
    }
    let utilizations = vec![0; case.members.len()];
    place(
        &mut Search(case, owners, ceiling, utilizations, visit),
        0,
        0,
    );
}

fn peak_over_the_best(case: &Case, result: &Holders) -> f64 {
    let mut best = case.peak(result);
    search(case, result, best, |utilizations, _| {
        best = best.min(*utilizations.iter().max().unwrap());
        best - 1
    });
    case.peak(result) as f64 / best as f64
}

/// The fewest moves that stay within the highest and lowest utilization of `result`.
fn fewest_moves(case: &Case, owners: &Holders, result: &Holders) -> usize {
    let (peak, least) = (
        case.peak(result),
        case.utilizations(result).into_iter().min(),
    );
    let mut fewest = usize::MAX;
    search(case, owners, peak, |utilizations, moved| {
        if utilizations.iter().copied().min() >= least {
            fewest = fewest.min(moved);
        }
        peak
    });
    fewest
}

#[test]
fn small_groups_are_within_the_bounds() {
    const GROUPS: u64 = 1_000;
    let (mut ratios, mut moved, mut fewest, mut restless) = ([vec![], vec![]], 0, 0, [0, 0]);
    for seed in 0..GROUPS {
        let mut rng = Rng::with_seed(seed);
        let first = Case::draw(&mut rng, 3..=3, 2..=3);
        let second = first.changed(&mut rng);
        let before = fresh(&first.group());
        let after = round(&Weighted::new(), &second.group(), &before);
        for (phase, (case, result)) in [(&first, &before), (&second, &after)].iter().enumerate() {
            ratios[phase].push(peak_over_the_best(case, &case.holders(result)));
            let noisy = case.with_noise(&mut rng).group();
            restless[phase] += u64::from(round(&Weighted::new(), &noisy, result) != **result);
        }
        let (owners, result) = (second.holders(&before), second.holders(&after));
        moved += moves(&owners, &result);
        fewest += fewest_moves(&second, &owners, &result);
    }
    let [fresh, after] = ratios.map(|ratios| {
        let mean = ratios.iter().sum::<f64>() / ratios.len() as f64;
        (mean, ratios.into_iter().fold(0.0, f64::max))
    });
    println!("{fresh:.3?} {after:.3?}, {moved} moves for {fewest}, {restless:?} restless");
    assert!(fresh.0 <= 1.01 && fresh.1 <= 1.10);
    assert!(after.0 <= 1.03 && after.1 <= 1.15);
    assert!(moved as f64 <= 1.25 * fewest as f64);
    assert!(restless.iter().all(|&count| count <= GROUPS / 50));
}
