//! Everyone who takes part in a run, and the ids that newcomers get.

use std::collections::HashSet;
use std::ops::Index;
use std::sync::Arc;

use fastrand::Rng;

use super::stage::Stage;
use super::uuid::before_uuid;
use crate::Member;

/// An actor's place in the [`Cast`]. Earlier actors have been in the group for longer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ActorId(u32);

impl ActorId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A member as the coordinator knows it. A dynamic member that restarts becomes a new actor with
/// the same name, while a static one stays the same actor.
pub(super) struct Actor {
    /// What events and timelines call it.
    pub name: Arc<str>,
    pub id: String,
    pub instance_id: Option<String>,
    /// The one of [`Stage::templates`] whose subscription, rack and user data it has.
    pub template: usize,
}

pub(super) struct Cast<'a> {
    stage: &'a Stage,
    all_static: bool,
    actors: Vec<Actor>,
    /// What the input's members sort by, in order.
    sort_keys: Vec<&'a str>,
    newcomers: usize,
}

impl<'a> Cast<'a> {
    /// The input's members, in order.
    pub fn new(stage: &'a Stage, all_static: bool) -> Self {
        let keys = stage
            .members
            .iter()
            .map(|member| member.instance_id().unwrap_or(member.id()));
        let mut sort_keys: Vec<&str> = keys.collect();
        sort_keys.sort_unstable();
        let given = stage.members.iter().filter_map(Member::instance_id);
        let mut taken: HashSet<String> = given.map(str::to_owned).collect();
        let actors = stage
            .members
            .iter()
            .enumerate()
            .map(|(template, member)| Actor {
                name: member.id().into(),
                id: member.id().to_owned(),
                instance_id: match member.instance_id() {
                    Some(given) => Some(given.to_owned()),
                    None => all_static.then(|| free_instance_id(member.id(), &mut taken)),
                },
                template,
            });
        Self {
            stage,
            all_static,
            actors: actors.collect(),
            sort_keys,
            newcomers: 0,
        }
    }

    pub fn len(&self) -> usize {
        self.actors.len()
    }

    pub fn ids(&self) -> impl Iterator<Item = ActorId> + use<> {
        (0..self.actors.len() as u32).map(ActorId)
    }

    pub fn is_static(&self, actor: ActorId) -> bool {
        self[actor].instance_id.is_some()
    }

    /// Adds a member that was not there before.
    pub fn newcomer(&mut self, template: usize, random: &mut Rng) -> ActorId {
        let model = &self.stage.templates[template];
        let id = self.new_id(model.instance_id().unwrap_or(model.id()), random);
        let is_static = self.all_static || model.instance_id().is_some();
        let name = self.new_name().into();
        self.add(Actor {
            name,
            instance_id: is_static.then(|| id.clone()),
            id,
            template,
        })
    }

    /// Who `actor` is once it has restarted.
    pub fn successor(&mut self, actor: ActorId, random: &mut Rng) -> ActorId {
        if self.is_static(actor) {
            return actor;
        }
        let template = self[actor].template;
        self.add(Actor {
            name: self[actor].name.clone(),
            id: self.new_id(self.stage.templates[template].id(), random),
            instance_id: None,
            template,
        })
    }

    fn add(&mut self, actor: Actor) -> ActorId {
        self.actors.push(actor);
        ActorId(self.actors.len() as u32 - 1)
    }

    /// A broker makes an id from the client id and a new UUID, so a real id keeps its front. Any
    /// other id is made to sort at a random place among the input's.
    fn new_id(&self, like: &str, random: &mut Rng) -> String {
        let number = random.u128(..);
        if let Some(client) = before_uuid(like) {
            let hex = format!("{number:032x}");
            let blocks = [
                &hex[..8],
                &hex[8..12],
                &hex[12..16],
                &hex[16..20],
                &hex[20..],
            ];
            return format!("{client}{}", blocks.join("-"));
        }
        let place = below(self.sort_keys.len() + 1, random);
        let after = place
            .checked_sub(1)
            .map_or("", |place| self.sort_keys[place]);
        format!("{after}+{number:032x}")
    }

    /// C0, C1 and C2 are joined by C3; other groups by new-1.
    fn new_name(&mut self) -> String {
        let members = &self.stage.members;
        let has = |name: &str| {
            members
                .binary_search_by(|member| member.id().cmp(name))
                .is_ok()
        };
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

impl Index<ActorId> for Cast<'_> {
    type Output = Actor;

    fn index(&self, actor: ActorId) -> &Actor {
        &self.actors[actor.index()]
    }
}

/// The member's id, so that it sorts where it did, lengthened until no other member has it.
fn free_instance_id(id: &str, taken: &mut HashSet<String>) -> String {
    let mut instance_id = id.to_owned();
    while !taken.insert(instance_id.clone()) {
        instance_id.push('+');
    }
    instance_id
}

/// A random index. It is drawn as a `u32`, since a `usize` would differ between platforms.
pub(super) fn below(count: usize, random: &mut Rng) -> usize {
    random.u32(..count as u32) as usize
}

pub(super) fn shuffle<T>(items: &mut [T], random: &mut Rng) {
    for last in 1..items.len() {
        items.swap(last, below(last + 1, random));
    }
}
