//! The checks that the fuzz targets share.

use assignor::protocol::{JoinedMember, MemberAssignment, Round, Subscription};
use assignor::{Assignment, Assignor, Group, Member, Topic};

/// The most memory that a decoder may hold for each byte of its input. The worst case is an empty
/// topic name: two bytes on the wire, and a `String` in a vector that is being doubled.
const DECODER_BYTES_PER_BYTE: usize = 48;
/// A round also lays out the partitions of each name, and runs a strategy on them.
const ROUND_BYTES_PER_BYTE: usize = 512;

const IDS: [&str; 4] = ["C2", "C0", "C3", "C1"];
/// Ends one member's bytes. It never occurs in UTF-8.
const SEPARATOR: u8 = 0xfd;

/// Splits an input into one piece for each of up to four members.
pub fn pieces(input: &[u8]) -> Vec<&[u8]> {
    input.splitn(IDS.len(), |&byte| byte == SEPARATOR).collect()
}

/// Runs a decoder, and panics if its peak memory is out of proportion to its input.
pub fn in_proportion<T>(input: &[u8], decode: impl FnOnce() -> T) -> T {
    within(1024 + DECODER_BYTES_PER_BYTE * input.len(), decode)
}

fn within<T>(limit: usize, work: impl FnOnce() -> T) -> T {
    let mut result = None;
    let peak = allocation_counter::measure(|| result = Some(work())).bytes_max;
    assert!(
        peak <= limit as u64,
        "{peak} bytes held, of {limit} allowed"
    );
    result.expect("the work has run")
}

/// Leads a round of members that sent these bytes. It must skip exactly those that do not decode,
/// and send the rest what the strategy gives when their decoded subscriptions are passed to it.
pub fn check_round(strategy: &dyn Assignor, members: &[&[u8]]) {
    let members = || IDS.into_iter().zip(members.iter().copied());
    let size: usize = members().map(|(_, bytes)| bytes.len()).sum();
    let (round, plan) = within(32_768 + ROUND_BYTES_PER_BYTE * size, || {
        let joined = members().map(|(id, bytes)| JoinedMember::new(id, None, bytes));
        let round = Round::skipping_unreadable(strategy, 9, joined);
        let plan = round.assign(round.topics().map(topic)).unwrap();
        (round, plan)
    });
    assert!(!plan.needs_rejoin(round.topics().map(topic)));
    assert_eq!(plan.encoded_assignments().len(), members().count());

    let mut readable = Vec::new();
    for (id, bytes) in members() {
        let skipped = round.skipped().find(|&(skipped, _)| skipped == id);
        let decoded = Subscription::decode(bytes);
        assert_eq!(skipped.map(|(_, cause)| cause), decoded.as_ref().err());
        readable.extend(decoded.map(|subscription| (id, subscription)));
    }
    let expected = assign_decoded(strategy, &readable);
    for (id, bytes) in plan.encoded_assignments() {
        let share = expected.member(id).map(|share| share.to_partitions());
        let received = MemberAssignment::decode(bytes).unwrap();
        assert_eq!(received.partitions(), &share.unwrap_or_default());
    }
}

fn assign_decoded(strategy: &dyn Assignor, members: &[(&str, Subscription)]) -> Assignment {
    let names = Subscription::new(members.iter().flat_map(|(_, member)| member.topics()));
    let plain = members.iter().map(|(id, member)| {
        Member::new(*id, member.topics()).with_rack(member.rack().unwrap_or_default())
    });
    let group = Group::new(names.topics().map(topic), plain).unwrap();
    let claims = members.iter().map(|(id, it)| (id, it.claim(strategy)));
    let previous = Assignment::from_claims(&group, claims).unwrap();
    strategy.assign(&group, &previous).unwrap()
}

/// Metadata made up from the name, so that whatever names the fuzzer invents mostly exist.
fn topic(name: &str) -> Topic {
    let partitions = (name.len() + 3) % 6;
    let racks = (0..partitions).map(|partition| [["a", "b", "\0"][partition % 3]]);
    Topic::new(name, partitions as i32).with_racks(racks)
}
