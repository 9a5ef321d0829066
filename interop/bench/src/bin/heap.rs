//! Prints each strategy's peak heap beyond its input, in bytes: `heap WORKLOAD SIZE PHASE`.
//!
//! A program of its own, so that the counting allocator is in no timed call.

use anyhow::{Context, Result, bail};
use bench::workloads::{Phase, Workload};
use peak_alloc::PeakAlloc;

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [workload, size, phase] = &arguments[..] else {
        bail!("usage: heap WORKLOAD SIZE PHASE");
    };
    let workload = (Workload::ALL.into_iter())
        .find(|known| known.name() == workload)
        .context("no such workload")?;
    let phase = (Phase::ALL.into_iter())
        .find(|known| known.to_string() == *phase)
        .context("no such phase")?;
    let input = workload.input(size.parse()?, phase);
    let group = input.group();
    let previous = input.previous(&group);
    for strategy in &assignor::strategies()[..5] {
        HEAP.reset_peak_usage();
        let before = HEAP.current_usage();
        std::hint::black_box(strategy.assign(&group, &previous)?);
        let extra = HEAP.peak_usage() - before;
        println!("{} {extra}", strategy.label());
    }
    Ok(())
}
