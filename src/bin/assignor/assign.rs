//! `assignor assign`: one round of one strategy, and what it changes.

use std::io::Write;

use anyhow::{Context, Result};
use assignor::{Assignment, Assignor, Diff, Group, GroupProtocol, GroupState};
use assignor::{Partitions, Quality, RebalanceProtocol, verify};
use serde::Serialize;

use crate::detail::DetailArgs;
use crate::input::InputArgs;
use crate::member_ids::ShortIds;
use crate::output::{self, Format, FormatArgs, count, note};
use crate::table::Table;
use crate::usage::misuse;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// range, roundrobin, roundrobin-java, sticky, cooperative-sticky, or a Java class name
    /// [default: the group's own, if the input shows it]
    #[arg(long, value_name = "NAME")]
    strategy: Option<String>,
    #[command(flatten)]
    output: FormatArgs,
    #[command(flatten)]
    detail: DetailArgs,
}

/// A round's result. Its fields are the keys of the JSON output, which scripts rely on.
#[derive(Serialize)]
struct Round<'a> {
    strategy: &'a str,
    assignment: &'a Assignment,
    /// Partitions that a cooperative round leaves unowned, for the next round to grant.
    withheld: Partitions,
    moved: usize,
    revoked: usize,
    min_load: usize,
    max_load: usize,
    idle_members: usize,
    cross_rack: usize,
    clumping: f64,
    #[serde(serialize_with = "changes")]
    changes: Diff<'a>,
}

pub fn run(args: Args, out: &mut dyn Write) -> Result<()> {
    // A misspelt name should not have to wait for the input.
    let named = args
        .strategy
        .as_deref()
        .map(assignor::strategy)
        .transpose()
        .map_err(misuse)?;
    let input = args.input.read()?;
    let (state, group, previous) = (input.state, input.group, input.previous);
    let strategy = named.map_or_else(|| own_strategy(&state), Ok)?;
    if state.protocol() == Some(GroupProtocol::Consumer) {
        note("the broker assigns a KIP-848 group; this is what a classic group's leader would do");
    }
    let result = strategy.assign(&group, &previous)?;
    verify(&group, &previous, &result, strategy.protocol())?;
    let round = Round::new(&*strategy, &group, &previous, &result);
    match args.output.format {
        Format::Json => output::json(out, &round)?,
        Format::Table => {
            let has_history = previous.members().any(|share| !share.is_empty());
            writeln!(out, "{}", round.table(has_history, args.detail))?;
            round.write_summary(out, strategy.protocol(), args.detail)?;
        }
    }
    Ok(())
}

fn own_strategy(state: &GroupState) -> Result<Box<dyn Assignor>> {
    let name = state.strategy().with_context(|| {
        let labels = assignor::strategies()
            .into_iter()
            .map(|it| it.label().to_owned());
        format!(
            "the input does not show a strategy; give --strategy with one of {}",
            output::some_of(labels)
        )
    })?;
    // What other clients call round-robin is Java's order.
    let name = if name == "roundrobin" {
        "roundrobin-java"
    } else {
        name
    };
    let strategy =
        assignor::strategy(name).context("give --strategy, as the group's own is not built in")?;
    note(format!("using the group's own strategy, {name}"));
    Ok(strategy)
}

impl<'a> Round<'a> {
    fn new(
        strategy: &'a dyn Assignor,
        group: &Group,
        previous: &'a Assignment,
        result: &'a Assignment,
    ) -> Self {
        let (diff, quality) = (Diff::new(previous, result), Quality::of(group, result));
        Self {
            strategy: strategy.label(),
            assignment: result,
            withheld: match strategy.protocol() {
                RebalanceProtocol::Cooperative => withheld(group, result),
                _ => Partitions::new(),
            },
            moved: diff.moved(),
            revoked: diff.revoked(strategy.protocol()),
            min_load: quality.min_load(),
            max_load: quality.max_load(),
            idle_members: quality.idle_members(),
            cross_rack: quality.cross_rack(),
            clumping: quality.clumping(),
            changes: diff,
        }
    }

    /// Without history every partition is gained, which needs no column.
    fn table(&self, has_history: bool, detail: DetailArgs) -> Table {
        let short = ShortIds::new(self.assignment.members().map(|share| share.id()));
        let columns = if has_history { 5 } else { 3 };
        let header = ["MEMBER", "LOAD", "PARTITIONS", "GAINS", "LOSES"];
        let mut table = Table::new(&header[..columns]).numeric([1]);
        // Both list the group's members in the order of their ids.
        for (share, change) in self.assignment.members().zip(self.changes.members()) {
            let id = share.id();
            let row = [
                if detail.full { id } else { short.get(id) }.to_owned(),
                share.len().to_string(),
                detail.partitions(&share.to_partitions()),
                detail.partitions(change.gained()),
                detail.partitions(change.lost()),
            ];
            table.row(&row[..columns]);
        }
        table
    }

    fn write_summary(
        &self,
        out: &mut dyn Write,
        protocol: RebalanceProtocol,
        detail: DetailArgs,
    ) -> Result<()> {
        let Self {
            strategy,
            moved,
            revoked,
            min_load,
            max_load,
            ..
        } = self;
        write!(
            out,
            "{strategy}: {moved} moved, {revoked} revoked, load {min_load}"
        )?;
        if max_load > min_load {
            write!(out, "-{max_load}")?;
        }
        if self.idle_members > 0 {
            write!(out, ", {}", count(self.idle_members, "idle member"))?;
        }
        if self.cross_rack > 0 {
            write!(out, ", {} across racks", self.cross_rack)?;
        }
        writeln!(out)?;
        if protocol == RebalanceProtocol::Eager && *revoked > 0 {
            writeln!(
                out,
                "The strategy is eager: members give up all they hold, even what they get back."
            )?;
        }
        if !self.withheld.is_empty() {
            let (number, list) = (
                count(self.withheld.len(), "partition"),
                detail.partitions(&self.withheld),
            );
            writeln!(
                out,
                "A second round grants {number} that members must first give up: {list}"
            )?;
        }
        Ok(())
    }
}

fn withheld(group: &Group, result: &Assignment) -> Partitions {
    let wanted = group.topics().filter(|topic| topic.subscribers().len() > 0);
    let all =
        wanted.flat_map(|topic| (0..topic.partition_count()).map(move |it| (topic.name(), it)));
    all.filter(|(topic, partition)| result.owner(topic, *partition).is_none())
        .collect()
}

fn changes<S: serde::Serializer>(diff: &Diff, serializer: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Change {
        gained: Partitions,
        lost: Partitions,
    }
    let changed = diff
        .members()
        .filter(|it| !it.gained().is_empty() || !it.lost().is_empty());
    serializer.collect_map(changed.map(|member| {
        let (gained, lost) = (member.gained().clone(), member.lost().clone());
        (member.id(), Change { gained, lost })
    }))
}
