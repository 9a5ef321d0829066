//! Tests any [`Assignor`] on seeded groups, through the bytes that a real group sends.
//!
//! ```
//! assignor::conformance::check(assignor::CooperativeSticky::new())?;
//! # Ok::<(), assignor::conformance::Failure>(())
//! ```
//!
//! The groups have up to 8 topics and 8 members, with unequal subscriptions, topics that nobody
//! takes, racks, weights, static members, and claims that are stale or out of range. [`Rule`] lists
//! what must hold. How good a result is, is for you to test with [`Quality`](crate::Quality).

mod case;
mod rules;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use self::case::Case;
use self::rules::Broken;
use crate::{Assignor, GroupState, RoundRobin};

const SEEDS: Range<u64> = 0..300;

/// What an assignor must do to be safe in a real group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Rule {
    /// It neither fails nor panics, and each result passes [`verify`](crate::verify). Under a name
    /// that other members know, it has the protocol that they expect.
    Valid,
    /// The same members and topics give the same result, in whatever order they come. Iterating
    /// over a hash map usually breaks this.
    OrderDoesNotMatter,
    /// A rebalance in which nothing has changed moves nothing.
    SettledGroupStays,
    /// A cooperative rebalance ends, in at most two rounds more than the group has partitions.
    RoundsEnd,
    /// An eager assignor that reads `previous` [says so](Assignor::wants_history).
    HistoryIsDeclared,
    /// A result does not depend on earlier calls. The next leader is another process, which has
    /// none of this one's memory.
    NoHiddenState,
    /// Every process gives the same result, which a hash with a random seed does not. One process
    /// cannot see that, so an assignor that hashes names must be checked with [`check_pinned`].
    SameInEveryProcess,
}

/// Checks every [`Rule`] on 300 groups.
///
/// # Errors
///
/// The first rule that is broken, with a small group that shows it.
pub fn check(assignor: impl Assignor + 'static) -> Result<(), Failure> {
    check_seeds(assignor, SEEDS)
}

/// Checks every [`Rule`] on one group for each seed. A later release may draw other groups.
///
/// # Errors
///
/// The first rule that is broken, with a small group that shows it.
pub fn check_seeds(assignor: impl Assignor + 'static, seeds: Range<u64>) -> Result<(), Failure> {
    let assignor: Arc<dyn Assignor> = Arc::new(assignor);
    search(&assignor, seeds.clone(), rules::in_one_process)?;
    let Err(mut failure) = search(&assignor, seeds, rules::ignores_spelling) else {
        return Ok(());
    };
    // The built-in round-robin hashes names too, and its hash is known to be fixed.
    let digest = digest(&assignor);
    if digest == self::digest(&RoundRobin::new()) {
        return Ok(());
    }
    failure.message += &format!(
        "\nIf it hashes names, the hash must have a fixed seed. To show that it has, \
         call check_pinned with {digest:#010x} in place of check."
    );
    Err(failure)
}

/// As [`check`], for an assignor that hashes names. `expected` is the digest of its results that
/// an earlier run's failure gave, so the two runs are compared as two leaders would be.
///
/// # Errors
///
/// The first rule that is broken, with a small group that shows it.
pub fn check_pinned(assignor: impl Assignor + 'static, expected: u32) -> Result<(), Failure> {
    let assignor: Arc<dyn Assignor> = Arc::new(assignor);
    search(&assignor, SEEDS, rules::in_one_process)?;
    let digest = digest(&assignor);
    if digest == expected {
        return Ok(());
    }
    let detail = format!(
        "the digest of its results is {digest:#010x}, not {expected:#010x}. \
         If that changes with every run, its hash has a random seed."
    );
    let broken = Broken::new(Rule::SameInEveryProcess, detail);
    Err(Failure::new(&assignor, broken, &Case::draw(SEEDS.start)))
}

/// Finds a case that breaks one of the `rules`, and makes it as small as it can.
fn search(
    assignor: &Arc<dyn Assignor>,
    seeds: Range<u64>,
    rules: fn(&Arc<dyn Assignor>, &Case) -> Result<(), Broken>,
) -> Result<(), Failure> {
    let run = |case: &Case| rules::without_panic(|| rules(assignor, case));
    for mut case in seeds.map(Case::draw) {
        let Err(mut broken) = run(&case) else {
            continue;
        };
        // Each step takes something out of the group, so the loop ends.
        while let Some(smaller) = case.smaller().into_iter().find_map(|smaller| {
            let again = run(&smaller).err()?;
            (again.rule == broken.rule).then_some((smaller, again))
        }) {
            (case, broken) = smaller;
        }
        return Err(Failure::new(assignor, broken, &case));
    }
    Ok(())
}

/// FNV-1a over the results for the usual cases.
fn digest(assignor: &dyn Assignor) -> u32 {
    let text = SEEDS.map(Case::draw).flat_map(|case| {
        let result = rules::without_panic(|| rules::settle(assignor, &case));
        result.map_or_else(|_| Vec::new(), |result| result.to_string().into())
    });
    text.fold(0x811c_9dc5, |hash, byte| {
        (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
    })
}

/// A broken [`Rule`]. Both `Display` and `Debug` say what happened, and end with the group as JSON
/// that the `assignor` command reads.
#[derive(Clone)]
pub struct Failure {
    rule: Rule,
    message: String,
    group: Box<GroupState>,
    json: String,
}

impl Failure {
    fn new(assignor: &dyn Assignor, Broken { rule, detail }: Broken, case: &Case) -> Self {
        let fault = match rule {
            Rule::Valid => "gave no valid result",
            Rule::OrderDoesNotMatter => "gave two results for the same group",
            Rule::SettledGroupStays => "changed a settled group",
            Rule::RoundsEnd => "did not end its rebalance",
            Rule::HistoryIsDeclared => "reads `previous`, but its wants_history is false",
            Rule::NoHiddenState => "remembers earlier calls",
            Rule::SameInEveryProcess => "may give another result in another process",
        };
        Self {
            rule,
            message: format!("strategy {:?} {fault}: {detail}", assignor.label()),
            group: Box::new(case.state()),
            json: case.json(),
        }
    }

    /// The rule that was broken.
    pub fn rule(&self) -> Rule {
        self.rule
    }

    /// The smallest group found that shows the failure, before its first round.
    pub fn group(&self) -> &GroupState {
        &self.group
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\nThe group was {}", self.message, self.json)
    }
}

/// `unwrap` and a test that returns an error both print this form.
impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Failure {}
