//! A group's rebalances, as the broker's own log tells them.

use std::time::Duration;

use crate::Broker;
use crate::history::split_time;
use crate::tail::Tail;

/// A rebalance that got as far as the leader's assignment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Round {
    /// When the coordinator received the assignment, since the Unix epoch.
    pub at: Duration,
    pub generation: i32,
    /// The leader's member id: its name or instance id, a hyphen and a UUID.
    pub leader: String,
    pub members: usize,
}

pub(crate) struct Rounds {
    log: Tail,
    group: String,
    pub(crate) complete: Vec<Round>,
    pub(crate) rebalancing: bool,
}

impl Rounds {
    pub(crate) fn of(broker: &Broker, group: &str) -> Rounds {
        Rounds {
            log: Tail::open(&broker.log_file()),
            group: format!(" group {group} "),
            complete: Vec::new(),
            rebalancing: false,
        }
    }

    pub(crate) fn refresh(&mut self) {
        let lines = self.log.new_lines();
        for line in lines.lines().filter(|line| line.contains(&self.group)) {
            if let Some(round) = parse_round(line) {
                self.complete.push(round);
                self.rebalancing = false;
            } else if line.contains("Preparing to rebalance") {
                self.rebalancing = true;
            }
        }
    }
}

fn parse_round(line: &str) -> Option<Round> {
    let word_after = |marker| line.split_once(marker)?.1.split([' ', '.']).next();
    let leader = line.split_once("Assignment received from leader ")?.1;
    Some(Round {
        at: split_time(line)?.0,
        generation: word_after(" for generation ")?.parse().ok()?,
        leader: leader.split(' ').next()?.to_owned(),
        members: word_after(" The group has ")?.parse().ok()?,
    })
}
