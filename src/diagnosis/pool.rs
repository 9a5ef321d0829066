//! The members that can share work, and how much one of them can handle.
//!
//! Members that share no topic cannot help each other, and their records need not cost the same. So
//! each pool of members and topics is judged by itself, with a capacity of its own.

use foldhash::HashMap;

use super::case::{Case, size};
use super::finding::{Finding, FindingKind};
use super::options::DiagnosisError;
use super::remedy::{self, Remedy};
use crate::history::{Reader, Trend};
use crate::{Group, Member, Topic};

/// A member is slow if it handles less than this share of what another does.
const SLOW: f64 = 0.7;
/// Two members' traffic counts as the same within this factor.
const ALIKE: f64 = 1.05;

/// What a member of capacity 1 can handle.
#[derive(Clone, Copy)]
pub struct Capacity {
    pub per_second: f64,
    /// It comes from what members were seen to handle, and not from the caller.
    pub is_observed: bool,
}

/// Members and topics that are connected through subscriptions.
#[derive(Default)]
pub struct Pool<'c, 'a> {
    /// Each reader, and whether it falls behind because it works as fast as it can.
    pub readers: Vec<(&'c Reader<'a>, bool)>,
    tracks: Vec<usize>,
}

/// Where subscriptions are only a guess, a member is not taken to read a topic unless it, or one
/// that shares a topic with it, is seen to.
pub fn pools<'c, 'a>(case: &'c Case<'a>) -> Vec<Pool<'c, 'a>> {
    let analysis = &case.analysis;
    let mut numbers = HashMap::default();
    for track in &analysis.tracks {
        let next = numbers.len();
        numbers.entry(track.topic).or_insert(next);
    }
    let mut parents = Vec::from_iter(0..numbers.len());
    fn root(parents: &mut [usize], mut topic: usize) -> usize {
        while parents[topic] != topic {
            parents[topic] = parents[parents[topic]];
            topic = parents[topic];
        }
        topic
    }
    let is_guessed = analysis.owners.hidden().subscriptions && case.shows_owners();
    let mut homes = Vec::new();
    for reader in &analysis.readers {
        let subscribed = reader.member.into_iter().flat_map(Member::topics);
        let subscribed = subscribed.filter(|_| !is_guessed || reader.tracks.is_empty());
        let topics = case
            .tracks(&reader.tracks)
            .map(|track| track.topic)
            .chain(subscribed);
        let mut topics = topics.filter_map(|topic| numbers.get(topic).copied());
        let home = topics.next().map(|first| root(&mut parents, first));
        for topic in topics {
            let other = root(&mut parents, topic);
            parents[other] = home.unwrap_or(other);
        }
        homes.push(home);
    }
    let mut pools = Vec::from_iter(parents.iter().map(|_| Pool::default()));
    for (place, (reader, home)) in analysis.readers.iter().zip(homes).enumerate() {
        if let Some(home) = home {
            pools[root(&mut parents, home)]
                .readers
                .push((reader, is_saturated(case, place)));
        }
    }
    for (place, track) in analysis.tracks.iter().enumerate() {
        pools[root(&mut parents, numbers[track.topic])]
            .tracks
            .push(place);
    }
    pools.retain(|pool| !pool.readers.is_empty());
    pools
}

/// Whether what a member committed is all that it can handle: it falls behind, has had its
/// partitions throughout, and nothing else holds it up or moved its commits.
fn is_saturated(case: &Case<'_>, place: usize) -> bool {
    let reader = &case.analysis.readers[place];
    let mut events = case
        .tracks(&reader.tracks)
        .flat_map(|track| [track.rewind, track.loss]);
    reader.member.is_some()
        && case.trend(reader) == Some(Trend::FallingBehind)
        && reader.flow.since >= case.analysis.settled
        && reader.flow.done > Some(0.0)
        && reader.flow.pauses().longest <= reader.pace.interval.max(reader.pace.shortest)
        && case.stalled[place].is_empty()
        && !events.any(|event| event.is_some())
}

impl<'c, 'a> Pool<'c, 'a> {
    pub fn saturated(&self) -> impl Iterator<Item = &'c Reader<'a>> {
        (self.readers.iter()).filter_map(|&(reader, is_saturated)| is_saturated.then_some(reader))
    }

