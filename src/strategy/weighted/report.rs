//! What a member tells its leader in user data, and the group that the leader makes of that.
//!
//! `docs/weights.md` gives the format. A later version may only add fields at the end.

use std::borrow::Cow;

use crate::model::{Group, Partitions, Topic, Weights, limits};
use crate::wire::{PartitionList, Reader, Writer};

/// These bytes tell a report from any other strategy's user data.
const MAGIC: &[u8] = b"load";
const VERSION: i16 = 1;

/// A member's report, or with a capacity of 0 the leader's promise. It has no rates, and is `None`
/// if the wire cannot carry a name in it.
pub(super) fn write(capacity: u32, promised: &Partitions) -> Option<Vec<u8>> {
    let mut writer = Writer::default();
    writer.i16(VERSION);
    writer.i32(capacity.cast_signed());
    writer.partitions(promised.topics()).ok()?;
    writer.partitions(Partitions::new().topics()).ok()?;
    Some([MAGIC, writer.bytes()].concat())
}

/// A report, read in place.
pub(super) struct Report<'a> {
    /// This is 0 if the member does not say.
    capacity: u32,
    pub promised: PartitionList<'a>,
    measured: PartitionList<'a>,
    /// There is one for each of `measured`, in the same order.
    readings: &'a [[u8; 8]],
}

impl<'a> Report<'a> {
    /// Gives `None` for bytes that are cut short, have an impossible rate, or are no report.
    pub fn read(bytes: &'a [u8]) -> Option<Self> {
        let mut reader = Reader::new(bytes.strip_prefix(MAGIC)?);
        reader
            .i16("version")
            .ok()
            .filter(|&version| version >= VERSION)?;
        let capacity = reader.i32("capacity").ok()?.cast_unsigned();
        let promised = PartitionList::read(&mut reader, "promised partitions").ok()?;
        let measured = PartitionList::read(&mut reader, "measured partitions").ok()?;
        let count = measured.topics().map(|(_, list)| list.count()).sum();
        let readings = reader.rest().as_chunks().0.get(..count)?;
        let is_possible = |bytes| (0.0..=limits::RATE).contains(&reading(bytes).1);
        readings.iter().all(is_possible).then_some(Self {
            capacity,
            promised,
            measured,
            readings,
        })
    }

    /// Puts each of its readings in its slot, unless a later one is there.
    fn note_readings(&self, group: &Group, latest: &mut Vec<Option<(u32, f64)>>) {
        let slots = self.measured.topics().flat_map(|(name, list)| {
            let topic = group.layout.find(crate::wire::text(name));
            list.map(move |partition| group.layout.slot(topic?, partition))
        });
        for (slot, bytes) in slots.zip(self.readings) {
            let Some(slot) = slot else { continue };
            latest.resize(group.layout.slot_count() as usize, None);
            if latest[slot as usize] < Some(reading(bytes)) {
                latest[slot as usize] = Some(reading(bytes));
            }
        }
    }
}

/// The time of a reading in seconds since 1970, and its records a second.
fn reading(bytes: &[u8; 8]) -> (u32, f64) {
    let both = u64::from_be_bytes(*bytes);
    (both as u32, f32::from_bits((both >> 32) as u32).into())
}

/// The readable reports of a group, each with its member's number.
pub(super) fn reports(group: &Group) -> impl Iterator<Item = (Report<'_>, u32)> {
    let members = group.user_data.iter().zip(0..);
    members.filter_map(|(bytes, member)| Some((Report::read(bytes.as_deref()?)?, member)))
}

/// The group with the capacities and rates that its members report, where it has none of its own.
///
/// Reports name real topics, so whoever shows an assignor other topics calls this first.
pub(crate) fn informed(group: &Group) -> Cow<'_, Group> {
    let mut informed = Cow::Borrowed(group);
    let has_capacities = group.capacities.iter().any(|&capacity| capacity != 1);
    let mut latest = Vec::new();
    for (report, member) in reports(group) {
        report.note_readings(group, &mut latest);
        // Promises are read before this, and would name the wrong partitions inside a wrapper.
        if report.promised.topics().next().is_some() {
            informed.to_mut().user_data[member as usize] = None;
        }
        if report.capacity > 1 && !has_capacities {
            informed.to_mut().capacities[member as usize] = report.capacity;
        }
    }
    if !latest.is_empty() {
        let topics = group
            .topics()
            .map(Topic::from)
            .zip(0..)
            .map(|(topic, number)| {
                let rates = group
                    .layout
                    .slots(number)
                    .map(|slot| Some(latest[slot as usize]?.1));
                if topic.has_rates() {
                    topic
                } else {
                    topic.with_rates(rates)
                }
            });
        let topics: Vec<Topic> = topics.collect();
        informed.to_mut().weights = Weights::new(&Vec::from_iter(&topics), &group.layout);
    }
    informed
}
