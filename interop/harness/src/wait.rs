//! Waiting on a condition, with a deadline.

use std::thread::sleep;
use std::time::{Duration, Instant};

/// How long any one thing may take. Generous, since only a failing test waits it out.
pub const PATIENCE: Duration = Duration::from_secs(180);

const INTERVAL: Duration = Duration::from_millis(100);

/// Calls `check` until it gives `Ok`. After [`PATIENCE`], panics with the last reason it gave.
#[track_caller]
pub fn wait_for<T>(what: &str, mut check: impl FnMut() -> Result<T, String>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match check() {
            Ok(value) => return value,
            Err(reason) if Instant::now() > deadline => {
                panic!("waited {PATIENCE:?} for {what}: {reason}")
            }
            Err(_) => sleep(INTERVAL),
        }
    }
}
