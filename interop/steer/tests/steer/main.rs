//! `assignor balance` beside real groups. Each test runs its groups side by side.

mod checks;
mod long;

use std::sync::OnceLock;
use std::thread;

use harness::{Broker, Client, now};
use steer::{Load, Protocol, Setup, Stage};

const COOPERATIVE: Protocol = Protocol::Classic("cooperative-sticky");
const RANGE: Protocol = Protocol::Classic("range");
const ROUND_ROBIN: Protocol = Protocol::Classic("roundrobin");

const ASSIGNORS: &str = "uniform,range,assignor.kafka.broker.Weighted";

/// A broker with the plug-in. `STEER_BROKER` may give the address of one that is running.
fn broker() -> &'static Broker {
    static BROKER: OnceLock<Broker> = OnceLock::new();
    BROKER.get_or_init(|| match std::env::var("STEER_BROKER") {
        Ok(address) => Broker::at(&address),
        Err(_) => {
            jar::install();
            let broker = Broker::start();
            broker.restart_with("group.consumer.assignors", ASSIGNORS);
            broker
        }
    })
}

fn setup(client: Client, protocol: Protocol, load: Load) -> Setup {
    Setup {
        client,
        protocol,
        is_static: false,
        load,
    }
}

/// A check's name, the group that it needs, and the check, which says what it measured.
type Case<'a> = (
    String,
    Setup,
    Box<dyn FnOnce(&mut Stage<'_>) -> String + Send + 'a>,
);

fn case<'a>(
    name: &str,
    setup: Setup,
    check: impl FnOnce(&mut Stage<'_>) -> String + Send + 'a,
) -> Case<'a> {
    let protocol = match setup.protocol {
        Protocol::Classic(strategies) => strategies.replace(',', "_"),
        Protocol::Kip848 => "kip848".into(),
    };
    let kind = if setup.is_static { "static" } else { "dynamic" };
    let name = format!(
        "{name}.{:?}.{protocol}.{kind}.{:?}",
        setup.client, setup.load
    );
    (name, setup, Box::new(check))
}

/// Runs each case on a group of its own. In all, every record must be read and no partition held twice.
fn run<'a>(cases: impl IntoIterator<Item = Case<'a>>) {
    let (broker, run) = (broker(), now().as_secs() % 100_000);
    // The command is built before any group starts to fall behind.
    steer::Balancer::command();
    let failed: Vec<String> = thread::scope(|scope| {
        let start = |(name, setup, check): Case<'a>| {
            let group = format!("{name}.{run}");
            let play = move || {
                let mut stage = Stage::start(broker, &group, setup);
                let measured = check(&mut stage);
                stage.finish();
                println!("ok {group}: {measured}");
            };
            let thread = thread::Builder::new()
                .name(name.clone())
                .spawn_scoped(scope, play);
            (name, thread.expect("a thread"))
        };
        let threads = Vec::from_iter(cases.into_iter().map(start));
        threads
            .into_iter()
            .filter_map(|(name, thread)| thread.join().err().map(|_| name))
            .collect()
    });
    assert_eq!(failed, [""; 0]);
}

#[test]
fn a_selection_of_groups_is_steered() {
    use Client::{FranzGo, Java, Librdkafka};
    run([
        case(
            "keeps-up",
            setup(Librdkafka, COOPERATIVE, Load::Skew),
            checks::comes_to_keep_up,
        ),
        case(
            "keeps-up",
            setup(FranzGo, RANGE, Load::Skew),
            checks::comes_to_keep_up,
        ),
        case(
            "keeps-up",
            setup(Librdkafka, Protocol::Kip848, Load::Skew),
            checks::comes_to_keep_up,
        ),
        case(
            "healthy",
            setup(Librdkafka, ROUND_ROBIN, Load::Healthy),
            checks::is_left_alone,
        ),
        case(
            "dry-run",
            setup(Librdkafka, RANGE, Load::Skew),
            checks::is_only_watched,
        ),
        case(
            "copies",
            setup(Librdkafka, COOPERATIVE, Load::Healthy),
            checks::is_handed_from_copy_to_copy,
        ),
        case(
            "refused",
            setup(Java, COOPERATIVE, Load::Healthy),
            |stage| checks::is_refused(stage, "add --take-over"),
        ),
        case(
            "refused",
            setup(FranzGo, Protocol::Kip848, Load::Healthy),
            |stage| checks::is_refused(stage, "outvote"),
        ),
    ]);
}
