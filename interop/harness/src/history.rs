//! What members did, going by their own logs, and who held what as a result.

use std::collections::BTreeMap;
use std::fmt;
use std::time::{Duration, UNIX_EPOCH};

/// A topic and a partition number.
pub type Partition = (String, i32);

/// The name of the member that holds each partition.
pub type Owners = BTreeMap<Partition, String>;

/// One line of a member's log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    /// Since the Unix epoch. All members share this machine's clock.
    pub at: Duration,
    pub member: String,
    pub action: Action,
    /// `None` for a record, and where the client does not tell.
    pub generation: Option<i32>,
    pub partitions: Vec<Partition>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// It starts to read these, besides what it holds already.
    Assigned,
    /// It has stopped reading these, in good order.
    Revoked,
    /// It has stopped reading these, having fallen out of the group.
    Lost,
    /// It has read the record at this offset.
    Consumed(i64),
    /// Its process is gone, so it holds nothing. The harness writes this one.
    Killed,
}

/// The time on the clock of [`Event::at`].
pub fn now() -> Duration {
    UNIX_EPOCH.elapsed().expect("a clock past 1970")
}

pub(crate) fn split_time(line: &str) -> Option<(Duration, &str)> {
    let (microseconds, rest) = line.split_once(' ')?;
    Some((Duration::from_micros(microseconds.parse().ok()?), rest))
}

impl Event {
    /// Reads `MICROSECONDS ACTION NUMBER TOPIC:PARTITION...`.
    pub(crate) fn parse(member: &str, line: &str) -> Option<Event> {
        let (at, rest) = split_time(line)?;
        let mut words = rest.split(' ');
        let (word, number) = (words.next()?, words.next()?);
        let generation = number.parse().ok().filter(|&generation| generation >= 0);
        let (action, generation) = match word {
            "assigned" => (Action::Assigned, generation),
            "revoked" => (Action::Revoked, generation),
            "lost" => (Action::Lost, generation),
            "consumed" => (Action::Consumed(number.parse().ok()?), None),
            "killed" => (Action::Killed, None),
            _ => return None,
        };
        let partitions = words.map(|word| {
            let (topic, partition) = word.split_once(':')?;
            Some((topic.to_owned(), partition.parse().ok()?))
        });
        Some(Event {
            at,
            member: member.to_owned(),
            action,
            generation,
            partitions: partitions.collect::<Option<_>>()?,
        })
    }
}

impl fmt::Display for Event {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Event { at, member, .. } = self;
        let (action, generation) = (self.action, self.generation.unwrap_or(-1));
        write!(formatter, "{at:?} {member} {action:?} {generation}")?;
        for topic in self.partitions.chunk_by(|a, b| a.0 == b.0) {
            let numbers: Vec<i32> = topic.iter().map(|partition| partition.1).collect();
            write!(formatter, " {}{numbers:?}", topic[0].0)?;
        }
        Ok(())
    }
}

/// Plays events in order of time, and gives the owners at the end.
///
/// Fails if two members ever hold a partition at once, or one reads what it does not hold.
pub fn replay(events: &[Event]) -> Result<Owners, String> {
    let mut ordered: Vec<&Event> = events.iter().collect();
    ordered.sort_by_key(|event| event.at);
    let mut owners = Owners::new();
    for event in ordered {
        let member = &event.member;
        if event.action == Action::Killed {
            owners.retain(|_, owner| owner != member);
        }
        for partition in &event.partitions {
            let owner = owners.get(partition);
            match (event.action, owner == Some(member)) {
                (Action::Assigned, _) if owner.is_none() => {
                    owners.insert(partition.clone(), member.clone());
                }
                (Action::Assigned | Action::Consumed(_), false) => {
                    return Err(format!("{partition:?} is held by {owner:?} at {event}"));
                }
                (Action::Revoked | Action::Lost, true) => _ = owners.remove(partition),
                _ => {}
            }
        }
    }
    Ok(owners)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each line is a member's name, then a line of its log.
    fn play(lines: &[&str]) -> Result<Vec<(i32, String)>, String> {
        let parse = |line: &&str| Event::parse(&line[..1], &line[2..]).unwrap();
        let owners = replay(&lines.iter().map(parse).collect::<Vec<_>>())?;
        Ok(owners.into_iter().map(|((_, p), name)| (p, name)).collect())
    }

    #[test]
    fn a_handover_is_fine_in_whatever_order_the_logs_are_read() {
        let owners = play(&[
            "b 3 assigned 2 t:1",
            "b 4 consumed 0 t:1",
            "a 1 assigned 1 t:0 t:1",
            "a 2 revoked 1 t:1",
        ]);
        assert_eq!(owners, Ok(vec![(0, "a".into()), (1, "b".into())]));
    }

    #[test]
    fn an_overlap_of_one_microsecond_is_caught() {
        let lines = ["a 1 assigned 1 t:0", "a 3 lost 1 t:0", "b 2 assigned 2 t:0"];
        assert!(play(&lines).unwrap_err().contains("held by Some(\"a\")"));
    }

    #[test]
    fn reading_after_a_revoke_is_caught() {
        let lines = [
            "a 1 assigned 1 t:0",
            "a 2 revoked 1 t:0",
            "a 3 consumed 0 t:0",
        ];
        assert!(play(&lines).unwrap_err().contains("held by None"));
    }

    #[test]
    fn a_revoke_cannot_release_what_another_member_holds() {
        let lines = [
            "a 1 assigned 1 t:0",
            "b 2 revoked 1 t:0",
            "b 3 assigned 2 t:0",
        ];
        assert!(play(&lines).is_err());
    }

    #[test]
    fn a_killed_member_holds_until_it_dies() {
        let after = ["a 1 assigned 1 t:0", "a 2 killed -1", "b 3 assigned 2 t:0"];
        assert_eq!(play(&after), Ok(vec![(0, "b".into())]));
        let before = ["a 1 assigned 1 t:0", "a 4 killed -1", "b 3 assigned 2 t:0"];
        assert!(play(&before).is_err());
    }

    #[test]
    fn a_garbled_line_is_not_an_event() {
        for line in ["", "1 assigned", "1 paused 1 t:0", "1 assigned 1 t-0"] {
            assert_eq!(Event::parse("a", line), None, "{line}");
        }
    }
}
