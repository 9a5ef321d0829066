//! What the form of a member id tells.

use assignor::Member;

use crate::member_ids::before_uuid;

/// Gives the start of an id that a broker made for a classic member: its instance id if it is
/// static, and otherwise its client id.
pub fn id_prefix(id: &str) -> Option<&str> {
    before_uuid(id)?.strip_suffix('-')
}

/// Whether `id` is sixteen bytes in base 64, as a KIP-848 member's is. Java's alphabet is the
/// URL-safe one, librdkafka's is the standard one, and franz-go adds padding.
pub fn is_kip_848_id(id: &str) -> bool {
    let id = id.strip_suffix("==").unwrap_or(id);
    let is_digit = |byte: u8| byte.is_ascii_alphanumeric() || b"-_+/".contains(&byte);
    id.len() == 22
        && id.bytes().all(is_digit)
        // The last digit holds only two bits.
        && id.ends_with(['A', 'Q', 'g', 'w'])
        && id.bytes().filter(u8::is_ascii_uppercase).count() > 1
        && id.bytes().any(|byte| byte.is_ascii_lowercase())
}

/// Whether `id` belongs to a thread of Kafka Streams.
pub fn is_streams_id(id: &str) -> bool {
    id_prefix(id).is_some_and(|it| it.contains("-StreamThread-") && it.ends_with("-consumer"))
}

/// Whether a member with no known instance id seems to have one all the same.
pub fn looks_static(member: &Member) -> bool {
    let names = id_prefix(member.id()).zip(member.client_id());
    member.instance_id().is_none() && names.is_some_and(|(prefix, client)| prefix != client)
}
