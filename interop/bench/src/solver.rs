//! Races `Sticky` against a general minimum-cost-flow solver, on shapes that are hard for both.
//!
//! The solver has the easier task: it is told each member's final load, and only has to find the
//! fewest cross-rack and then the fewest moved partitions. Those must equal ours.

use std::collections::HashMap;
use std::fmt::Write;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use assignor::{Assignment, Assignor, Diff, Group, Quality, RebalanceProtocol, Sticky, verify};

use crate::contender::Runner;
use crate::ours::Assign;
use crate::report::{Section, Table, milliseconds, significant, thousands};
use crate::timing::median_time;
use crate::workloads::{Input, Phase, Workload};

pub const SOLVED: [Workload; 4] = [
    Workload::Nested30,
    Workload::Nested12,
    Workload::Sparse,
    Workload::LongChain,
];

pub fn race(wanted: &[Workload]) -> Result<Section> {
    let header = [
        "Workload",
        "Cross-rack",
        "Moved",
        "assignor, ms",
        "OR-tools, ms",
        "OR-tools ÷ ours",
    ];
    let (mut table, mut note) = (Table::new(header, 1), String::new());
    for workload in SOLVED.into_iter().filter(|it| wanted.contains(it)) {
        let input = workload.input(workload.size(), Phase::Fresh);
        let mut runner = Assign::new(Box::new(Sticky::new()));
        runner.load(&input)?;
        let ours = median_time(&mut runner)?;
        let theirs = solve_and_compare(&input).context(workload.name())?;
        eprintln!(
            "solver: {}: {ours:.1?} against {:.1?}",
            workload.name(),
            theirs.time
        );
        table.row([
            workload.name().to_owned(),
            thousands(theirs.cross_rack),
            thousands(theirs.moved),
            milliseconds(ours),
            milliseconds(theirs.time),
            format!("{}×", significant(theirs.time.div_duration_f64(ours))),
        ]);
        note = format!("\nOR-tools {}, one call each.\n", theirs.version);
    }
    let mut section = table.into_section("solver");
    section.markdown += &note;
    Ok(section)
}

struct Solution {
    version: String,
    cross_rack: usize,
    moved: usize,
    time: Duration,
}

/// Fails unless our result is valid, and as good as the solver's with the same loads.
fn solve_and_compare(input: &Input) -> Result<Solution> {
    let group = input.group();
    let previous = input.previous(&group);
    let ours = Sticky::new().assign(&group, &previous)?;
    verify(&group, &previous, &ours, RebalanceProtocol::Eager)?;
    let theirs = solve(&group, &previous, &ours)?;
    let figures = [
        Quality::of(&group, &ours).cross_rack(),
        Diff::new(&previous, &ours).revoked(RebalanceProtocol::Cooperative),
    ];
    let expected = [theirs.cross_rack, theirs.moved];
    ensure!(
        figures == expected,
        "we have {figures:?} cross-rack and moved, and OR-tools {expected:?}"
    );
    Ok(theirs)
}

/// Finds the best figures of an assignment in which each member holds as much as in `loads`.
fn solve(group: &Group, previous: &Assignment, loads: &Assignment) -> Result<Solution> {
    let mut command = Command::new(harness::interop_dir().join("target/venv/bin/python"));
    command.args(["-c", include_str!("../min_cost_flow.py")]);
    let reply = harness::output_of(&mut command, problem(group, previous, loads)?.as_bytes());
    let [version, cost, seconds] = reply.split_whitespace().collect::<Vec<_>>()[..] else {
        anyhow::bail!("the solver said {reply:?}");
    };
    let (cost, far): (usize, _) = (cost.parse()?, far_cost(group));
    Ok(Solution {
        version: version.to_owned(),
        cross_rack: cost / far,
        moved: cost % far,
        time: Duration::from_secs_f64(seconds.parse()?),
    })
}

/// A move costs 1, and a partition across racks costs more than all moves together.
fn far_cost(group: &Group) -> usize {
    1 + group
        .topics()
        .map(|topic| topic.partition_count() as usize)
        .sum::<usize>()
}

