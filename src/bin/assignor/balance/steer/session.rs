//! A thread's connection to the cluster, which is made anew when it stops working, and the thread
//! that watches a group's offsets.

use std::sync::mpsc::{Receiver, sync_channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use assignor::balance::Balancer;
use assignor::protocol::BALANCER_ID;
use tokio::runtime::{Builder, Runtime};

use super::link::Verdict;
use crate::cluster::{Cluster, ClusterArgs, Config};

/// The client finds its own way around a broker that has gone, and gets this long to do so.
const PATIENCE: Duration = Duration::from_secs(30);

/// After this many verdicts that nobody has taken, the watcher waits.
const VERDICTS_QUEUED: usize = 8;

pub struct Session {
    args: Arc<ClusterArgs>,
    cluster: Cluster,
    runtime: Runtime,
    failing_since: Option<Instant>,
}

impl Session {
    pub fn open(args: &Arc<ClusterArgs>) -> Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let cluster = runtime.block_on(connect(args))?;
        Ok(Self {
            args: args.clone(),
            cluster,
            runtime,
            failing_since: None,
        })
    }

    pub fn run<T, E>(
        &mut self,
        request: impl AsyncFnOnce(&Cluster) -> Result<T, E>,
    ) -> Result<T, E> {
        let answer = self.runtime.block_on(request(&self.cluster));
        match answer {
            Ok(_) => self.failing_since = None,
            Err(_)
                if self
                    .failing_since
                    .get_or_insert_with(Instant::now)
                    .elapsed()
                    > PATIENCE =>
            {
                self.renew()
            }
            Err(_) => {}
        }
        answer
    }

    /// Reads the settings again, since their credentials may have been replaced. The old
    /// connection stays if that fails: it knows more brokers than the bootstrap servers.
    pub fn renew(&mut self) {
        if let Ok(cluster) = self.runtime.block_on(connect(&self.args)) {
            self.cluster = cluster;
        }
        self.failing_since = None;
    }

    /// Waits, while the client goes on refreshing its tokens.
    pub fn sleep(&self, time: Duration) {
        self.runtime
            .block_on(async { tokio::time::sleep(time).await });
    }
}

/// Shows each look to the balancer that it was last given, until it is dropped.
pub struct Watcher {
    balancer: Arc<Mutex<Arc<Balancer>>>,
    verdicts: Receiver<Result<Verdict>>,
}

impl Watcher {
    pub fn start(mut session: Session, group: &str, first: Balancer) -> Self {
        let (group, every) = (group.to_owned(), first.look_every());
        let balancer = Arc::new(Mutex::new(Arc::new(first)));
        let (current, (sender, verdicts)) = (balancer.clone(), sync_channel(VERDICTS_QUEUED));
        let judge = move |session: &mut Session| -> Result<Verdict> {
            let look = session.run(async |cluster| cluster.look_at(&group).await)?;
            let balancer = current
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .clone();
            Ok((look.state().clone(), balancer.observe(look)?))
        };
        thread::spawn(move || {
            while sender.send(judge(&mut session)).is_ok() {
                session.sleep(every);
            }
        });
        Self { balancer, verdicts }
    }

    pub fn next(&self, balancer: &Arc<Balancer>) -> Option<Result<Verdict>> {
        *self.balancer.lock().unwrap_or_else(PoisonError::into_inner) = balancer.clone();
        self.verdicts.try_recv().ok()
    }
}

async fn connect(args: &ClusterArgs) -> Result<Cluster> {
    let mut config = Config::of(args, &mut Vec::new())?;
    config.client_id = BALANCER_ID.into();
    Cluster::connect(args, config).await
}
