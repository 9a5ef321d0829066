//! `assignor assign`: one rebalance under one strategy, and what it changes.

use std::collections::BTreeMap;
use std::io::Write;

use anyhow::{Context, Result, bail};
use assignor::catalog::{self, Entry};
use assignor::{
    Assignment, Diff, Group, GroupProtocol, GroupState, Member, Partitions, Quality,
    RebalanceProtocol,
};
use serde::Serialize;

use crate::input::{Input, InputArgs};
use crate::numbers::figure;
use crate::output::{self, Format, FormatArgs, count, note};
use crate::table::{DetailArgs, MemberTable, Table};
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

/// The JSON output, whose keys scripts rely on.
#[derive(Serialize)]
struct Report<'a> {
    strategy: &'static str,
    #[serde(flatten)]
    first_round: Outcome<'a>,
    /// The first round leaves these partitions unowned, for the next to grant.
    withheld: Partitions,
    settled: Outcome<'a>,
}

/// An assignment, and how it differs from the one before the rebalance.
#[derive(Serialize)]
struct Outcome<'a> {
    assignment: &'a Assignment,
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
        catalog::find(name).map_err(misuse)?;
    }
    let input = args.input.read()?;
    let (entry, strategy) = choose(args.strategy.as_deref(), &input.state)?;
    let rebalance = input.state.clone().rebalance(&entry.build())?;
    let report = Report {
        strategy,
        first_round: Outcome::new(entry, &input, rebalance.first_round()),
        withheld: rebalance.first_round().withheld(),
        settled: Outcome::new(entry, &input, rebalance.assignment()),
    };
    if let Format::Json = args.output.format {
        return Ok(output::json(out, &report)?);
    }
    writeln!(out, "{}", report.settled.table(&input, args.detail))?;
    writeln!(out, "{strategy}: {}", report.settled.figures())?;
    if let Some(sentence) = report.handover(entry, args.detail) {
        writeln!(out, "{sentence}")?;
    }
    Ok(())
}

/// Finds the strategy that was `asked` for, or else the group's own, and the name to show for it.
fn choose(asked: Option<&str>, state: &GroupState) -> Result<(&'static Entry, &'static str)> {
    let protocol = state.protocol().unwrap_or(GroupProtocol::Classic);
    let names = || Vec::from_iter(catalog::all().map(Entry::name)).join(", ");
    let (name, entry) = match (asked, state.strategy()) {
        (Some(name), _) => (name, catalog::find_for(name, protocol)?),
        (None, None) => bail!(
            "the input does not show a strategy; give --strategy with one of {}",
            names()
        ),
        (None, Some(name)) => {
            let own = catalog::in_use(name, Some(protocol)).or(catalog::in_use(name, None));
            let own = own.with_context(|| {
                let whose =
                    catalog::foreign(name).map(|framework| format!("belongs to {framework}"));
                format!(
                    "the group's own strategy, {name:?}, {}; give --strategy with one of {}",
                    whose.unwrap_or("is not built in".into()),
                    names()
                )
            })?;
            (name, own)
        }
    };
    let in_broker = entry.group_protocol() == GroupProtocol::Consumer;
    // Scripts that ask for `range` or `sticky` find that same name in the JSON.
    let is_shared = catalog::find(name).is_ok_and(|found| found.name() == entry.wire_name());
    let shown = if in_broker && is_shared {
        entry.wire_name()
    } else {
        entry.name()
    };
    if asked.is_none() {
        let own = if in_broker { entry.wire_name() } else { shown };
        note(format!("using the group's own strategy, {own}"));
    }
    match (in_broker, entry.wire_name()) {
        (false, _) if protocol == GroupProtocol::Consumer => note(
            "the broker assigns a KIP-848 group; this is what a classic group's leader would do",
        ),
        (false, _) => {}
        (true, name) if !entry.is_exact() => note(format!(
            "sticky with racks hidden stands in for the broker's {name}: where members subscribe \
             alike the loads and the number of moves match, but the broker picks other partitions"
        )),
        (true, name) if entry.is_stock() => note(format!(
            "{name} with racks hidden stands in for the broker's {name}"
        )),
        (true, name) => note(format!(
            "a broker runs {name} only if it has this project's jar"
        )),
    }
    Ok((entry, shown))
}

