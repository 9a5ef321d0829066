//! Weights and capacities for a broker's assignor, carried in a member's rack.
//!
//! KIP-848 has no user data, but the broker shows its assignor each member's rack. So a member
//! that reads nothing can [`write()`] what it knows of the group into its own, and the assignor can
//! [`read`] it there. The jar's `weighted` plug-in does that.
//!
//! ```
//! use assignor::{Assignment, Assignor, Group, Member, Topic, rack_weights};
//!
//! let topics = [Topic::new("orders", 3).with_weights([60, 10, 30])];
//! let known = Group::new(topics, ["C0", "C1"].map(|id| Member::new(id, ["orders"])))?;
//! let rack = rack_weights::write(&known, 10, |_name| Some([0; 16]))?;
//!
//! // The broker knows a topic only by its id.
//! let id = "AAAAAAAAAAAAAAAAAAAAAA";
//! let helper = Member::new("helper", [""; 0]).with_rack(rack);
//! let members = [Member::new("C0", [id]), Member::new("C1", [id]), helper];
//! let group = Group::new([Topic::new(id, 3)], members)?;
//! let (weighted_group, strategy) = rack_weights::read(&group).unwrap();
//! let assignment = strategy.assign(&weighted_group, &Assignment::default())?;
//! assert_eq!(assignment.owner(id, 1), assignment.owner(id, 2));
//! # Ok::<(), assignor::Error>(())
//! ```
//!
//! # The format
//!
//! Digits are those of URL-safe Base64, most significant first. A *figure* is two digits: a code
//! below 256 stands for itself, and any other for `(128 + code % 128) << (code / 128 - 1)`. Other
//! numbers are rounded to the nearest figure, which is within 0.4%.
//!
//! | Part | Text |
//! |---|---|
//! | Mark and version | `assignor-weights/1:` |
//! | Tolerance in percent | A figure |
//! | Capacity of the members that are not listed | A figure |
//! | Each listed member | The high 48 bits of its id's 64-bit FNV-1a hash in 8 digits, and its capacity as a figure |
//! | Each topic | `:`, its id as Kafka prints it, and each partition's weight as a figure |
//! | End | `.` |

use std::collections::BTreeMap;

use crate::model::{Error, Group, Topic, Weights, limits};
use crate::strategy::Weighted;

/// The longest text. It takes 24 bytes, and then 2 for each partition, 23 for each topic, and 10
/// for each member whose capacity is not the median. A Kafka string ends at 32,767 bytes.
pub const MAX_BYTES: usize = 32_000;

const MARK: &str = "assignor-weights/";
const VERSION: &str = "1:";
const DIGITS: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
const TOPIC_ID_DIGITS: usize = 22;
const MEMBER_DIGITS: usize = 8;
const FIGURE_DIGITS: usize = 2;
/// Any number of this many bits has a figure, also when it is rounded up.
const FIGURE_BITS: u32 = 37;

/// Whether a rack carries weights, readable or not, in place of the name of a place.
pub fn is_marked(rack: &str) -> bool {
    rack.starts_with(MARK)
}

/// The rack that tells a broker the weights and capacities of `group`, and the
/// [tolerance](Weighted::with_tolerance_percent) to assign it with.
///
/// `topic_id` gives the id of the topic with a name. A topic that has none is left out.
///
/// # Errors
///
/// [`Error::LimitExceeded`] if the text would be longer than [`MAX_BYTES`].
pub fn write(
    group: &Group,
    tolerance_percent: u32,
    mut topic_id: impl FnMut(&str) -> Option<[u8; 16]>,
) -> Result<String, Error> {
    let mut text = [MARK, VERSION].concat();
    let fits = |bytes| {
        let place = || "the group".to_owned();
        limits::check(bytes, MAX_BYTES, "bytes of weights in a rack", place)
    };

    let mut capacities = group.capacities.clone();
    capacities.sort_unstable();
    let median = capacities.get(capacities.len() / 2).copied().unwrap_or(1);
    push_figure(&mut text, tolerance_percent.into());
    push_figure(&mut text, median.into());
    for member in group.members().filter(|member| member.capacity() != median) {
        push_digits(&mut text, member_key(member.id()).into(), MEMBER_DIGITS);
        push_figure(&mut text, member.capacity().into());
    }

    let weight = |slot| group.weights.of_slot(slot);
    let heaviest = (0..group.layout.slot_count()).map(weight).max();
    let shift = bit_count(heaviest.unwrap_or(0)).saturating_sub(FIGURE_BITS);
    for topic in 0..group.layout.topic_count() {
        let Some(id) = topic_id(group.layout.name(topic)).map(u128::from_be_bytes) else {
            continue;
        };
        let slots = group.layout.slots(topic);
        fits(text.len() + slots.len() * FIGURE_DIGITS)?;
        text.push(':');
        // 128 bits are 21 digits and the first third of another.
        push_digits(&mut text, id >> 2, TOPIC_ID_DIGITS - 1);
        push_digits(&mut text, (id & 3) << 4, 1);
        for slot in slots {
            // Rounding up keeps a light partition from counting as an idle one.
            push_figure(&mut text, weight(slot).div_ceil(1 << shift));
        }
    }
    text.push('.');
    fits(text.len())?;
    Ok(text)
}