    pub fn members(&self) -> impl Iterator<Item = &'a Member> {
        self.readers.iter().filter_map(|(reader, _)| reader.member)
    }

    /// The look at which its trouble began. Traffic from before then may have been lighter.
    pub fn since(&self) -> usize {
        self.saturated()
            .map(|reader| reader.flow.since)
            .min()
            .unwrap_or(0)
    }

    pub fn group(&self, case: &Case<'_>) -> Result<Group, DiagnosisError> {
        let topics = case.topics_by_rate(&self.tracks, self.since());
        if !case.analysis.owners.hidden().subscriptions {
            return Ok(Group::new(&topics, self.members())?);
        }
        let all = Member::new("", topics.iter().map(Topic::name));
        Ok(Group::new(
            &topics,
            self.members()
                .map(|member| member.clone().with_topics_of(&all)),
        )?)
    }

    /// For each topic, the most that a member of capacity 1 is seen to handle while it reads that
    /// topic: first among the members that cope, and then among all.
    fn best_by_topic(&self, case: &Case<'a>) -> HashMap<&'a str, (f64, f64)> {
        let mut best = HashMap::<_, (f64, f64)>::default();
        // If all slowed down together, what one handled before that is no measure for the others.
        let latest = self.saturated().map(|reader| reader.flow.since).max();
        for &(reader, is_saturated) in &self.readers {
            let handled = match case.trend(reader).filter(|_| reader.member.is_some()) {
                // One whose lag is up just now may be slowing down like the others.
                Some(Trend::KeepingUp) => (reader.flow.rate)
                    .filter(|&rate| reader.flow.waiting() <= reader.pace.normal_lag(rate)),
                Some(Trend::FallingBehind) if !is_saturated => None,
                Some(_) if reader.flow.since >= case.analysis.settled => reader
                    .flow
                    .done_since(latest.unwrap_or(0).max(reader.flow.since)),
                _ => None,
            };
            let handled = handled.unwrap_or(0.0) / size(reader);
            for track in case.tracks(&reader.tracks) {
                let (coping, any) = best.entry(track.topic).or_default();
                (*coping, *any) = (
                    coping.max(if is_saturated { 0.0 } else { handled }),
                    any.max(handled),
                );
            }
        }
        best
    }

    /// A member that falls behind shows its capacity, and any other shows a lower bound.
    pub fn capacity(&self, case: &Case<'a>) -> Option<Capacity> {
        let (given, best) = (case.options.capacity, self.best_by_topic(case));
        let late_topics = self
            .saturated()
            .flat_map(|reader| case.tracks(&reader.tracks));
        let shown = late_topics
            .map(|track| best[track.topic].1)
            .reduce(f64::max);
        let mut per_second = match given {
            Some(given) => best
                .values()
                .map(|&(coping, _)| coping)
                .fold(given, f64::max),
            None => shown?,
        };
        if given.is_none() {
            // Commits make the figure uncertain by one interval's records. Within that, a
            // partition is not blamed for being too much.
            let since = self.since();
            let doubt = case.analysis.pace.interval / case.analysis.seconds_since(since);
            let ceiling = per_second * (1.0 + doubt);
            let rates = case
                .tracks(&self.tracks)
                .filter_map(|track| case.rate(track, since));
            per_second = rates
                .filter(|&rate| rate <= ceiling)
                .fold(per_second, f64::max);
        }
        let is_observed = given != Some(per_second);
        Some(Capacity {
            per_second,
            is_observed,
        })
    }

    pub fn slow_member(&self, case: &Case<'a>) -> Option<Finding> {
        let (given, best) = (
            case.options.capacity.unwrap_or(0.0),
            self.best_by_topic(case),
        );
        let (mut slow, mut handled, mut possible) = (Vec::new(), 0.0_f64, 0.0_f64);
        for reader in self.saturated() {
            let peers = case.tracks(&reader.tracks).map(|track| best[track.topic]);
            let (coping, any) = peers.fold((given, given), |most, peer| {
                (most.0.max(peer.0), most.1.max(peer.1))
            });
            let (rate, done) = (
                reader.flow.rate? / size(reader),
                reader.flow.done? / size(reader),
            );
            if (rate <= coping * ALIKE && done * ALIKE * ALIKE < coping) || done < any * SLOW {
                slow.extend(&reader.tracks);
                (handled, possible) = (handled.max(done), possible.max(any));
            }
        }
        let found = case.about(FindingKind::SlowMember, case.tracks(&slow));
        let found = found.with(|figures| (figures.rate, figures.handled) = (possible, handled));
        let remedies = [Some(Remedy::ReplaceMember), remedy::balance(case)];
        (!slow.is_empty()).then(|| found.fixed_by(remedies.into_iter().flatten()))
    }
}