/// Writes the network as the script reads it. It has a node for each member, for each topic's
/// partitions with one set of racks, and for each topic's subscribers in one rack or in any.
fn problem(group: &Group, previous: &Assignment, loads: &Assignment) -> Result<String> {
    let nodes: HashMap<_, _> = group.members().map(|member| member.id()).zip(0..).collect();
    let load = |id| loads.member(id).map_or(0, |share| share.len() as i64);
    let mut supplies: Vec<_> = group.members().map(|member| -load(member.id())).collect();
    let mut node = |supply: usize| {
        supplies.push(supply as i64);
        supplies.len() - 1
    };
    let (far, mut edges) = (far_cost(group), String::new());
    let mut edge = |tail: usize, head: usize, capacity: usize, cost: usize| {
        writeln!(edges, "{tail} {head} {capacity} {cost}")
    };
    for topic in group.topics().filter(|topic| topic.subscribers().len() > 0) {
        let (size, any_rack, mut hubs) =
            (topic.partition_count() as usize, node(0), HashMap::new());
        for member in topic.subscribers() {
            edge(any_rack, nodes[member.id()], size, 0)?;
            if let Some(rack) = member.rack() {
                edge(
                    *hubs.entry(rack).or_insert_with(|| node(0)),
                    nodes[member.id()],
                    size,
                    0,
                )?;
            }
        }
        let describe = |at| {
            (
                topic.racks(at).collect::<Vec<_>>(),
                previous.owner(topic.name(), at),
            )
        };
        let mut partitions: Vec<_> = (0..topic.partition_count()).map(describe).collect();
        partitions.sort();
        for alike in partitions.chunk_by(|a, b| a.0 == b.0 && a.1.is_some() == b.1.is_some()) {
            let (pool, racks) = (node(alike.len()), &alike[0].0);
            let far = if racks.is_empty() { 0 } else { far };
            // A partition with no owner does not move, wherever it goes.
            let moving = usize::from(alike[0].1.is_some());
            edge(pool, any_rack, alike.len(), far + moving)?;
            for &hub in racks.iter().filter_map(|rack| hubs.get(rack)) {
                edge(pool, hub, alike.len(), moving)?;
            }
            for owned in alike.chunk_by(|a, b| a.1 == b.1) {
                let Some(owner) = owned[0].1.and_then(|id| group.member(id)) else {
                    continue;
                };
                let is_local = owner.rack().is_some_and(|rack| racks.contains(&rack));
                edge(
                    pool,
                    nodes[owner.id()],
                    owned.len(),
                    if is_local { 0 } else { far },
                )?;
            }
        }
    }
    let supplies: Vec<_> = supplies.iter().map(i64::to_string).collect();
    Ok(supplies.join(" ") + "\n" + &edges)
}

#[cfg(test)]
mod tests {
    use assignor::{Member, Topic};

    use super::*;

    #[test]
    fn the_solver_agrees_on_every_shape() -> Result<()> {
        for workload in Workload::ALL.into_iter().filter(|it| it.starts_owned()) {
            solve_and_compare(&workload.input(60, Phase::Fresh)).context(workload.name())?;
        }
        Ok(())
    }

    #[test]
    fn the_solver_finds_the_figures_of_a_group_worked_by_hand() -> Result<()> {
        // A has three local partitions but room for two, so one is across racks. A and B swap one.
        let topic = Topic::new("t", 4).with_racks([["a"], ["a"], ["a"], ["b"]]);
        let members =
            [("A", "a"), ("B", "b")].map(|(id, rack)| Member::new(id, ["t"]).with_rack(rack));
        let group = Group::new([topic], members)?;
        let mut previous = Assignment::builder(&group);
        for (owner, partition) in ["B", "B", "A", "A"].into_iter().zip(0..) {
            previous.assign(owner, "t", partition)?;
        }
        let previous = previous.build();
        let best = solve(&group, &previous, &previous)?;
        assert_eq!([best.cross_rack, best.moved], [1, 2]);
        Ok(())
    }
}
