//! What tables say of one group at about one time, and how several of them go together.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::{swap, take};

use assignor::GroupProtocol;
use assignor::history::{Commit, Look, Offsets, Status};

use super::note::Note;

pub type ByPartition<T> = BTreeMap<String, BTreeMap<i32, T>>;
pub type PartitionSet = BTreeSet<(String, i32)>;

#[derive(Default)]
pub struct View {
    /// The file and the line where the view starts.
    pub place: String,
    /// The view has a row for each partition, and so makes a look.
    pub has_offsets: bool,
    /// The view has a row for each member, idle or not.
    pub lists_members: bool,
    pub partitions: ByPartition<PartitionFacts>,
    pub members: BTreeMap<String, MemberFacts>,
    pub status: Status,
    /// The broker said that there is no such group.
    pub is_missing: bool,
    pub strategy: Option<String>,
    pub protocol: Option<GroupProtocol>,
    pub member_count: Option<usize>,
    /// A look from a JSON file stands in for all of the above.
    pub saved: Option<Look>,
    pub notes: Vec<Note>,
}

#[derive(Clone, Copy, Default)]
pub struct PartitionFacts {
    pub offsets: Offsets,
    /// The lag as it was printed, which is all that some tools show.
    pub lag: Option<u64>,
    /// If no member owns the partition, it has no owner.
    pub shows_owner: bool,
}

#[derive(Clone, Default)]
pub struct MemberFacts {
    /// The view would give an instance id if the member had one.
    pub shows_static: bool,
    pub instance_id: Option<String>,
    pub client_id: Option<String>,
    pub host: Option<String>,
    pub rack: Option<String>,
    pub subscription: Option<Vec<String>>,
    /// In a half-migrated group, this says whether the member speaks KIP-848.
    pub is_upgraded: Option<bool>,
    pub owned: PartitionSet,
    /// The members view counts the partitions that the member owns.
    pub count: Option<usize>,
    /// The verbose members view lists them, so that `owned` is complete.
    pub is_listed: bool,
    pub epoch: Option<i32>,
    pub target: Option<PartitionSet>,
}

impl View {
    pub fn partition(&mut self, topic: &str, number: i32) -> &mut PartitionFacts {
        self.partitions
            .entry(topic.into())
            .or_default()
            .entry(number)
            .or_default()
    }

    pub fn rows(&self) -> impl Iterator<Item = (&str, i32, &PartitionFacts)> + Clone {
        let topics = self.partitions.iter();
        topics.flat_map(|(topic, rows)| rows.iter().map(|(number, row)| (&**topic, *number, row)))
    }

    fn row(&self, topic: &str, number: i32) -> Option<&PartitionFacts> {
        self.partitions.get(topic)?.get(&number)
    }

    /// Whether both views have the offsets of one partition, and so are two looks.
    pub fn repeats(&self, other: &Self) -> bool {
        let has_offsets =
            |row: &PartitionFacts| row.offsets != Offsets::default() || row.lag.is_some();
        let mut rows = self.rows().filter(|(.., row)| has_offsets(row));
        self.saved.is_some()
            || other.saved.is_some()
            || rows.any(|(topic, number, _)| other.row(topic, number).is_some_and(has_offsets))
    }

    /// How many members the group has, if a view says so.
    pub fn stated_members(&self) -> Option<usize> {
        let counted = self
            .members
            .values()
            .filter(|member| member.count.is_some());
        let listed = self.lists_members.then(|| counted.count());
        self.member_count
            .or(listed)
            .or((self.status == Status::Empty).then_some(0))
    }

    /// Adds a view that was given after this one. Where the two differ, the newer stands.
    pub fn merge(&mut self, mut new: Self) {
        if self.place.is_empty() {
            *self = new;
            return;
        }
        self.put_before(&mut new);
        if let Some(change) = self
            .owner_denied_by(&new)
            .or_else(|| new.owner_denied_by(self))
        {
            self.notes.push(Note::Warning(format!(
                "{change}; the group changed between the two views, so members and owners come \
                 from the later one"
            )));
            self.forget_ownership(&new);
        }
        // A view with no owners cannot make up for those that a rebalance has hidden.
        let lacks_owners =
            |view: &Self| view.members.values().all(|member| member.owned.is_empty());
        let is_unsettled = matches!(self.status, Status::Rebalancing | Status::Empty);
        if !(is_unsettled && self.has_offsets && lacks_owners(self) && lacks_owners(&new)) {
            self.member_count = new.member_count.or(self.member_count);
            if new.status != Status::Unknown {
                self.status = new.status;
            }
        }
        for (topic, number, new) in new.rows() {
            let old = self.partition(topic, number);
            old.shows_owner |= new.shows_owner;
            if new.offsets.end.is_some()
                || new.offsets.commit != Commit::Unknown
                || new.lag.is_some()
            {
                (old.offsets, old.lag) = (new.offsets, new.lag);
            }
        }
        for (id, mut member) in new.members {
            if let Some(mut old) = self.members.remove(&id) {
                member.learn_from(&old);
                member.owned.append(&mut old.owned);
                member.is_listed |= old.is_listed;
                member.count = member.count.or(old.count);
                member.epoch = member.epoch.or(old.epoch);
                member.target = member.target.or(old.target);
            }
            self.members.insert(id, member);
        }
        self.has_offsets |= new.has_offsets;
        self.lists_members |= new.lists_members;
        self.is_missing |= new.is_missing;
        self.strategy = new.strategy.or(take(&mut self.strategy));
        self.protocol = new.protocol.or(self.protocol);
        self.notes.append(&mut new.notes);
    }

