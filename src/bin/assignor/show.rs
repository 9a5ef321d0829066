//! `assignor show`: the group as it was read.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

use anyhow::Result;
use assignor::{GroupProtocol, GroupState, Member, Partitions, Topic};

use crate::input::{GroupList, Input, InputArgs};
use crate::numbers::figure;
use crate::output::{self, Format, FormatArgs, count, safe};
use crate::subscriptions::{list_address, one_member_of_each};
use crate::table::{DetailArgs, MemberTable, Table, or_dash};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// Print every group of the input; as JSON, in one file that the subcommands read back
    #[arg(long)]
    all_groups: bool,
    #[command(flatten)]
    output: FormatArgs,
    #[command(flatten)]
    detail: DetailArgs,
}

pub fn run(args: Args, out: &mut dyn Write) -> Result<()> {
    let is_list = args.all_groups || args.input.names_several();
    let (mut inputs, mut unreadable) = (Vec::new(), BTreeMap::new());
    if is_list {
        for (name, history) in args.input.read_all()? {
            match history.and_then(Input::new) {
                Ok(input) => inputs.push(input),
                Err(error) => _ = unreadable.insert(name.unwrap_or_default(), format!("{error:#}")),
            }
        }
    } else {
        inputs.push(args.input.read()?);
    }
    for (name, cause) in &unreadable {
        output::warning(format!("{name}: left out: {cause}"));
    }
    match args.output.format {
        Format::Json if is_list => {
            let groups = inputs.iter().map(|input| &input.history).collect();
            output::json(out, &GroupList { groups, unreadable })?;
        }
        Format::Json => output::json(out, &inputs[0].history)?,
        Format::Table => {
            for (index, input) in inputs.iter().enumerate() {
                let gap = if index > 0 { "\n" } else { "" };
                writeln!(out, "{gap}{}\n", safe(&headline(&input.state)))?;
                write!(out, "{}", topics(input, args.detail))?;
                if input.state.members().len() > 0 {
                    write!(out, "\n{}", members(input, args.detail))?;
                }
            }
        }
    }
    Ok(())
}

fn headline(state: &GroupState) -> String {
    let partitions = state.topics().map(|topic| topic.partition_count() as usize);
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
    let header = "TOPIC PARTITIONS SUBSCRIBERS RATE LAG RACKS UNOWNED";
    let mut table = Table::new(header.split(' ')).numeric(1..5);
    for topic in state.topics() {
        let name = topic.name();
        let all = || (0..topic.partition_count()).map(|partition| (name, partition));
        let mut held = held.remove(name).unwrap_or_default();
        held.sort_unstable();
        let unowned = all().filter(|(_, partition)| held.binary_search(partition).is_err());
        let subscribers = group
            .topic(name)
            .map_or(0, |topic| topic.subscribers().len());
        let rate = all()
            .filter_map(|(_, number)| topic.rate(number))
            .reduce(|a, b| a + b);
        table.row([
            name.to_owned(),
            topic.partition_count().to_string(),
            subscribers.to_string(),
            or_dash(rate.map(|rate| format!("{}/s", figure(rate)))),
            or_dash(lag(state, all())),
            racks(topic, detail),
            detail.partitions(&unowned.collect()),
        ]);
    }
    table.without_empty_columns()
}

fn members(input: &Input, detail: DetailArgs) -> Table {
    let (state, group, previous) = (&input.state, &input.group, &input.previous);
    let lists: Vec<&Member> = one_member_of_each(state).collect();
    let is_uniform = (lists.windows(2)).all(|pair| pair[0].topics().eq(pair[1].topics()));
    let subscription = |member: &&Member| match member.topics().len() {
        0 => "(none)".into(),
        _ if member.topics().eq(group.topics().map(|topic| topic.name())) => "(all)".into(),
        _ => detail.names(member.topics()),
    };
    let lists = lists.iter().filter(|_| !is_uniform);
    let subscriptions =
        BTreeMap::from_iter(lists.map(|member| (list_address(member), subscription(member))));
    let share = |member: &Member| {
        previous
            .member(member.id())
            .filter(|share| !share.is_empty())
    };
    let list =
        |partitions: &Partitions| (!partitions.is_empty()).then(|| detail.partitions(partitions));
    let is_classic =
        |member: &Member| state.member_protocol(member.id()) == Some(GroupProtocol::Classic);
    let generation = |member: &Member| {
        Some(state.claim(member.id())?.generation()).filter(|number| *number >= 0)
    };
    MemberTable::new(state, detail)
        .text("INSTANCE", Member::instance_id)
        .text("RACK", Member::rack)
        .text("PROTOCOL", |member| is_classic(member).then_some("classic"))
        .text("TOPICS", |member| subscriptions.get(&list_address(member)))
        .number("GENERATION", generation)
        .load(previous)
        .weight(group, previous)
        .number("LAG", |member| lag(state, share(member)?.iter()))
        .text("OWNS", |member| list(&share(member)?.to_partitions()))
        .text("TARGET", |member| list(state.target(member.id())?))
        .finish()
}

fn racks(topic: &Topic, detail: DetailArgs) -> String {
    let racks = (0..topic.partition_count()).flat_map(|partition| topic.racks(partition));
    let racks: BTreeSet<&str> = racks.collect();
    or_dash((!racks.is_empty()).then(|| detail.names(racks.into_iter())))
}

/// Sums the lags that are known.
fn lag<'a>(state: &GroupState, partitions: impl Iterator<Item = (&'a str, i32)>) -> Option<u64> {
    let lags = partitions.filter_map(|(topic, partition)| state.lag(topic, partition));
    lags.reduce(u64::saturating_add)
}
