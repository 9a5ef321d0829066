//! Many groups. The times are printed, and not judged.

use harness::Cluster;

use crate::command::run;

pub fn many_groups_are_checked(cluster: &Cluster, total: usize) {
    cluster.create_topic("wide", 12);
    (0..12).for_each(|partition| _ = cluster.produce("wide", partition, 10));
    let names = Vec::from_iter((0..total).map(|number| format!("bulk-{number}")));
    (names.chunks(500)).for_each(|names| cluster.commit(names, "wide", 12, 3));
    let runs = [(); 3].map(|()| run(cluster.address(), "check --group bulk-* --format json"));
    let times = runs.each_ref().map(|outcome| outcome.took);
    println!("{total} groups on {}: {times:.2?}", cluster.address());

    let checked = runs
        .iter()
        .min_by_key(|outcome| outcome.took)
        .unwrap()
        .printed();
    let groups = checked["groups"].as_array().unwrap().iter();
    assert_eq!(groups.filter(|group| group["lag"] == 12 * 7).count(), total);
}
