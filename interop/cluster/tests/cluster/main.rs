//! The command reads real brokers.
//!
//! A cluster takes long to start. So the parts of a test share one, and run in order.

mod command;
mod faults;
mod groups;
mod long;
mod scale;
mod security;

use std::panic::{AssertUnwindSafe, catch_unwind};

use harness::Cluster;

use crate::groups::Groups;
use crate::security::Keys;

/// Runs each part, even if an earlier one has failed.
macro_rules! parts {
    ($($part:expr;)*) => {
        let mut failed = Vec::new();
        $(
            println!("---- {}", stringify!($part));
            failed.extend(catch_unwind(AssertUnwindSafe(|| $part)).err().map(|_| stringify!($part)));
        )*
        assert_eq!(failed, [""; 0]);
    };
}

#[test]
fn one_broker_is_read_as_it_is() {
    let keys = Keys::new();
    let builder = faults::with_quick_retention(Cluster::builder().alone().secured());
    let cluster = &keys.trusted_by(builder).start();
    keys.trust(cluster);
    let mut groups = Groups::start(cluster);
    parts! {
        groups.are_read_as_their_members_logged();
        groups.rates_are_those_produced();
        groups::every_subcommand_reads_the_cluster(cluster);
        security::every_login_reads_the_same(cluster, &keys);
        security::every_kind_of_client_key_is_presented(cluster, &keys);
        security::aws_keys_sign_a_login(cluster, &keys);
        security::a_bad_login_is_explained(cluster, &keys);
        security::a_denial_costs_only_itself(cluster, &keys);
        faults::a_missing_group_is_named(cluster);
        groups.were_not_disturbed();
        faults::an_open_transaction_is_found(cluster);
        faults::records_lost_to_retention_are_found(cluster);
    }
}

#[test]
fn three_brokers_are_read_as_they_are() {
    let cluster = &Cluster::builder().start();
    parts! {
        groups::racks_are_those_of_the_brokers(cluster);
        scale::many_groups_are_checked(cluster, 500);
        faults::a_leaderless_partition_costs_only_itself(cluster);
    }
}
