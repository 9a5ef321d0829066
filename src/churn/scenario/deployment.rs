//! When a Kubernetes Deployment stops its old pods and when the new ones arrive.
//!
//! The controller keeps two bounds: at most `members + surge` pods exist, and at least
//! `members - unavailable` are ready. It goes on as soon as they allow. A pod counts as ready when it
//! asks to join, so the schedule does not depend on the strategy.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::churn::clock::Millis;

/// The times at which the first, second, ... pod stops, and at which its replacement arrives.
#[derive(Debug, Default, PartialEq)]
pub struct Schedule {
    pub stops: Vec<Millis>,
    pub arrivals: Vec<Millis>,
}

/// Replaces `members` pods. `start_up` gives the time that each new one takes.
pub fn schedule(
    members: usize,
    surge: usize,
    unavailable: usize,
    mut start_up: impl FnMut() -> Millis,
) -> Schedule {
    // Percentages can both round to nothing; Kubernetes then lets one pod be unavailable.
    let unavailable = unavailable.max(usize::from(surge == 0));
    let mut schedule = Schedule::default();
    let mut starting = BinaryHeap::new();
    let mut now = 0;
    // Each pass sees one more pod ready, and the bounds always leave room to start another.
    for ready in 0..=members {
        let stopped = members.min(ready + unavailable);
        schedule.stops.resize(stopped, now);
        while schedule.arrivals.len() < members.min(stopped + surge) {
            let arrival = now + start_up();
            schedule.arrivals.push(arrival);
            starting.push(Reverse(arrival));
        }
        if let Some(Reverse(arrival)) = starting.pop() {
            now = arrival;
        }
    }
    schedule
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quarter_each_way_replaces_eight_pods_in_two_waves() {
        let schedule = schedule(8, 2, 2, || 10);
        assert_eq!(schedule.stops, [0, 0, 10, 10, 10, 10, 20, 20]);
        assert_eq!(schedule.arrivals, [10, 10, 10, 10, 20, 20, 20, 20]);
    }

    #[test]
    fn with_surge_alone_a_pod_stops_once_its_replacement_is_there() {
        let schedule = schedule(3, 1, 0, || 10);
        assert_eq!(schedule.stops, [10, 20, 30]);
        assert_eq!(schedule.arrivals, [10, 20, 30]);
    }

    #[test]
    fn with_no_room_at_all_pods_go_one_at_a_time() {
        let schedule = schedule(3, 0, 0, || 10);
        assert_eq!(schedule.stops, [0, 10, 20]);
        assert_eq!(schedule.arrivals, [10, 20, 30]);
    }
}
