//! Member ids: what their form tells, and short forms to print.
//!
//! Real ids are a client id and a UUID, 70 characters or so. An event can name a member by the
//! short form that is printed here.

use std::collections::HashMap;

use assignor::Member;

/// This stands for the part of an id that was left out.
const GAP: char = '…';
/// Ids up to this many characters are printed whole.
const WIDTH: usize = 36;
const UUID_LENGTH: usize = 36;
/// A short form keeps the first block of a UUID.
const UUID_KEPT: usize = 8;

/// A short form for each of a group's ids, no two alike.
pub struct ShortIds(HashMap<String, String>);

impl ShortIds {
    /// Shortens `ids`, which may repeat. Those whose short forms would be equal stay whole.
    pub fn new<'a>(ids: impl IntoIterator<Item = &'a str>) -> Self {
        let mut short: HashMap<String, String> = ids
            .into_iter()
            .map(|id| (id.to_owned(), shorten(id)))
            .collect();
        let mut uses = HashMap::<String, usize>::new();
        for form in short.values() {
            *uses.entry(form.clone()).or_default() += 1;
        }
        short.retain(|_, form| uses[form] == 1);
        Self(short)
    }

    /// The short form of `id`, or `id` itself if it has none.
    pub fn get<'a>(&'a self, id: &'a str) -> &'a str {
        self.0.get(id).map_or(id, String::as_str)
    }
}

/// Gives what comes before the UUID with which a broker ends a member id, if `id` has one.
pub fn before_uuid(id: &str) -> Option<&str> {
    let (start, uuid) = id.split_at_checked(id.len().checked_sub(UUID_LENGTH)?)?;
    let fits = |(place, byte): (usize, u8)| match place {
        8 | 13 | 18 | 23 => byte == b'-',
        _ => byte.is_ascii_hexdigit(),
    };
    uuid.bytes().enumerate().all(fits).then_some(start)
}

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

fn shorten(id: &str) -> String {
    if id.chars().count() <= WIDTH {
        return id.to_owned();
    }
    let cut = match before_uuid(id) {
        Some(client) => format!("{}{GAP}", &id[..client.len() + UUID_KEPT]),
        None => id.to_owned(),
    };
    let characters: Vec<char> = cut.chars().collect();
    if characters.len() <= WIDTH {
        return cut;
    }
    let tail = WIDTH / 2;
    let start = &characters[..WIDTH - tail - 1];
    let end = &characters[characters.len() - tail..];
    start.iter().chain(&[GAP]).chain(end).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const IDS: [&str; 5] = [
        "C1",
        "C10",
        "consumer-billing-1-6b4cb242-4a23-4596-a217-beaddbc496cb",
        "consumer-billing-1-92276658-1e27-41c0-8a6a-63ec24ede6a4",
        "shipper@pod-a (github.com/segmentio/kafka-go)-2a3af4d4-6b0a-48e8-830e-07bc1e398f10",
    ];

    #[test]
    fn short_forms_keep_the_client_and_the_start_of_the_uuid() {
        let short = ShortIds::new(IDS);
        assert_eq!(short.get(IDS[2]), "consumer-billing-1-6b4cb242…");
        assert_eq!(short.get(IDS[4]), "shipper@pod-a (gi…afka-go)-2a3af4d4…");
    }

    #[test]
    fn ids_that_would_look_alike_stay_whole() {
        let twin = "consumer-billing-1-6b4cb242-0000-4596-a217-beaddbc496cb";
        assert_eq!(ShortIds::new([IDS[2], twin]).get(twin), twin);
    }
}