    /// Swaps the views if their offsets, or else their epochs, show that `new` is the older.
    fn put_before(&mut self, new: &mut Self) {
        // End offsets grow with time, and while they stand still lags shrink.
        let progress = |view: &Self, other: &Self| {
            let shared = view.rows().filter_map(|(topic, number, row)| {
                other.row(topic, number)?.offsets.end?;
                Some((row.offsets.end?, row.offsets.lag().unwrap_or(0)))
            });
            shared.fold((0, 0), |sum, (end, lag)| {
                (sum.0 + i128::from(end), sum.1 - i128::from(lag))
            })
        };
        let epoch = |view: &Self| {
            view.members
                .values()
                .filter_map(|member| member.epoch)
                .max()
        };
        let by_offsets = progress(self, new).cmp(&progress(new, self));
        let by_epochs = epoch(self).zip(epoch(new)).map(|(old, new)| old.cmp(&new));
        if by_offsets.then(by_epochs.unwrap_or(by_offsets)).is_gt() {
            swap(self, new);
        }
        if by_offsets.is_ne() {
            self.notes.push(Note::Warning(format!(
                "the offsets at {} are older than those at {}, and are not used; for rates, give \
                 --apart TIME or put a line of `date` above each",
                self.place, new.place
            )));
        }
    }

    /// Finds a partition that a member owns here, and does not own in the `other` view.
    fn owner_denied_by(&self, other: &Self) -> Option<String> {
        self.members.iter().find_map(|(id, member)| {
            let there = other.members.get(id);
            let is_complete = other.status == Status::Empty || there.is_some_and(|there| there.is_listed);
            let (topic, number) = member.owned.iter().find(|partition| {
                let row = other.row(&partition.0, partition.1);
                (is_complete || row.is_some_and(|row| row.shows_owner))
                    && !there.is_some_and(|there| there.owned.contains(partition))
            })?;
            Some(format!(
                "{id:?} owns partition {number} of {topic:?} in the view at {}, but not in the one at {}",
                self.place, other.place
            ))
        })
    }

    /// Forgets all that a rebalance outdates, and every member that the `new` view lacks.
    fn forget_ownership(&mut self, new: &Self) {
        for row in self.partitions.values_mut().flat_map(BTreeMap::values_mut) {
            row.shows_owner = false;
        }
        self.members.retain(|id, _| new.members.contains_key(id));
        for member in self.members.values_mut() {
            let old = take(member);
            member.learn_from(&old);
        }
        (self.status, self.member_count, self.lists_members) = (Status::Unknown, None, false);
    }

    /// Takes what another look shows and this one does not, as far as the members are the same.
    pub fn learn_from(&mut self, other: &Self) {
        let mut shared = 0;
        for (id, member) in &mut self.members {
            let Some(known) = other.members.get(id) else {
                continue;
            };
            shared += 1;
            member.learn_from(known);
            let is_settled = known
                .target
                .as_ref()
                .is_none_or(|target| *target == known.owned);
            if member.epoch.is_none() && member.owned == known.owned && is_settled {
                (member.epoch, member.target) = (known.epoch, known.target.clone());
            }
        }
        if shared > 0 || self.members.is_empty() {
            self.strategy = take(&mut self.strategy).or(other.strategy.clone());
            self.protocol = self.protocol.or(other.protocol);
        }
        let absent = other
            .members
            .iter()
            .filter(|(id, _)| !self.members.contains_key(*id));
        let absent = Vec::from_iter(absent.map(|(id, member)| (id.clone(), member.clone())));
        let is_the_same = shared > 0
            && shared == self.members.len()
            && absent.iter().all(|(_, member)| member.owned.is_empty())
            && self
                .member_count
                .is_none_or(|count| Some(count) == other.stated_members());
        if is_the_same && !self.lists_members {
            self.members.extend(absent);
            (self.member_count, self.lists_members) = (other.stated_members(), other.lists_members);
        }
    }
}

impl MemberFacts {
    /// Fills in what stays the same for as long as a member has its id.
    fn learn_from(&mut self, other: &Self) {
        self.shows_static |= other.shows_static;
        self.is_upgraded = self.is_upgraded.or(other.is_upgraded);
        self.subscription = take(&mut self.subscription).or_else(|| other.subscription.clone());
        for (own, other) in [
            (&mut self.instance_id, &other.instance_id),
            (&mut self.client_id, &other.client_id),
            (&mut self.host, &other.host),
            (&mut self.rack, &other.rack),
        ] {
            *own = take(own).or_else(|| other.clone());
        }
    }
}
