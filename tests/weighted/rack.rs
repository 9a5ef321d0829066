//! Weights and capacities on their way through a member's rack.

use assignor::{Error, Group, Member, Topic, rack_weights};

/// The id of the bytes 240 to 255, by Python's `urlsafe_b64encode`.
const ID: &str = "8PHy8_T19vf4-fr7_P3-_w";

fn id_bytes(_name: &str) -> Option<[u8; 16]> {
    Some(std::array::from_fn(|at| 240 + at as u8))
}

fn members(topic: &str, capacities: &[u32]) -> Vec<Member> {
    let member = |(at, &capacity)| Member::new(format!("C{at}"), [topic]).with_capacity(capacity);
    capacities.iter().enumerate().map(member).collect()
}

fn written(weights: &[u64], capacities: &[u32]) -> Result<String, Error> {
    let topic = Topic::new("orders", weights.len() as i32).with_weights(weights.iter().copied());
    let group = Group::new([topic], members("orders", capacities)).unwrap();
    rack_weights::write(&group, 10, id_bytes)
}

/// The weights and the readers' capacities that a broker finds, beside members with these racks.
fn read(racks: &[&str], partitions: i32, readers: usize) -> Option<(Vec<f64>, Vec<u32>)> {
    let helper = |(at, &rack): (_, &&str)| Member::new(format!("H{at}"), [""; 0]).with_rack(rack);
    let mut all = members(ID, &vec![1; readers]);
    all.extend(racks.iter().enumerate().map(helper));
    let group = Group::new([Topic::new(ID, partitions)], all).unwrap();
    let (group, _) = rack_weights::read(&group)?;
    let weight = |partition| group.topic(ID).unwrap().effective_weight(partition);
    let capacity = |at| group.member(&format!("C{at}")).unwrap().capacity();
    Some((
        (0..partitions).map(weight).collect(),
        (0..readers).map(capacity).collect(),
    ))
}

/// Worked by hand, with Python for the hash of C1. Weights travel in thousandths: 1,000 is 250 << 2,
/// or code 506, and 2,000 is code 634.
const VERSION_1: &str = "assignor-weights/1:AKACCQ9_B7WnAD:8PHy8_T19vf4-fr7_P3-_wH6AAJ6.";

#[test]
fn the_text_is_as_documented() {
    assert_eq!(written(&[1, 0, 2], &[2, 3, 2]).unwrap(), VERSION_1);
    assert!(rack_weights::is_marked(VERSION_1) && !rack_weights::is_marked("us-east-1a"));
    let expected = (vec![1000.0, 0.0, 2000.0], vec![2, 3, 2]);
    assert_eq!(read(&[VERSION_1], 3, 3), Some(expected));
}

#[test]
fn a_new_partition_has_the_mean_weight_and_a_new_member_the_median_capacity() {
    let expected = (vec![1000.0, 0.0, 2000.0, 1000.0], vec![2, 3, 2, 2]);
    assert_eq!(read(&[VERSION_1], 4, 4), Some(expected));
}

#[test]
fn ratios_survive_to_within_the_stated_rounding() {
    let mut rng = fastrand::Rng::with_seed(1);
    for highest_bit in [1, 8, 27, 40, 63] {
        let mut number = |bit: u32| rng.u64(1 << bit.saturating_sub(20)..=u64::MAX >> (63 - bit));
        let weights = Vec::from_iter((0..200).map(|_| number(highest_bit)));
        let capacities = Vec::from_iter((0..50).map(|_| number(highest_bit.min(31)) as u32));
        let rack = written(&weights, &capacities).unwrap();
        let (read_weights, read_capacities) = read(&[&rack], 200, 50).unwrap();
        let scale = read_weights[0] / weights[0] as f64;
        for (&given, found) in weights.iter().zip(read_weights) {
            assert!(
                (found / given as f64 / scale - 1.0).abs() < 0.008,
                "{given}"
            );
        }
        for (&given, found) in capacities.iter().zip(read_capacities) {
            assert!((f64::from(found) / f64::from(given) - 1.0).abs() < 0.004);
        }
    }
    let (extremes, _) = read(&[&written(&[u64::MAX, 1], &[1]).unwrap()], 2, 1).unwrap();
    assert_eq!(extremes[1], 1.0, "a light partition is not an idle one");
}

#[test]
fn the_limit_is_as_stated() {
    let most = (rack_weights::MAX_BYTES - 24 - 23) / 2;
    let rack = written(&vec![5; most], &[1]).unwrap();
    assert!(read(&[&rack], most as i32, 1).is_some());
    assert_eq!(
        written(&vec![5; most + 1], &[1]).unwrap_err().to_string(),
        "the group goes past the limit of 32000 bytes of weights in a rack"
    );
    assert_eq!(read(&[&rack.replace('.', "AB.")], most as i32, 1), None);
    assert!(written(&[5; 10_000], &Vec::from_iter(1..=1_000)).is_ok());
}

#[test]
fn a_rack_that_is_damaged_or_of_another_version_or_group_is_passed_over() {
    let mut racks = Vec::from_iter((0..VERSION_1.len()).map(|end| VERSION_1[..end].to_owned()));
    for (good, bad) in [
        ("/1:", "/2:"),
        ("AKAC", "AKAA"),
        ("WnAD", "WnA"),
        ("J6.", "J."),
        ("J6", "é"),
        ("8PHy", "8PHz"),
    ] {
        racks.push(VERSION_1.replace(good, bad));
    }
    for rack in &racks {
        assert_eq!(read(&[rack], 3, 3), None, "{rack}");
        assert_eq!(read(&[rack, VERSION_1], 3, 3), read(&[VERSION_1], 3, 3));
    }
}
