//! The command reads a running cluster.
//!
//! A cluster takes long to start, and the last part kills a broker. So the parts share one cluster
//! and run in order, as one test.

mod command;
mod faults;
mod groups;
mod scale;
mod security;

use std::panic::{AssertUnwindSafe, catch_unwind};

use harness::Cluster;

use crate::groups::Groups;
use crate::security::Keys;

#[test]
fn a_cluster_is_read_as_it_is() {
    let keys = Keys::new();
    let cluster = &keys.trusted_by(Cluster::builder().secured()).start();
    keys.trust(cluster);
    let mut groups = Groups::start(cluster);

    let mut failed = Vec::new();
    let mut part = |name: &'static str, run: &mut dyn FnMut()| {
        println!("---- {name}");
        failed.extend(catch_unwind(AssertUnwindSafe(run)).err().map(|_| name));
    };
    part("members", &mut || groups.are_read_as_their_members_logged());
    part("racks", &mut || {
        groups::racks_are_those_of_the_brokers(cluster)
    });
    part("rates", &mut || groups.rates_are_those_produced());
    part("subcommands", &mut || {
        groups::every_subcommand_reads_the_cluster(cluster)
    });
    part("logins", &mut || {
        security::every_login_reads_the_same(cluster, &keys)
    });
    part("refusals", &mut || {
        security::a_bad_login_is_explained(cluster, &keys)
    });
    part("permissions", &mut || {
        security::a_denial_costs_only_itself(cluster, &keys)
    });
    part("missing groups", &mut || {
        faults::a_missing_group_is_named(cluster)
    });
    part("only reads", &mut || groups.were_not_disturbed());
    drop(groups);
    part("many groups", &mut || {
        scale::many_groups_are_checked(cluster)
    });
    part("no leader", &mut || {
        faults::a_leaderless_partition_costs_only_itself(cluster)
    });
    assert_eq!(failed, [""; 0]);
}
