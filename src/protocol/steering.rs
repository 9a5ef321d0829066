//! The member that steers a group from outside.

/// The instance id and the client id of the member through which `assignor balance` steers a group.
///
/// That member reads nothing, so it counts neither as a reader nor as idle.
pub const BALANCER_ID: &str = "assignor-balancer";

/// Whether a member with this id is the one that steers its group. See [`BALANCER_ID`].
///
/// The id alone tells, under both protocols, so this works for sources that show nothing else.
///
/// ```
/// use assignor::protocol::is_balancer;
///
/// assert!(is_balancer("assignor-balancer-6f1c1b52-8a0e-4c0b-9d55-0f6b3a1f7c21"));
/// assert!(!is_balancer("consumer-billing-1-6f1c1b52-8a0e-4c0b-9d55-0f6b3a1f7c21"));
/// ```
pub fn is_balancer(member_id: &str) -> bool {
    const UUID_LENGTH: usize = 36;
    let rest = member_id.strip_prefix(BALANCER_ID);
    let suffix = rest.and_then(|rest| rest.strip_prefix('-'));
    suffix.is_some_and(|suffix| suffix.len() == UUID_LENGTH)
}
