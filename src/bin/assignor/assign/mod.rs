//! `assignor assign`: one round of one strategy, and what it changes.

mod strategy;

use std::collections::BTreeMap;
use std::io::Write;

use anyhow::Result;
use assignor::{Assignment, Diff, Group, Member, Partitions, Quality, RebalanceProtocol};
use serde::Serialize;

use self::strategy::Strategy;
use crate::detail::DetailArgs;
use crate::input::{Input, InputArgs};
use crate::member_table::MemberTable;
use crate::output::{self, Format, FormatArgs, count};
use crate::table::Table;
use crate::units::figure;
use crate::usage::misuse;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// A strategy such as range or cooperative-sticky, the broker's uniform, or a Java class name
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
    strategy: String,
    assignment: &'a Assignment,
    /// A cooperative round leaves these partitions unowned, for the next round to grant.
    withheld: Partitions,
    moved: usize,
    revoked: usize,
    min_load: usize,
    max_load: usize,
    idle_members: usize,
    /// These two depend on the choice of partitions, which a stand-in may not know.
    cross_rack: Option<usize>,
    clumping: Option<f64>,
    #[serde(flatten)]
    weighed: Option<Weighed<'a>>,
    changes: BTreeMap<&'a str, Change>,
}

#[derive(Serialize)]
struct Weighed<'a> {
    peak: f64,
    least_utilization: f64,
    weights: BTreeMap<&'a str, f64>,
    utilizations: BTreeMap<&'a str, f64>,
}

#[derive(Serialize)]
struct Change {
    gained: Partitions,
    lost: Partitions,
}

pub fn run(args: Args, out: &mut dyn Write) -> Result<()> {
    // A misspelt name should not have to wait for the input.
    if let Some(name) = &args.strategy {
        Strategy::named(name, false).map_err(misuse)?;
    }
    let input = args.input.read()?;
    let strategy = Strategy::for_group(args.strategy.as_deref(), &input.state)?;
    let result = strategy.assign(&input)?;
    let round = Round::new(&strategy, &input, &result);
    match args.output.format {
        Format::Json => output::json(out, &round)?,
        Format::Table => {
            writeln!(out, "{}", round.table(&input, args.detail))?;
            round.write_figures(out)?;
            round.write_handover(out, strategy.classic_protocol(), args.detail)?;
        }
    }
    Ok(())
}

impl<'a> Round<'a> {
    fn new(strategy: &Strategy, input: &'a Input, result: &'a Assignment) -> Self {
        let (group, is_exact) = (&input.group, strategy.is_exact());
        let (diff, quality) = (
            Diff::new(&input.previous, result),
            Quality::of(group, result),
        );
        let protocol = strategy.classic_protocol();
        let changed =
            (diff.members()).filter(|it| !it.gained().is_empty() || !it.lost().is_empty());
        let changes = changed.map(|member| {
            let (gained, lost) = (member.gained().clone(), member.lost().clone());
            (member.id(), Change { gained, lost })
        });
        Self {
            strategy: strategy.label(),
            assignment: result,
            withheld: match protocol {
                Some(RebalanceProtocol::Cooperative) => withheld(group, result),
                _ => Partitions::new(),
            },
            moved: diff.moved(),
            // Under KIP-848 a member gives up only what it loses, as a cooperative one does.
            revoked: diff.revoked(protocol.unwrap_or(RebalanceProtocol::Cooperative)),
            min_load: quality.min_load(),
            max_load: quality.max_load(),
            idle_members: quality.idle_members(),
            cross_rack: is_exact.then(|| quality.cross_rack()),
            clumping: is_exact.then(|| quality.clumping()),
            weighed: (is_exact && group.is_weighted())
                .then(|| Weighed::new(group, result, &quality)),
            changes: changes.collect(),
        }
    }

    fn table(&self, input: &Input, detail: DetailArgs) -> Table {
        let table = MemberTable::new(&input.state, detail).load(self.assignment);
        let table = match self.weighed {
            Some(_) => table.weight(&input.group, self.assignment),
            None => table,
        };
        let share = |it: &Member| self.assignment.member(it.id());
        // Without history every partition is gained, which needs no column.
        let has_history = input.previous.members().any(|share| !share.is_empty());
        let cell = |member: &Member, list: fn(&Change) -> &Partitions| {
            let change = self.changes.get(member.id());
            has_history.then(|| change.map_or("-".into(), |it| detail.partitions(list(it))))
        };
        table
            .text("PARTITIONS", |it| {
                Some(detail.partitions(&share(it)?.to_partitions()))
            })
            .text("GAINS", |it| cell(it, |change| &change.gained))
            .text("LOSES", |it| cell(it, |change| &change.lost))
            .finish()
    }

    fn write_figures(&self, out: &mut dyn Write) -> Result<()> {
        let (strategy, moved, revoked) = (&self.strategy, self.moved, self.revoked);
        write!(out, "{strategy}: {moved} moved, {revoked} revoked")?;
        write!(out, ", load {}", self.min_load)?;
        if self.max_load > self.min_load {
            write!(out, "-{}", self.max_load)?;
        }
        if let Some(weighed) = &self.weighed {
            write!(out, ", peak utilization {}", figure(weighed.peak))?;
        }
        if self.idle_members > 0 {
            write!(out, ", {}", count(self.idle_members, "idle member"))?;
        }
        if let Some(cross_rack @ 1..) = self.cross_rack {
            write!(out, ", {cross_rack} across racks")?;
        }
        Ok(writeln!(out)?)
    }

    /// Says how partitions change hands, if any do.
    fn write_handover(
        &self,
        out: &mut dyn Write,
        protocol: Option<RebalanceProtocol>,
        detail: DetailArgs,
    ) -> Result<()> {
        let sentence = match protocol {
            _ if !self.withheld.is_empty() => format!(
                "A second round grants {} that members must first give up: {}",
                count(self.withheld.len(), "partition"),
                detail.partitions(&self.withheld),
            ),
            Some(RebalanceProtocol::Eager) if self.revoked > 0 => {
                "The strategy is eager: members give up all they hold, even what they get back.".into()
            }
            None if self.revoked > 0 => {
                "This is the broker's target: members give up only what they lose, and go on reading the rest.".into()
            }
            _ => return Ok(()),
        };
        Ok(writeln!(out, "{sentence}")?)
    }
}

impl<'a> Weighed<'a> {
    fn new(group: &Group, result: &'a Assignment, quality: &Quality) -> Self {
        let weights = result.members().map(|it| (it.id(), group.weight_of(it)));
        let weights: BTreeMap<_, _> = weights.collect();
        let capacity = |id| f64::from(group.member(id).map_or(1, |it| it.capacity()));
        Self {
            peak: quality.peak(),
            least_utilization: quality.least_utilization(),
            utilizations: (weights
                .iter()
                .map(|(id, weight)| (*id, weight / capacity(id))))
            .collect(),
            weights,
        }
    }
}

fn withheld(group: &Group, result: &Assignment) -> Partitions {
    let wanted = group.topics().filter(|topic| topic.subscribers().len() > 0);
    let all =
        wanted.flat_map(|topic| (0..topic.partition_count()).map(move |it| (topic.name(), it)));
    all.filter(|(topic, partition)| result.owner(topic, *partition).is_none())
        .collect()
}
