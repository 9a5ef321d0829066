//! Any text as the rack from which the broker's `weighted` plug-in takes its weights.

#![no_main]

use assignor::{Assignment, Assignor, Group, Member, Topic, rack_weights, verify};
use assignor_fuzz::in_proportion;

/// The id of 16 zero bytes.
const TOPIC: &str = "AAAAAAAAAAAAAAAAAAAAAA";

libfuzzer_sys::fuzz_target!(|input: &str| {
    // The frames take a fuzzer past the mark and the topic's id at once.
    check(input);
    check(&format!("assignor-weights/1:{input}."));
    let (head, tail) = input.split_once(':').unwrap_or(("AKAB", input));
    check(&format!("assignor-weights/1:{head}:{TOPIC}{tail}."));
});

fn check(rack: &str) {
    let readers = ["C0", "C1", "C2"].map(|id| Member::new(id, [TOPIC]));
    let helper = Member::new("helper", [""; 0]).with_rack(rack);
    let members = readers.into_iter().chain([helper]);
    let Ok(group) = Group::new([Topic::new(TOPIC, 7)], members) else {
        assert!(rack.len() > rack_weights::MAX_BYTES);
        return;
    };
    // The result holds a copy of the group, which takes about as much as 100 bytes are allowed.
    let allowance = [rack.as_bytes(), &[0; 100]].concat();
    let Some((weighted, strategy)) = in_proportion(&allowance, || rack_weights::read(&group))
    else {
        return;
    };
    assert!(rack_weights::is_marked(rack));
    let previous = Assignment::default();
    let result = strategy.assign(&weighted, &previous).unwrap();
    verify(&group, &previous, &result, strategy.protocol()).unwrap();
    assert_eq!(strategy.assign(&weighted, &result).unwrap(), result);
}
