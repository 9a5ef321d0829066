//! A weighted leader that cannot read offsets, and one whose lead ends.

use harness::Broker;

use crate::cases::{Case, outcome};
use crate::classic::class;
use crate::generate::Scene;
use crate::programs::run;

#[test]
fn a_leader_that_cannot_read_offsets_warns_once_and_assigns_as_cooperative_sticky() {
    let case = |seed| Case::new(Scene::random(seed, 8), "cooperative-sticky", seed);
    // Version 1 of a subscription has its generation in user data that only sticky reads.
    let cases = Vec::from_iter((0..300).map(case).filter(Case::has_generation_fields));
    assert!(cases.len() > 50);
    let line = |case: &Case| case.line(&class("CooperativeWeighted"));
    let output = run(&["lead-blind"], &Vec::from_iter(cases.iter().map(line)));

    let ours = |line: &&str| line.contains("WARN assignor.kafka");
    let warnings = Vec::from_iter(output.log.lines().filter(ours));
    assert_eq!(warnings.len(), 1, "{}", output.log);
    assert!(warnings[0].contains("Group blind: Its offsets cannot be read"));
    assert!(warnings[0].contains("TimeoutException"));
    let results = Vec::from_iter(output.lines.iter().map(|line| outcome(line)));
    assert_eq!(results, Vec::from_iter(cases.iter().map(Case::native)));
}

/// Real consumers with these settings lead, get as far as a decision, and stop.
fn leads_and_stops(broker: &Broker, settings: &[&str]) {
    broker.create_topic("stops", 4);
    let output = run(&[&["lead-and-stop"], settings].concat(), &[]);
    let expected = [
        "stops when closed",
        "stops when closed without the interceptor",
        "a follower has 0 threads, and its MBean is absent",
        "stops when unsubscribed",
        "stops when on another strategy",
    ];
    assert_eq!(output.lines, expected);
    assert!(!output.log.contains("assignor.kafka"), "{}", output.log);
}

#[test]
fn only_the_leader_watches_and_it_stops_with_its_lead() {
    let broker = Broker::shared();
    let servers = format!("bootstrap.servers={}", broker.address());
    leads_and_stops(broker, &[&servers]);
}

mod long {
    use harness::Cluster;

    #[test]
    fn the_leader_reads_offsets_with_the_consumers_credentials() {
        let cluster = Cluster::builder().secured().start();
        let (user, password) = Cluster::PLAIN_LOGIN;
        let module = "org.apache.kafka.common.security.plain.PlainLoginModule";
        let login = format!(r#"{module} required username="{user}" password="{password}";"#);
        let certificate = cluster.certificate();
        let settings = [
            &format!("bootstrap.servers={}", cluster.secure_address()),
            "security.protocol=SASL_SSL",
            "sasl.mechanism=PLAIN",
            &format!("sasl.jaas.config={login}"),
            "ssl.truststore.type=PEM",
            &format!("ssl.truststore.location={}", certificate.display()),
        ];
        super::leads_and_stops(&cluster, &settings);
    }
}
