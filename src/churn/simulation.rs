//! A group, its events and the options, ready to be played under any strategy.

use std::sync::{Arc, OnceLock};

use fastrand::Rng;

use super::classic::Classic;
use super::engine::{Engine, Protocol};
use super::error::MAX_WORK;
use super::event::complete_ids;
use super::kip848::{Kip848, estimate_work};
use super::measure::{Lag, Recorder};
use super::scenario::{Action, InitialGroup, Scenario, check_work};
use super::{Error, Event, Figures, Options, Outcome, Row, Timeline};
use crate::{Assignor, GroupProtocol, GroupState, Range};

/// The default numbers of runs, each with the most work for one run at which it is used.
const DEFAULT_RUNS: [(u32, u64); 2] = [(9, MAX_WORK / 500), (3, MAX_WORK / 100)];

/// A group and the events that happen to it, ready to be played under any strategy.
///
/// See the [module](super) for an example.
#[derive(Clone, Debug)]
pub struct Simulation {
    pub(super) state: GroupState,
    pub(super) initial: Arc<InitialGroup>,
    events: Vec<Event>,
    options: Options,
    runs: u32,
    typical_run: OnceLock<u32>,
}

impl Simulation {
    /// Checks that the `events` can happen to the group in `state`, one after another.
    ///
    /// # Errors
    ///
    /// An invalid group or option, an event that cannot happen, such as the leave of a member that
    /// is not there, or [too much work](Error::TooLarge).
    pub fn new(
        state: &GroupState,
        events: impl IntoIterator<Item = Event>,
        options: Options,
    ) -> Result<Self, Error> {
        options.check()?;
        let mut events: Vec<Event> = events.into_iter().collect();
        complete_ids(&mut events, state)?;
        let initial = InitialGroup::new(state, &events)?;
        let scenario = Scenario::new(&initial, &events, &options, Rng::with_seed(options.seed))?;
        let affordable = DEFAULT_RUNS
            .iter()
            .find(|(_, work)| scenario.rebalances * scenario.size <= *work);
        let runs = options
            .runs
            .or(affordable.map(|(runs, _)| *runs))
            .unwrap_or(1);
        check_work(scenario.rebalances * u64::from(runs), scenario.size)?;
        Ok(Self {
            initial: Arc::new(initial),
            events,
            options,
            runs,
            typical_run: OnceLock::new(),
            state: state.clone(),
        })
    }

    /// The events, with each member named by its whole id.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// The options.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The number of runs of which each figure is the median.
    pub fn runs(&self) -> u32 {
        self.runs
    }

    /// Switches the group to `assignor`, and then plays the events.
    ///
    /// The assignor sees what it would in a real group. So an eager one finds `previous` empty,
    /// unless it [wants its history](Assignor::wants_history).
    ///
    /// # Errors
    ///
    /// The assignor fails, returns a result that [`verify`](crate::verify) rejects, or never settles.
    pub fn run(&self, assignor: &dyn Assignor) -> Result<Outcome, Error> {
        self.run_row(&Row::classic(assignor))
    }

    /// Like [`run`](Self::run), under the row's protocol.
    ///
    /// For a classic group and a KIP-848 row, the switch is the broker's first target. The rolling
    /// restart that a migration takes is not part of it.
    ///
    /// # Errors
    ///
    /// As for [`run`](Self::run) and [`check_row`](Self::check_row).
    pub fn run_row(&self, row: &Row<'_>) -> Result<Outcome, Error> {
        self.check_row(row)?;
        Ok(Outcome::new(row, &self.events, &self.each_run(row)?))
    }

    /// Says at once whether a row is within the limit on work. A classic row always is. Under
    /// KIP-848 every heartbeat counts too.
    ///
    /// # Errors
    ///
    /// [`Error::TooLarge`] if it is not.
    pub fn check_row(&self, row: &Row<'_>) -> Result<(), Error> {
        if row.protocol() == GroupProtocol::Classic {
            return Ok(());
        }
        let work = estimate_work(&self.scenario(0)?.0, &self.options, row);
        check_work(self.runs.into(), work)
    }