/// `group` with the weights and capacities in a member's rack, and the strategy to assign it with.
/// The group's topics must be named by their ids, as Kafka prints those.
///
/// Of the racks that are whole, of this version, and about any of the group's topics, that of the
/// first member counts. It is `None` if there is no such rack. A partition that the rack does not
/// mention has an [unknown weight](Topic::with_weights).
pub fn read(group: &Group) -> Option<(Group, Weighted)> {
    let mut racks = group.members().filter_map(|member| parse(member.rack()?));
    let rack = racks.find(|rack| {
        let mut ids = rack.weights.keys();
        ids.any(|id| group.layout.find(id).is_some())
    })?;

    let topics = group.topics().map(|topic| {
        let known = rack.weights.get(topic.name());
        let weight = |partition| known?.get(partition as usize).copied();
        let weights = (0..topic.partition_count()).map(weight);
        Topic::new(topic.name(), topic.partition_count()).with_weights(weights)
    });
    let topics: Vec<Topic> = topics.collect();
    let capacities = group.members().map(|member| {
        let listed = rack.capacities.get(&member_key(member.id()));
        listed.copied().unwrap_or(rack.usual_capacity)
    });
    let weighted_group = Group {
        weights: Weights::new(&Vec::from_iter(&topics), &group.layout),
        capacities: capacities.collect(),
        ..group.clone()
    };
    let strategy = Weighted::new().with_tolerance_percent(rack.tolerance_percent);
    Some((weighted_group, strategy))
}

/// What one rack says. The text states no lengths, so it costs time and memory by its size alone.
struct Rack<'a> {
    tolerance_percent: u32,
    usual_capacity: u32,
    capacities: BTreeMap<u64, u32>,
    weights: BTreeMap<&'a str, Vec<u64>>,
}

fn parse(text: &str) -> Option<Rack<'_>> {
    if text.len() > MAX_BYTES {
        return None;
    }
    let body = text.strip_prefix(MARK)?.strip_prefix(VERSION)?;
    let mut parts = body.strip_suffix('.')?.split(':');

    let (tolerance, rest) = parts.next()?.as_bytes().split_first_chunk()?;
    let (usual_capacity, members) = rest.split_first_chunk()?;
    let members = whole_chunks::<{ MEMBER_DIGITS + FIGURE_DIGITS }>(members)?;
    let capacities = members.iter().map(|member| {
        let (key, figure) = member.split_last_chunk()?;
        Some((read_digits(key)?, read_capacity(figure)?))
    });
    let weights = parts.map(|topic| {
        let (id, figures) = topic.split_at_checked(TOPIC_ID_DIGITS)?;
        let figures = whole_chunks(figures.as_bytes()).filter(|all| !all.is_empty())?;
        Some((id, figures.iter().map(read_figure).collect::<Option<_>>()?))
    });
    Some(Rack {
        tolerance_percent: saturate(read_figure(tolerance)?),
        usual_capacity: read_capacity(usual_capacity)?,
        capacities: capacities.collect::<Option<_>>()?,
        weights: weights.collect::<Option<_>>()?,
    })
}

fn whole_chunks<const N: usize>(bytes: &[u8]) -> Option<&[[u8; N]]> {
    let (chunks, rest) = bytes.as_chunks();
    rest.is_empty().then_some(chunks)
}

/// A hash in place of the id lets 1,000 members fit beside 10,000 partitions. Two of them share a
/// key in one such group of 500 million, and then share a capacity.
fn member_key(id: &str) -> u64 {
    let mix = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    id.bytes().fold(0xcbf2_9ce4_8422_2325, mix) >> 16
}

fn bit_count(number: u64) -> u32 {
    u64::BITS - number.leading_zeros()
}

fn push_figure(text: &mut String, number: u64) {
    let shift = bit_count(number).saturating_sub(8);
    let rounded = (number + (1 << shift >> 1)) >> shift;
    // A number that is rounded up to 256 carries into the next shift's first code, as it should.
    let code = u64::from(shift) * 128 + rounded;
    push_digits(text, code.into(), FIGURE_DIGITS);
}

fn read_figure(digits: &[u8; FIGURE_DIGITS]) -> Option<u64> {
    Some(match read_digits(digits)? {
        code @ ..256 => code,
        code => (128 + code % 128) << (code / 128 - 1),
    })
}

fn read_capacity(digits: &[u8; FIGURE_DIGITS]) -> Option<u32> {
    Some(saturate(read_figure(digits)?)).filter(|&capacity| capacity > 0)
}

fn saturate(number: u64) -> u32 {
    number.try_into().unwrap_or(u32::MAX)
}

fn push_digits(text: &mut String, number: u128, count: usize) {
    let digit = |place| char::from(DIGITS[(number >> (6 * place)) as usize % 64]);
    text.extend((0..count).rev().map(digit));
}

fn read_digits(digits: &[u8]) -> Option<u64> {
    digits.iter().try_fold(0, |number, digit| {
        let value = DIGITS.iter().position(|known| known == digit)?;
        Some(number << 6 | value as u64)
    })
}
