//! `assignor balance` beside real groups. Each test runs its groups side by side.

mod checks;
mod long;

use std::iter::from_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, OnceLock};
use std::thread;

use harness::{Broker, Client, now};
use steer::{Load, Protocol, Setup, Stage};

const COOPERATIVE: Protocol = Protocol::Classic("cooperative-sticky");
const RANGE: Protocol = Protocol::Classic("range");
const ROUND_ROBIN: Protocol = Protocol::Classic("roundrobin");

const ASSIGNORS: &str = "uniform,range,assignor.kafka.broker.Weighted";

/// More than this starve each other on two cores, and then no member keeps up.
const GROUPS_AT_ONCE: usize = 12;

/// A broker with the plug-in. `STEER_BROKER` may give the address of one that is running.
fn broker() -> &'static Broker {
    static BROKER: OnceLock<Broker> = OnceLock::new();
    BROKER.get_or_init(|| match std::env::var("STEER_BROKER") {
        Ok(address) => Broker::at(&address),
        Err(_) => start_broker(),
    })
}

fn start_broker() -> Broker {
    jar::install();
    let broker = Broker::start();
    broker.restart_with("group.consumer.assignors", ASSIGNORS);
    broker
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
    let wanted = std::env::var("STEER_CASES").unwrap_or_default();
    let is_wanted = |(name, ..): &Case<'a>| wanted.split(',').any(|part| name.contains(part));
    let waiting = Mutex::new(Vec::from_iter(cases.into_iter().filter(is_wanted)).into_iter());
    let failed = Mutex::new(Vec::new());
    let play = |(name, setup, check): Case<'a>| {
        let group = format!("{name}.{run}");
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            let mut stage = Stage::start(broker, &group, setup);
            let measured = check(&mut stage);
            stage.finish();
            println!("ok {group}: {measured}");
        }));
        if outcome.is_err() {
            println!("FAILED {group}");
            failed.lock().unwrap().push(name);
        }
    };
    thread::scope(|scope| {
        for _ in 0..GROUPS_AT_ONCE {
            let cases = from_fn(|| waiting.lock().unwrap().next());
            scope.spawn(|| cases.for_each(play));
        }
    });
    assert_eq!(failed.into_inner().unwrap(), [""; 0]);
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
