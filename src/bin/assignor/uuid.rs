//! The UUID with which a broker ends a member id.

const UUID_LENGTH: usize = 36;

/// What comes before the UUID that ends `id`, if one does.
pub(crate) fn before_uuid(id: &str) -> Option<&str> {
    let (start, uuid) = id.split_at_checked(id.len().checked_sub(UUID_LENGTH)?)?;
    let fits = |(place, byte): (usize, u8)| match place {
        8 | 13 | 18 | 23 => byte == b'-',
        _ => byte.is_ascii_hexdigit(),
    };
    uuid.bytes().enumerate().all(fits).then_some(start)
}
