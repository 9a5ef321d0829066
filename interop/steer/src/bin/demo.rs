//! Starts a broker and a skewed librdkafka group. `check` finds it, `balance` fixes it, and the lag
//! that its members' logs show is drawn to docs/balance.svg.

use std::fs;
use std::thread::sleep;
use std::time::{Duration, Instant};

use harness::{Broker, Client, interop_dir, live_assignor_command, output_of};
use steer::{Load, Protocol, Setup, Stage};

const GROUP: &str = "billing";
const EVERY: Duration = Duration::from_secs(2);
const LIMIT: f64 = 900.0;

/// The seconds since the traffic began, and the records that wait then.
type Point = (f64, f64);

fn main() {
    let mut check = live_assignor_command();
    println!(
        "Starting a broker and three librdkafka consumers. One gets 130% of what it can handle."
    );
    let broker = std::env::var("STEER_BROKER")
        .map_or_else(|_| Broker::start(), |address| Broker::at(&address));
    let protocol = Protocol::Classic("cooperative-sticky");
    let setup = Setup {
        client: Client::Librdkafka,
        protocol,
        is_static: false,
        load: Load::Skew,
    };
    let mut stage = Stage::start(&broker, GROUP, setup);
    let (started, mut points, mut marks) = (Instant::now(), Vec::new(), Vec::new());
    let mut measure = |stage: &mut Stage<'_>| {
        sleep(EVERY);
        let seconds = started.elapsed().as_secs_f64();
        assert!(seconds < LIMIT, "the group has not caught up");
        points.push((seconds, stage.lag().values().sum::<i64>() as f64));
        seconds
    };

    let target = format!("--bootstrap-server {} --group {GROUP}", broker.address());
    println!("\n$ assignor check {target} --apart 60s");
    check
        .arg("check")
        .args(target.split(' '))
        .arg("--apart=60s");
    let checking = std::thread::spawn(move || output_of(&mut check, b""));
    while !checking.is_finished() {
        measure(&mut stage);
    }
    let report = checking.join().expect("check to succeed");
    println!("{report}");
    assert!(
        report.contains("failing (uneven_load)"),
        "check has missed the skew"
    );

    println!("$ assignor balance {target} --take-over");
    let mut balancer = stage.balancer(&["--take-over"]);
    marks.push((measure(&mut stage) - EVERY.as_secs_f64(), "balance starts"));
    let (mut shown, mut calm) = (0, 0);
    while calm < 15 {
        let seconds = measure(&mut stage);
        for line in &balancer.log()[shown..] {
            println!(
                "{seconds:4.0} s  {}",
                line["text"].as_str().expect("a text")
            );
            if line["event"] == "taking_over" || line["event"] == "moving" {
                marks.push((seconds, "it moves partitions"));
            }
            shown += 1;
        }
        let is_calm = stage.peak() < 1.0 && stage.backlogs().values().all(|&seconds| seconds < 1.0);
        calm = if is_calm { calm + 1 } else { 0 };
    }
    let peak = stage.peak() * 100.0;
    stage.finish();
    let path = interop_dir().join("../docs/balance.svg");
    fs::write(path, draw(&points, &marks)).expect("a writable checkout");
    println!(
        "\nThe busiest consumer now gets {peak:.0}%, and no record was missed. See docs/balance.svg."
    );
}

/// The chart brings its own background, so it reads on a light page and on a dark one.
fn draw(points: &[Point], marks: &[(f64, &str)]) -> String {
    let (left, right, top, bottom) = (56.0, 740.0, 76.0, 250.0);
    let end = points.last().map_or(1.0, |point| point.0);
    let most = (points.iter().map(|point| point.1).fold(1.0, f64::max) / 250.0).ceil() * 250.0;
    let x = |seconds: f64| (left + seconds / end * (right - left)).round();
    let y = |lag: f64| (bottom - lag / most * (bottom - top)).round();
    let title = "Lag of three unmodified librdkafka consumers under skewed traffic, in records";
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 760 284" width="760" role="img" font-family="system-ui,sans-serif" font-size="13" fill="#1f2328">
<title>{title}</title>
<rect width="760" height="284" rx="6" fill="#fff"/>
<text x="16" y="28" font-size="15" font-weight="600">{title}</text>
"##
    );
    for lag in (0..=most as u32).step_by(250) {
        let y = y(lag.into());
        svg += &format!(
            "<path d=\"M{left} {y}H{right}\" stroke=\"#d8dee4\"/><text x=\"48\" y=\"{y}\" dy=\"4\" text-anchor=\"end\">{lag}</text>\n"
        );
    }
    for seconds in (0..=end as u32).step_by(30) {
        svg += &format!(
            "<text x=\"{}\" y=\"270\" text-anchor=\"middle\">{seconds} s</text>\n",
            x(seconds.into())
        );
    }
    for (index, &(seconds, label)) in marks.iter().enumerate() {
        let (x, y) = (x(seconds), 52 + index % 2 * 16);
        svg += &format!(
            "<path d=\"M{x} {bottom}V{y}\" stroke=\"#59636e\" stroke-dasharray=\"4\"/><text x=\"{x}\" y=\"{y}\" dx=\"5\" dy=\"4\">{label}</text>\n"
        );
    }
    let line: Vec<String> = points
        .iter()
        .map(|&(seconds, lag)| format!("{},{}", x(seconds), y(lag)))
        .collect();
    svg + &format!(
        "<polyline points=\"{}\" fill=\"none\" stroke=\"#1f83e0\" stroke-width=\"2.5\"/>\n</svg>\n",
        line.join(" ")
    )
}