    /// Plays a typical run, the same one for every row, and records each event for at most
    /// `most_partitions` partitions, evenly spaced. Its memory grows with that number times the
    /// number of rebalances.
    ///
    /// # Errors
    ///
    /// As for [`run_row`](Self::run_row).
    pub fn timelines(&self, row: &Row<'_>, most_partitions: usize) -> Result<Vec<Timeline>, Error> {
        self.check_row(row)?;
        let recorder = Some(Recorder::new(&self.initial, most_partitions));
        Ok(self.play(row, self.typical_run()?, recorder)?.1)
    }

    /// The run whose pauses are nearest to the medians. Chance decides who stops and when, which
    /// no strategy changes, so the cheapest one judges for all.
    fn typical_run(&self) -> Result<u32, Error> {
        if let Some(&run) = self.typical_run.get().or((self.runs == 1).then_some(&0)) {
            return Ok(run);
        }
        let range = Row::classic(Range::new());
        let runs = self.each_run(&range)?;
        let medians = Outcome::new(&range, &self.events, &runs);
        let distance = |run: &u32| -> f64 {
            let events = runs[*run as usize][1..].iter().zip(medians.events());
            let gaps = events.map(|(figures, (_, median))| {
                let [own, median] = [figures, median].map(Figures::paused_partition_seconds);
                (own - median).abs() / (median + 1.0)
            });
            gaps.sum()
        };
        let nearest = (0..self.runs).min_by(|a, b| distance(a).total_cmp(&distance(b)));
        Ok(*self.typical_run.get_or_init(|| nearest.unwrap_or(0)))
    }

    /// For each run, the figures of the switch and then those of each event.
    fn each_run(&self, row: &Row<'_>) -> Result<Vec<Vec<Figures>>, Error> {
        let figures = |run| Ok(self.play(row, run, None)?.0);
        (0..self.runs).map(figures).collect()
    }

    /// The scenario of a run, and the source of the heartbeats' order in it.
    fn scenario(&self, run: u32) -> Result<(Scenario<'_>, Rng), Error> {
        let mut seeds = Rng::with_seed(self.options.seed);
        (0..run).for_each(|_| drop(seeds.fork()));
        let mut random = seeds.fork();
        let scenario = Scenario::new(&self.initial, &self.events, &self.options, random.fork())?;
        Ok((scenario, random))
    }

    /// Plays the switch and then each event. With a `recorder`, each event has a timeline too.
    fn play(
        &self,
        row: &Row<'_>,
        run: u32,
        recorder: Option<Recorder>,
    ) -> Result<(Vec<Figures>, Vec<Timeline>), Error> {
        let (Scenario { roster, events, .. }, random) = self.scenario(run)?;
        let mut engine = Engine::new(row, &roster, &self.options, random);
        let protocol: &mut dyn Protocol = match row.protocol() {
            GroupProtocol::Classic => &mut Classic::new(&engine),
            GroupProtocol::Consumer => &mut Kip848::new(&mut engine)?,
        };
        let mut all = vec![engine.play(protocol, &[vec![(0, Action::Rebalance)]])?];
        // Lag starts from the input's only after the switch.
        engine.ledger.lag = self.options.traffic.map(|traffic| {
            let mut lag = Lag::new(traffic, &self.state, &roster);
            lag.curve = recorder.is_some().then(Vec::new);
            lag
        });
        engine.ledger.recorder = recorder;
        let mut timelines = Vec::new();
        for (event, steps) in self.events.iter().zip(&events) {
            let figures = engine.play(protocol, steps)?;
            if let Some(recorder) = &mut engine.ledger.recorder {
                let lag = figures.backlog().and(engine.ledger.lag.as_ref());
                let curve = lag.and_then(|lag| lag.curve.as_deref()).unwrap_or_default();
                timelines.push(recorder.take(event, figures.duration(), curve, &roster));
            }
            all.push(figures);
        }
        Ok((all, timelines))
    }
}
