//! Every consumer that takes part in a run, and the ids that newcomers get.

use std::collections::HashSet;
use std::ops::Index;
use std::sync::Arc;

use fastrand::Rng;

use super::initial::InitialGroup;
use crate::Member;

/// A consumer's index in the [`Roster`]. Earlier consumers have been in the group for longer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ConsumerId(u32);

impl ConsumerId {
    pub fn new(index: usize) -> Self {
        Self(index as u32)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A member as the coordinator knows it. A dynamic member that restarts becomes a new consumer with
/// the same name, while a static one stays the same consumer.
pub struct Consumer {
    /// Events and timelines call it by this name.
    pub name: Arc<str>,
    pub member: Member,
    /// It is modelled on this one of [`InitialGroup::templates`].
    template: usize,
}

pub struct Roster<'a> {
    pub initial: &'a InitialGroup,
    all_static: bool,
    consumers: Vec<Consumer>,
    /// These are the ids that the input's members sort by, in order.
    sort_keys: Vec<&'a str>,
    newcomers: usize,
}

impl<'a> Roster<'a> {
    /// Starts with the input's members, in order.
    pub fn new(initial: &'a InitialGroup, all_static: bool) -> Self {
        let members = initial.members();
        let keys = members.iter().map(|it| it.instance_id().unwrap_or(it.id()));
        let mut sort_keys: Vec<&str> = keys.collect();
        sort_keys.sort_unstable();
        let given = members.iter().filter_map(Member::instance_id);
        let mut taken: HashSet<String> = given.map(str::to_owned).collect();
        let consumers = members.iter().zip(0..).map(|(member, template)| Consumer {
            name: member.id().into(),
            member: match all_static && member.instance_id().is_none() {
                true => with_free_instance_id(member, &mut taken),
                false => member.clone(),
            },
            template,
        });
        Self {
            initial,
            all_static,
            consumers: consumers.collect(),
            sort_keys,
            newcomers: 0,
        }
    }

    pub fn ids(&self) -> impl ExactSizeIterator<Item = ConsumerId> + use<> {
        (0..self.consumers.len() as u32).map(ConsumerId)
    }

    pub fn is_static(&self, consumer: ConsumerId) -> bool {
        self[consumer].member.instance_id().is_some()
    }

    /// Returns what a StatefulSet would sort its pods by: newcomers last, and then the number that
    /// ends the instance id, or else the name.
    pub fn ordinal(&self, consumer: ConsumerId) -> impl Ord + use<'a> {
        let template = &self.initial.templates[self[consumer].template];
        let is_newcomer = *self[consumer].name != *template.id();
        let name = template.instance_id().unwrap_or(template.id());
        let digits = &name[name.trim_end_matches(|c: char| c.is_ascii_digit()).len()..];
        (is_newcomer.then_some(consumer), digits.len(), digits, name)
    }

    /// Adds a member that was not there before.
    pub fn newcomer(&mut self, template: usize, random: &mut Rng) -> ConsumerId {
        let model = &self.initial.templates[template];
        let id = self.new_id(model.instance_id().unwrap_or(model.id()), random);
        let is_static = self.all_static || model.instance_id().is_some();
        let name = self.new_name().into();
        self.add(
            name,
            template,
            modelled_on(model, &id, is_static.then_some(&id)),
        )
    }

    /// Returns the consumer that `consumer` is once it has restarted.
    pub fn successor(&mut self, consumer: ConsumerId, random: &mut Rng) -> ConsumerId {
        if self.is_static(consumer) {
            return consumer;
        }
        let template = self[consumer].template;
        let model = &self.initial.templates[template];
        let member = modelled_on(model, &self.new_id(model.id(), random), None);
        self.add(self[consumer].name.clone(), template, member)
    }

    fn add(&mut self, name: Arc<str>, template: usize, member: Member) -> ConsumerId {
        self.consumers.push(Consumer {
            name,
            member,
            template,
        });
        ConsumerId(self.consumers.len() as u32 - 1)
    }

    /// A broker makes an id from the client id and a new UUID, so a real id keeps its front. Any
    /// other id is replaced by a random one.
    fn new_id(&self, like: &str, random: &mut Rng) -> String {
        let number = random.u128(..);
        if let Some(client) = client_id_of(like) {
            let mut uuid = format!("{number:032x}");
            [20, 16, 12, 8].iter().for_each(|&at| uuid.insert(at, '-'));
            return format!("{client}{uuid}");
        }
        self.random_id(number, random)
    }

    /// Makes an id that ends in `number`, and sorts at a random position among the input's.
    pub fn random_id(&self, number: u128, random: &mut Rng) -> String {
        let index = below(self.sort_keys.len() + 1, random);
        let after = index
            .checked_sub(1)
            .map_or("", |index| self.sort_keys[index]);
        format!("{after}+{number:032x}")
    }

    /// C0, C1 and C2 are joined by C3; other groups by new-1.
    fn new_name(&mut self) -> String {
        let members = self.initial.members();
        let has = |name: &str| members.binary_search_by_key(&name, Member::id).is_ok();
        // Ends because the input has only so many names to collide with.
        loop {
            self.newcomers += 1;
            let name = match members.is_empty() || has("C0") {
                true => format!("C{}", members.len() + self.newcomers - 1),
                false => format!("new-{}", self.newcomers),
            };
            if !has(&name) {
                return name;
            }
        }
    }
}

impl Index<ConsumerId> for Roster<'_> {
    type Output = Consumer;

    fn index(&self, consumer: ConsumerId) -> &Consumer {
        &self.consumers[consumer.index()]
    }
}

/// Returns what a broker put before the UUID in a member id, or `None` for any other id.
fn client_id_of(id: &str) -> Option<&str> {
    let (client, uuid) = id.split_at_checked(id.len().checked_sub(36)?)?;
    let blocks = uuid.split(|c: char| !c.is_ascii_hexdigit()).map(str::len);
    blocks.eq([8, 4, 4, 4, 12]).then_some(client)
}

/// Returns a member with these ids, which is like `model` in all else.
fn modelled_on(model: &Member, id: &str, instance_id: Option<&str>) -> Member {
    let mut member = model.clone();
    (member.id, member.instance_id) = (id.into(), instance_id.map(Into::into));
    member
}

/// The instance id is the member's id, so that it sorts where it did, lengthened until it is free.
fn with_free_instance_id(member: &Member, taken: &mut HashSet<String>) -> Member {
    let mut instance_id = member.id().to_owned();
    while !taken.insert(instance_id.clone()) {
        instance_id.push('+');
    }
    member.clone().with_instance_id(instance_id)
}

/// A random index. It is drawn as a `u32`, since a `usize` would differ between platforms.
pub fn below(count: usize, random: &mut Rng) -> usize {
    random.u32(..count as u32) as usize
}

pub fn shuffle<T>(items: &mut [T], random: &mut Rng) {
    for last in 1..items.len() {
        items.swap(last, below(last + 1, random));
    }
}
