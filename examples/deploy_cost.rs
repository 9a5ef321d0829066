//! What a Kubernetes deploy costs a group of 12 members, under each strategy.
//!
//! Run it with `cargo run --example deploy_cost`. Your own `Assignor` can join the list.

use std::time::Duration;

use assignor::churn::{Allowance, Error, Event, Options, Rollout, Simulation, Traffic};
use assignor::{GroupState, Member, Topic};

fn main() -> Result<(), Error> {
    let members = (0..12).map(|number| Member::new(format!("C{number}"), ["orders"]));
    let group = GroupState::new([Topic::new("orders", 96)], members)?;

    let mut options = Options::default();
    options.restart = Duration::from_secs(20);
    options.traffic = Some(Traffic::per_second(5000.0, 800.0)?);
    options.rollout = Rollout::deployment(Allowance::Percent(25), Allowance::Members(0));

    let simulation = Simulation::new(&group, [Event::RollingRestart], options)?;
    let comparison = simulation.compare(&assignor::strategies())?;
    for outcome in comparison.outcomes() {
        let total = outcome.total();
        println!(
            "{:20} {:3} rebalances, {:4} moved, {:5.0} partition-seconds paused, peak lag {:6.0}",
            outcome.strategy(),
            total.rebalances(),
            total.moved(),
            total.paused_partition_seconds(),
            total.backlog().map_or(0.0, |backlog| backlog.peak_lag()),
        );
    }
    for advice in comparison.advice() {
        println!("\n{advice}");
    }
    Ok(())
}
