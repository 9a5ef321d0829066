//! Refuses a group that is too large before it takes up memory.

use anyhow::{Result, ensure};
use assignor::limits;

/// Checks a group of `members` that each subscribe to `topics`.
pub fn check_size(members: usize, topics: usize) -> Result<()> {
    let limit = limits::MEMBERS;
    ensure!(
        members <= limit,
        "{members} members go past the limit of {limit} members"
    );
    let limit = limits::MEMBER_TOPIC_PAIRS;
    ensure!(
        members.saturating_mul(topics) <= limit,
        "{members} members with {topics} topics each go past the limit of {limit} member-topic pairs"
    );
    Ok(())
}
