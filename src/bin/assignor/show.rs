//! `assignor show`: the group as it was read.

use std::collections::BTreeMap;
use std::io::Write;

use anyhow::Result;
use assignor::{Group, GroupProtocol, GroupState, Member, Partitions, Topic};

use crate::detail::DetailArgs;
use crate::input::{Input, InputArgs};
use crate::member_ids::ShortIds;
use crate::output::{self, Format, FormatArgs, count, safe};
use crate::table::Table;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    output: FormatArgs,
    #[command(flatten)]
    detail: DetailArgs,
}

pub fn run(args: Args, out: &mut dyn Write) -> Result<()> {
    let input = args.input.read()?;
    let state = &input.state;
    if args.output.format == Format::Json {
        return Ok(output::json(out, state)?);
    }
    writeln!(out, "{}\n", safe(&headline(state)))?;
    write!(out, "{}", topics(&input, args.detail))?;
    if state.members().len() > 0 {
        write!(out, "\n{}", members(&input, args.detail))?;
    }
    Ok(())
}

fn headline(state: &GroupState) -> String {
    let partitions = state.topics().map(|it| it.partition_count() as usize);
    let protocol = state.protocol().map(|protocol| match protocol {
        GroupProtocol::Consumer => "KIP-848 protocol",
        _ => "classic protocol",
    });
    let strategy = state.strategy().map(|name| format!("strategy {name}"));
    let about = [state.status(), strategy.as_deref(), protocol];
    let about = about.into_iter().flatten().collect::<Vec<_>>().join(", ");
    let name = state.name().map(|name| format!("Group {name}: "));
    let about = (!about.is_empty()).then(|| format!(" ({about})"));
    format!(
        "{}{}, {} in {}{}",
        name.unwrap_or_default(),
        count(state.members().len(), "member"),
        count(partitions.sum(), "partition"),
        count(state.topics().len(), "topic"),
        about.unwrap_or_default(),
    )
}

fn topics(input: &Input, detail: DetailArgs) -> Table {
    let (state, group, previous) = (&input.state, &input.group, &input.previous);
    let mut held = BTreeMap::<&str, Vec<i32>>::new();
    for (topic, partitions) in previous.members().flat_map(|share| share.topics()) {
        held.entry(topic).or_default().extend(partitions);
    }
    let header = [
        "TOPIC",
        "PARTITIONS",
        "SUBSCRIBERS",
        "LAG",
        "RACKS",
        "UNOWNED",
    ];
    let mut table = Table::new(header).numeric(1..4);
    for topic in state.topics() {
        let name = topic.name();
        let all = || (0..topic.partition_count()).map(|partition| (name, partition));
        let mut held = held.remove(name).unwrap_or_default();
        held.sort_unstable();
        let unowned = all().filter(|(_, partition)| held.binary_search(partition).is_err());
        table.row([
            name.to_owned(),
            topic.partition_count().to_string(),
            group
                .topic(name)
                .map_or(0, |topic| topic.subscribers().len())
                .to_string(),
            lag(state, all()),
            racks(topic, detail),
            detail.partitions(&unowned.collect()),
        ]);
    }
    table.without_empty_columns()
}

fn members(input: &Input, detail: DetailArgs) -> Table {
    let (state, group, previous) = (&input.state, &input.group, &input.previous);
    let short = ShortIds::new(state.members().map(Member::id));
    let first = state.members().next();
    let is_uniform = state
        .members()
        .all(|it| first.is_some_and(|first| first.topics().eq(it.topics())));
    let header = [
        "MEMBER",
        "INSTANCE",
        "RACK",
        "TOPICS",
        "GENERATION",
        "LOAD",
        "LAG",
        "OWNS",
        "TARGET",
    ];
    let mut table = Table::new(header).numeric(4..7);
    for member in state.members() {
        let id = member.id();
        let owned: Partitions = previous
            .member(id)
            .map(|it| it.to_partitions())
            .unwrap_or_default();
        let generation = state
            .claim(id)
            .map(|it| it.generation())
            .filter(|it| *it >= 0);
        table.row([
            if detail.full { id } else { short.get(id) }.to_owned(),
            or_dash(member.instance_id()),
            or_dash(member.rack()),
            or_dash((!is_uniform).then(|| subscription(group, member, detail))),
            or_dash(generation),
            owned.len().to_string(),
            lag(state, owned.iter()),
            detail.partitions(&owned),
            or_dash(state.target(id).map(|target| detail.partitions(target))),
        ]);
    }
    table.without_empty_columns()
}

fn subscription(group: &Group, member: &Member, detail: DetailArgs) -> String {
    match member.topics().len() {
        0 => "(none)".into(),
        _ if member.topics().eq(group.topics().map(|topic| topic.name())) => "(all)".into(),
        _ => detail.names(member.topics()),
    }
}

fn racks(topic: &Topic, detail: DetailArgs) -> String {
    let racks = (0..topic.partition_count()).flat_map(|partition| topic.racks(partition));
    let racks: std::collections::BTreeSet<&str> = racks.collect();
    or_dash((!racks.is_empty()).then(|| detail.names(racks.into_iter())))
}

/// The sum of the lags that are known.
fn lag<'a>(state: &GroupState, partitions: impl Iterator<Item = (&'a str, i32)>) -> String {
    let lags = partitions.filter_map(|(topic, partition)| state.lag(topic, partition));
    or_dash(lags.reduce(u64::saturating_add))
}

fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or("-".into(), |value| value.to_string())
}
