//! Many groups. The times are printed, and not judged.

use harness::{Cluster, whole_matrix};

use crate::command::run;

pub fn many_groups_are_checked(cluster: &Cluster) {
    cluster.create_topic("wide", 12);
    (0..12).for_each(|partition| _ = cluster.produce("wide", partition, 10));
    let mut present = 0;
    for total in [50, 500, 5000]
        .into_iter()
        .take(if whole_matrix() { 3 } else { 2 })
    {
        let names = Vec::from_iter((present..total).map(|number| format!("bulk-{number}")));
        names
            .chunks(500)
            .for_each(|names| cluster.commit(names, "wide", 12, 3));
        present = total;
        let runs = [(); 3].map(|()| run(cluster.address(), "check --format json"));
        let fastest = runs.iter().min_by_key(|outcome| outcome.took).unwrap();
        println!(
            "{total} groups on {}: {:.2?}",
            cluster.address(),
            fastest.took
        );

        let checked = fastest.json();
        let groups = checked["groups"].as_array().unwrap();
        let bulk = groups
            .iter()
            .filter(|group| group["group"].as_str().unwrap().starts_with("bulk-"));
        assert_eq!(bulk.filter(|group| group["lag"] == 12 * 7).count(), total);
    }
}
