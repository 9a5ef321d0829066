//! Takes one sample of a cluster, or two that are some time apart.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::{ClusterArgs, config::Config, connection::Cluster};
use crate::input::{Choice, Groups, Note};

pub fn read(
    args: &ClusterArgs,
    choice: Choice,
    apart: Option<Duration>,
    notes: &mut Vec<Note>,
) -> Result<Groups> {
    let servers = args.bootstrap_server.as_deref().unwrap_or_default();
    let config = Config::of(args, notes)?;
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let runtime = runtime.enable_all().build()?;
    let snapshots = runtime.block_on(async {
        let cluster = Cluster::connect(servers, config, args.timeout).await?;
        let (started, mut first_notes) = (Instant::now(), Vec::new());
        let first = cluster.sample(choice, &mut first_notes).await;
        // Where there is a second sample, its notes say the same again.
        let Some(apart) = apart.filter(|_| first.as_ref().is_ok_and(|it| it.has_groups())) else {
            notes.append(&mut first_notes);
            return Ok(first?.into_groups(notes));
        };
        let first = first?;
        // The user is about to wait, so this note cannot.
        let wait = humantime::format_duration(apart);
        Note::Info(format!("measuring rates over {wait}")).tell();
        tokio::time::sleep(apart.saturating_sub(started.elapsed())).await;
        let second = cluster.sample(choice, notes).await?;
        let elapsed = second.taken_at.duration_since(first.taken_at).as_millis();
        let elapsed = Duration::from_millis(elapsed.max(1) as u64);
        let (first, mut groups) = (
            first.into_groups(&mut Vec::new()),
            second.into_groups(notes),
        );
        for (name, history) in &mut groups {
            if let (Some(Ok(old)), Ok(history)) = (first.get(name), history) {
                let latest = history.latest().clone().at(elapsed);
                *history = assignor::history::History::new(old.latest().clone().at(Duration::ZERO));
                history.push(latest)?;
            }
        }
        Ok(groups)
    });
    // A name lookup that has timed out may still be running, and is not worth waiting for.
    runtime.shutdown_background();
    snapshots
}
