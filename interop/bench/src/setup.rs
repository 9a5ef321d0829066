//! The versions and the hardware of a run.

use std::fs;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;

use crate::contender::Jvm;
use crate::peer::Peer;
use crate::report::{Section, Table};

pub fn describe(limit: Duration) -> Result<Section> {
    let rust = harness::output_of(Command::new("rustc").arg("--version"), b"");
    let java = Peer::start(&mut Jvm::Small.command())?.version()?;
    let go = Peer::start(harness::go("bench").arg("assign"))?.version()?;
    let mut table = Table::new(["Part", "Measured with"], 2);
    for (part, description) in [
        ("assignor", format!("{}, `--release`", rust.trim())),
        ("Java and broker", java),
        ("Go", go),
        ("Machine", machine()?),
        ("Time limit", format!("{} s for a call", limit.as_secs())),
    ] {
        table.row([part.to_owned(), description]);
    }
    Ok(table.into_section("setup"))
}

fn machine() -> Result<String> {
    let processor = linux_fact("/proc/cpuinfo", "model name");
    let processor = processor.as_deref().unwrap_or(std::env::consts::ARCH);
    let cores = std::thread::available_parallelism()?;
    let memory = linux_fact("/proc/meminfo", "MemTotal")
        .and_then(|text| text.strip_suffix(" kB")?.parse::<f64>().ok())
        .map(|kibibytes| format!(", {:.0} GiB", kibibytes / 1024.0 / 1024.0))
        .unwrap_or_default();
    let system = std::env::consts::OS;
    Ok(format!("{processor}, {cores} cores{memory}, {system}"))
}

fn linux_fact(file: &str, key: &str) -> Option<String> {
    let text = fs::read_to_string(file).ok()?;
    let line = text.lines().find(|line| line.starts_with(key))?;
    Some(line.split_once(':')?.1.trim().to_owned())
}
