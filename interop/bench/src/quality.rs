//! Scores each sticky implementation's results against the optimum of an independent solver.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use assignor::{Assignment, Member, Quality, verify};

use crate::contender::{Contender, Jvm, Runner};
use crate::optimum::{Figures, figures, optimum};
use crate::report::{Section, Table, thousands};
use crate::small_groups::Kind;
use crate::workloads::Input;

const CONTENDERS: [Contender; 4] = [
    Contender::Ours("cooperative-sticky"),
    Contender::FranzSticky,
    Contender::JavaCooperative,
    Contender::BrokerUniform,
];

/// Two are the rule, but a heuristic may change its mind in every round.
const MOST_ROUNDS: usize = 1_000;

pub fn score(groups: u64, limit: Duration) -> Result<Section> {
    let header = [
        "Subscriptions, racks",
        "Implementation",
        "Optimal",
        "Never settles",
        "Best balance",
        "Imbalance",
        "Extra cross-rack",
        "Extra moves",
        "Clumping",
    ];
    let mut table = Table::new(header, 2);
    let start = |contender: &Contender| contender.start(Jvm::Small);
    let mut runners: Vec<_> = CONTENDERS.iter().map(start).collect::<Result<_>>()?;
    let mut notes = format!("\n{} groups of each kind.", thousands(groups as usize));
    for kind in Kind::all() {
        eprintln!("quality: {}", kind.name());
        let mut totals = CONTENDERS.map(|_| Totals::default());
        for seed in 0..groups {
            let input = kind.generate(seed);
            let group = input.group();
            let members: Vec<_> = input.members.iter().map(|it| it.0.clone()).collect();
            let previous = input.previous(&group);
            let previous = owners(&previous, &members);
            let best = optimum(&input.topics, &members, &previous);
            for (index, contender) in CONTENDERS.into_iter().enumerate() {
                let place = || format!("{contender:?} on {}, seed {seed}", kind.name());
                let outcome = settle(contender, &mut *runners[index], input.clone(), limit);
                let result = match outcome.with_context(place)? {
                    Outcome::Settled(result) => result,
                    Outcome::Cycles => continue,
                    Outcome::TimedOut => {
                        eprintln!("quality: {}: timed out", place());
                        totals[index].timed_out += 1;
                        runners[index] = start(&contender)?;
                        continue;
                    }
                };
                let clumping = Quality::of(&group, &result).clumping();
                let result = owners(&result, &members);
                let got = figures(&input.topics, &members, &previous, &result);
                totals[index].add(best, got, clumping).with_context(place)?;
            }
        }
        for (contender, totals) in CONTENDERS.into_iter().zip(totals) {
            let names = [kind.name(), contender.title()];
            if totals.timed_out > 0 {
                let ([kind, title], count) = (&names, totals.timed_out);
                notes += &format!(" {title} timed out on {count} with *{kind}*.");
            }
            table.row(names.into_iter().chain(totals.cells(groups)));
        }
    }
    let mut section = table.into_section("quality");
    section.markdown += &(notes + "\n");
    Ok(section)
}

/// An assignment as the solver reads it: each partition's owner, by position in `members`.
fn owners(assignment: &Assignment, members: &[Member]) -> impl Fn(&str, i32) -> Option<usize> {
    move |topic, partition| {
        let owner = assignment.owner(topic, partition)?;
        members.iter().position(|member| member.id() == owner)
    }
}

enum Outcome {
    Settled(Assignment),
    /// The members came back to what they owned in an earlier round, so it would never end.
    Cycles,
    /// One call passed the limit, and the runner is of no more use.
    TimedOut,
}

/// Plays rounds, as a group would, until nothing is withheld.
fn settle(
    contender: Contender,
    runner: &mut dyn Runner,
    mut input: Input,
    limit: Duration,
) -> Result<Outcome> {
    let group = input.group();
    let partitions: i32 = group.topics().map(|topic| topic.partition_count()).sum();
    let mut earlier = Vec::new();
    while earlier.len() < MOST_ROUNDS {
        runner.load(&input)?;
        if runner.time(1, limit)?.is_none() {
            return Ok(Outcome::TimedOut);
        }
        let result = runner.result(&input, &group)?;
        let previous = input.previous(&group);
        verify(&group, &previous, &result, contender.protocol())?;
        if result.members().map(|share| share.len()).sum::<usize>() == partitions as usize {
            return Ok(Outcome::Settled(result));
        }
        if earlier.contains(&result) {
            return Ok(Outcome::Cycles);
        }
        input.adopt(&result);
        earlier.push(result);
    }
    bail!("it has neither settled nor repeated itself in {MOST_ROUNDS} rounds")
}

/// Sums over the groups of one kind. Figures are of those that settled.
#[derive(Default)]
struct Totals {
    timed_out: u64,
    settled: f64,
    optimal: f64,
    balanced: f64,
    extra_squares: f64,
    extra_cross_rack: f64,
    extra_moves: f64,
    clumping: f64,
}

impl Totals {
    fn add(&mut self, best: Figures, got: Figures, clumping: f64) -> Result<()> {
        let squares = got.sum_of_squared_loads as f64 - best.sum_of_squared_loads as f64;
        let cross_rack = best.local as f64 - got.local as f64;
        let moves = best.kept as f64 - got.kept as f64;
        ensure!(
            [squares, cross_rack, moves] >= [0.0; 3],
            "{got:?} beats the solver's {best:?}"
        );
        self.settled += 1.0;
        self.optimal += f64::from(got == best);
        self.balanced += f64::from(squares == 0.0);
        self.extra_squares += squares;
        self.extra_cross_rack += cross_rack;
        self.extra_moves += moves;
        self.clumping += clumping;
        Ok(())
    }

    fn cells(&self, groups: u64) -> [String; 7] {
        let groups = groups as f64;
        let mean = |total| total / self.settled.max(1.0);
        let percent = |share| format!("{:.1}%", 100.0 * share);
        [
            percent(self.optimal / groups),
            percent((groups - self.settled) / groups),
            percent(mean(self.balanced)),
            format!("{:.2}", mean(self.extra_squares)),
            format!("{:.2}", mean(self.extra_cross_rack)),
            format!("{:.2}", mean(self.extra_moves)),
            percent(mean(self.clumping)),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(sum_of_squared_loads: u64, local: usize, kept: usize) -> Figures {
        Figures {
            sum_of_squared_loads,
            local,
            kept,
        }
    }

    #[test]
    fn a_group_that_never_settles_is_not_optimal_and_enters_no_average() -> Result<()> {
        let (best, mut totals) = (of(18, 5, 4), Totals::default());
        totals.add(best, best, 0.0)?;
        totals.add(best, of(20, 2, 5), 0.5)?;
        let expected = ["25.0%", "50.0%", "50.0%", "1.00", "1.50", "-0.50", "25.0%"];
        assert_eq!(totals.cells(4), expected);
        Ok(())
    }

    #[test]
    fn a_result_that_beats_the_solver_stops_the_run() {
        for got in [of(16, 0, 0), of(18, 6, 0), of(18, 5, 5)] {
            assert!(Totals::default().add(of(18, 5, 4), got, 0.0).is_err());
        }
    }
}
