//! What a member tells its leader in user data, and the group that the leader makes of that.
//!
//! `docs/weights.md` gives the format. A later version may only add fields at the end.

use std::borrow::Cow;

use crate::model::{Group, Partitions, Topic, Weights, limits};
use crate::wire::{PartitionList, Reader, TooLong, Writer};

/// These bytes tell a report from any other strategy's user data.
const MAGIC: &[u8] = b"load";
const VERSION: i16 = 1;

/// A partition's produce rate, and when it was measured.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Reading {
    /// The records a second.
    pub rate: f32,
    /// The time of the last sample, in seconds since 1970.
    pub time: u32,
}

/// A member's report. The leader's promise has the same format, with only `promised` filled in.
#[derive(Clone, Debug, Default)]
pub(super) struct Report {
    /// This is 0 if the member does not say.
    pub capacity: u32,
    pub promised: Partitions,
    pub measured: Partitions,
    /// There is one for each of `measured`, in the same order.
    pub readings: Vec<Reading>,
}

impl Report {
    /// The bytes, or `None` if the wire cannot carry a name in the report.
    pub fn encode(&self) -> Option<Vec<u8>> {
        let write = || {
            let mut writer = Writer::default();
            writer.i16(VERSION);
            writer.i32(self.capacity.cast_signed());
            writer.partitions(self.promised.topics())?;
            writer.partitions(self.measured.topics())?;
            for reading in &self.readings {
                writer.i32(reading.rate.to_bits().cast_signed());
                writer.i32(reading.time.cast_signed());
            }
            Ok::<_, TooLong>([MAGIC, writer.bytes()].concat())
        };
        write().ok()
    }
}

/// A report, read in place.
pub(super) struct RawReport<'a> {
    pub capacity: u32,
    pub promised: PartitionList<'a>,
    measured: PartitionList<'a>,
    readings: &'a [[u8; 8]],
}

impl<'a> RawReport<'a> {
    /// Gives `None` for bytes that are cut short, have an impossible rate, or are no report.
    pub fn read(bytes: &'a [u8]) -> Option<Self> {
        let mut reader = Reader::new(bytes.strip_prefix(MAGIC)?);
        reader.i16("version").ok().filter(|&it| it >= VERSION)?;
        let capacity = reader.i32("capacity").ok()?.cast_unsigned();
        let promised = PartitionList::read(&mut reader, "promised partitions").ok()?;
        let measured = PartitionList::read(&mut reader, "measured partitions").ok()?;
        let count = measured.topics().map(|(_, list)| list.count()).sum();
        let readings = reader.rest().as_chunks().0.get(..count)?;
        let is_possible = |bytes| (0.0..=limits::RATE).contains(&f64::from(reading(bytes).rate));
        readings.iter().all(is_possible).then_some(Self {
            capacity,
            promised,
            measured,
            readings,
        })
    }

    /// The topic name, partition number and reading of each measured partition.
    pub fn readings(&self) -> impl Iterator<Item = (&'a str, i32, Reading)> + use<'a> {
        let partitions = self.measured.topics().flat_map(|(name, list)| {
            let name = crate::wire::text(name);
            list.map(move |partition| (name, partition))
        });
        let readings = partitions.zip(self.readings);
        readings.map(|((topic, partition), bytes)| (topic, partition, reading(bytes)))
    }
}

fn reading(bytes: &[u8; 8]) -> Reading {
    let both = u64::from_be_bytes(*bytes);
    Reading {
        rate: f32::from_bits((both >> 32) as u32),
        time: both as u32,
    }
}

/// The readable reports of a group, each with its member's number.
pub(super) fn reports(group: &Group) -> impl Iterator<Item = (RawReport<'_>, u32)> {
    let members = group.user_data.iter().zip(0..);
    members.filter_map(|(bytes, member)| Some((RawReport::read(bytes.as_deref()?)?, member)))
}

/// The group with the capacities and rates that its members report.
///
/// Reports name real topics, so whoever shows an assignor other topics calls this first.
pub(crate) fn informed(group: &Group) -> Cow<'_, Group> {
    informed_with(group, None)
}

/// Like [`informed`], with a newer report of rates from the leader itself.
///
/// Of several readings of a partition the latest counts. A group that was given weights or rates
/// keeps those, since their unit may be another.
pub(super) fn informed_with<'a>(group: &'a Group, own: Option<RawReport<'_>>) -> Cow<'a, Group> {
    let mut informed = Cow::Borrowed(group);
    let has_capacities = group.capacities.iter().any(|&capacity| capacity != 1);
    let mut latest: Vec<Option<Reading>> = Vec::new();
    let mut note = |report: &RawReport<'_>| {
        for (topic, partition, new) in report.readings() {
            let topic = group.layout.find(topic);
            if let Some(slot) = topic.and_then(|topic| group.layout.slot(topic, partition)) {
                latest.resize(group.layout.slot_count() as usize, None);
                let old = &mut latest[slot as usize];
                if old.is_none_or(|old| (old.time, old.rate) < (new.time, new.rate)) {
                    *old = Some(new);
                }
            }
        }
    };
    for (report, member) in reports(group) {
        note(&report);
        // Promises are read before this, and would name the wrong partitions inside a wrapper.
        if report.promised.topics().next().is_some() {
            informed.to_mut().user_data[member as usize] = None;
        }
        if report.capacity > 0 && !has_capacities {
            informed.to_mut().capacities[member as usize] = report.capacity;
        }
    }
    own.iter().for_each(note);
    if !latest.is_empty() && !group.weights.are_known() {
        let topics = group.topics().zip(0..).map(|(view, topic)| {
            let readings = group.layout.slots(topic).map(|slot| latest[slot as usize]);
            let rates = readings.map(|reading| reading.map(|it| f64::from(it.rate)));
            Topic::new(view.name(), view.partition_count()).with_rates(rates)
        });
        let topics: Vec<Topic> = topics.collect();
        informed.to_mut().weights = Weights::new(&Vec::from_iter(&topics), &group.layout);
    }
    informed
}
