//! What holds for every group, on seeded ones.

use assignor::{
    Assignment, Assignor, CoPartitioned, Diff, Group, Member, Quality, Sticky, Topic, Weighted,
    conformance,
};
use fastrand::Rng;

use crate::cases::{Case, Holders};
use crate::{counts, fresh, orders, round};

/// Groups in which most partitions have some subscriber as their owner.
fn owned_at_random(count: u64) -> impl Iterator<Item = (Case, Assignment)> {
    (0..count).map(|seed| {
        let mut rng = Rng::with_seed(seed);
        // Every twentieth group is past the sizes at which the search looks at all members.
        let members = if seed % 20 == 0 { 33..=45 } else { 3..=8 };
        let case = Case::draw(&mut rng, members, 1..=8);
        let owner = |partition| {
            let member = rng.usize(..case.members.len());
            case.may_read(member, partition).then_some(member)
        };
        let previous = case.assignment(&(0..case.partitions.len()).map(owner).collect());
        (case, previous)
    })
}

/// Looks at every move and swap, as docs/weights.md defines them.
fn has_worthwhile_exchange(case: &Case, holders: &Holders, percent: u64) -> bool {
    let utilizations = case.utilizations(holders);
    let partitions = 0..holders.len();
    partitions.clone().any(|given| {
        let (giver, weight) = (holders[given].unwrap(), case.partitions[given].1);
        let pays = |taker: usize, shifted: u64| {
            let ends_at = utilizations[taker] + shifted * case.pace(taker);
            case.may_read(taker, given) && ends_at * (100 + percent) <= utilizations[giver] * 100
        };
        let swap_pays = |returned: usize| {
            let shifted = weight.saturating_sub(case.partitions[returned].1);
            shifted * case.pace(giver) * 200 >= utilizations[giver] * percent
                && case.may_read(giver, returned)
                && pays(holders[returned].unwrap(), shifted)
        };
        (0..case.members.len()).any(|taker| pays(taker, weight))
            || partitions.clone().any(swap_pays)
    })
}

#[test]
fn no_exchange_is_left_and_assigning_again_changes_nothing() {
    for (case, previous) in owned_at_random(40) {
        let group = case.group();
        for percent in [2, 10, 50] {
            let weighted = Weighted::new().with_tolerance_percent(percent);
            let result = round(&weighted, &group, &previous);
            let moved = Diff::new(&previous, &result).moved() > 0;
            let margin = u64::from(if moved { percent / 2 } else { percent });
            let holders = case.holders(&result);
            assert!(
                !has_worthwhile_exchange(&case, &holders, margin),
                "{case:?}"
            );
            assert_eq!(round(&weighted, &group, &result), result);
        }
    }
}

#[test]
fn a_cooperative_rebalance_reaches_the_eager_result_in_two_rounds() {
    let cooperative = Weighted::new().cooperative();
    for (case, previous) in owned_at_random(40) {
        let group = case.group();
        let second = round(
            &cooperative,
            &group,
            &round(&cooperative, &group, &previous),
        );
        assert_eq!(second, round(&Weighted::new(), &group, &previous));
        assert!(second.members().all(|share| share.user_data().is_none()));
    }
}

#[test]
fn every_way_to_wrap_it_conforms() -> Result<(), conformance::Failure> {
    let joined = || CoPartitioned::new(Weighted::new());
    conformance::check_seeds(joined(), 0..30)?;
    conformance::check_seeds(joined().cooperative(), 30..60)?;
    conformance::check_seeds(CoPartitioned::new(Weighted::new().cooperative()), 60..90)?;
    conformance::check_seeds(Weighted::new().with_tolerance_percent(0), 90..120)
}

#[test]
fn equal_weights_and_no_weights_spread_by_count() {
    for (mut case, previous) in owned_at_random(40) {
        case.members.iter_mut().for_each(|it| it.capacity = 3);
        for weight in [0, 7, u64::MAX] {
            case.partitions.iter_mut().for_each(|it| it.1 = weight);
            let group = case.group();
            let squares = |result| Quality::of(&group, &result).sum_of_squared_loads();
            let best = squares(round(&Sticky::new(), &group, &previous));
            assert_eq!(squares(fresh(&group)), best);
        }
    }
    for weight in [0, 7] {
        let before = fresh(&orders(&[weight; 100], &[1; 3]));
        let after = round(&Weighted::new(), &orders(&[weight; 100], &[1; 4]), &before);
        assert_eq!(counts(&after), [25; 4]);
        assert_eq!(
            counts(&fresh(&orders(&[weight; 12], &[1, 2, 3]))),
            [2, 4, 6]
        );
    }
}

#[test]
fn a_joiner_gets_work_even_when_one_hot_partition_sets_the_peak() {
    for seed in 0..40 {
        let mut rng = Rng::with_seed(seed);
        let members = rng.usize(2..8);
        let mut weights = Vec::from_iter((0..members * 6).map(|_| rng.u64(50..150)));
        let rest: u64 = weights.iter().sum();
        weights.push(1_000_000);
        let before = fresh(&orders(&weights, &vec![1; members]));
        let group = orders(&weights, &vec![1; members + 1]);
        let after = round(&Weighted::new(), &group, &before);
        let joiner = group.weight_of(after.members().last().unwrap());
        assert!(joiner > 0.8 * rest as f64 / members as f64, "{after}");
    }
}

#[test]
fn the_largest_weights_and_capacities_do_not_overflow() {
    const MAX: u64 = u64::MAX;
    let group = orders(&[MAX, MAX - 1, MAX / 2, MAX / 2, MAX / 2, MAX / 2], &[1; 4]);
    assert_eq!(counts(&fresh(&group)), [1, 1, 2, 2]);
    let group = orders(&[MAX; 6], &[u32::MAX, u32::MAX / 2, 1]);
    assert_eq!(counts(&fresh(&group)), [4, 2, 0]);
    for seed in 0..50 {
        let mut rng = Rng::with_seed(seed);
        let weights = Vec::from_iter((0..20).map(|_| MAX >> rng.choice([0, 1, 9, 63]).unwrap()));
        let capacities = Vec::from_iter((0..5).map(|_| u32::MAX >> rng.u32(..32)));
        let percent = rng.choice([0, 10, u32::MAX]).unwrap();
        let weighted = Weighted::new().with_tolerance_percent(percent);
        let group = orders(&weights, &capacities);
        let result = round(&weighted, &group, &fresh(&orders(&weights, &[1; 4])));
        assert_eq!(round(&weighted, &group, &result), result);
    }
}

#[test]
fn most_partitions_stay_in_their_rack_at_little_cost() {
    let racks = ["a", "b", "c"];
    let (mut local, mut worst) = (0, 1.0_f64);
    for seed in 0..20 {
        let mut rng = Rng::with_seed(seed);
        let topic = Topic::new("orders", 120)
            .with_weights(Vec::from_iter((0..120).map(|_| rng.u64(1..100))))
            .with_racks((0..120).map(|partition| [racks[partition % 3]]));
        let member = |at: usize| Member::new(format!("C{at}"), ["orders"]).with_rack(racks[at % 3]);
        let group = Group::new([topic], (0..6).map(member)).unwrap();
        let result = fresh(&group);
        let quality = Quality::of(&group, &result);
        let mean = group.weight_of(result.members().flatten()) / 6.0;
        local += quality.local();
        worst = worst.max(quality.peak() / mean);
    }
    // Chance alone gives a third of the 2,400.
    assert!(local > 2_000 && worst < 1.05, "{local} {worst}");
}