impl Report<'_> {
    /// Says how partitions change hands, if any do.
    fn handover(&self, entry: &Entry, detail: DetailArgs) -> Option<String> {
        if !self.withheld.is_empty() {
            return Some(format!(
                "It takes two rounds. The first withholds {} that members must give up: {}",
                count(self.withheld.len(), "partition"),
                detail.partitions(&self.withheld),
            ));
        }
        let sentence = match (entry.group_protocol(), entry.protocol()) {
            (GroupProtocol::Consumer, _) => {
                "This is the broker's target: members give up only what they lose, and go on reading the rest."
            }
            (_, RebalanceProtocol::Eager) => {
                "The strategy is eager: members give up all they hold, even what they get back."
            }
            _ => return None,
        };
        (self.settled.revoked > 0).then(|| sentence.into())
    }
}

impl<'a> Outcome<'a> {
    fn new(entry: &Entry, input: &'a Input, result: &'a Assignment) -> Self {
        let (group, is_exact) = (&input.group, entry.is_exact());
        let diff = Diff::new(&input.previous, result);
        let quality = Quality::of(group, result);
        let changes = diff.members().filter_map(|member| {
            let (gained, lost) = (member.gained().clone(), member.lost().clone());
            (gained.len() + lost.len() > 0).then(|| (member.id(), Change { gained, lost }))
        });
        Self {
            assignment: result,
            moved: diff.moved(),
            revoked: diff.revoked(entry.protocol()),
            min_load: quality.min_load(),
            max_load: quality.max_load(),
            idle_members: quality.idle_members(),
            cross_rack: (is_exact && quality.knows_racks()).then(|| quality.cross_rack()),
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
        let share = |member: &Member| self.assignment.member(member.id());
        // Without history every partition is gained, which needs no column.
        let has_history = input.previous.members().any(|share| !share.is_empty());
        let cell = |member: &Member, list: fn(&Change) -> &Partitions| {
            let change = self.changes.get(member.id());
            has_history.then(|| change.map_or("-".into(), |change| detail.partitions(list(change))))
        };
        table
            .text("PARTITIONS", |member| {
                Some(detail.partitions(&share(member)?.to_partitions()))
            })
            .text("GAINS", |member| cell(member, |change| &change.gained))
            .text("LOSES", |member| cell(member, |change| &change.lost))
            .finish()
    }

    fn figures(&self) -> String {
        let (moved, revoked, least) = (self.moved, self.revoked, self.min_load);
        let mut text = format!("{moved} moved, {revoked} revoked, load {least}");
        if self.max_load > least {
            text += &format!("-{}", self.max_load);
        }
        if let Some(weighed) = &self.weighed {
            text += &format!(", peak utilization {}", figure(weighed.peak));
        }
        if self.idle_members > 0 {
            text += &format!(", {}", count(self.idle_members, "idle member"));
        }
        if let Some(cross_rack @ 1..) = self.cross_rack {
            text += &format!(", {cross_rack} across racks");
        }
        text
    }
}

impl<'a> Weighed<'a> {
    fn new(group: &Group, result: &'a Assignment, quality: &Quality) -> Self {
        let (mut weights, mut utilizations) = (BTreeMap::new(), BTreeMap::new());
        for (share, member) in result.members().zip(group.members()) {
            let weight = group.weight_of(share);
            weights.insert(share.id(), weight);
            utilizations.insert(share.id(), weight / f64::from(member.capacity()));
        }
        Self {
            peak: quality.peak(),
            least_utilization: quality.least_utilization(),
            weights,
            utilizations,
        }
    }
}
