//! A comparison in words and cells, for the terminal and the report alike.

use std::collections::HashSet;
use std::io::{self, Write};

use assignor::churn::{Backlog, Comparison, Event, Figures, Inquiry, Outcome, Simulation};
use assignor::{Group, GroupState, Member, Topic};

use super::settings::Settings;
use crate::member_ids::ShortIds;
use crate::numbers::{decimal, period, rate, whole};
use crate::output::{count, safe};
use crate::paragraph::paragraph;
use crate::table::Table;
use crate::units::figure;

/// A table's cells, with the titles in the first row. The first column names the row, and the
/// others are figures.
pub type Grid = Vec<Vec<String>>;

fn weight(figures: &Figures) -> Option<String> {
    let (least, most) = figures.least_utilization().zip(figures.peak())?;
    Some(format!("{}-{}", figure(least), figure(most)))
}

fn peak_lag(backlog: &Backlog) -> String {
    let is_growing = backlog.growth_per_second() > 0.0;
    whole(backlog.peak_lag()) + if is_growing { "+" } else { "" }
}

fn drain(backlog: &Backlog) -> String {
    backlog.drain_time().map_or("never".into(), period)
}

pub struct Presentation<'a> {
    pub state: &'a GroupState,
    pub group: &'a Group,
    pub simulation: &'a Simulation,
    pub inquiry: &'a Inquiry,
    pub comparison: &'a Comparison,
    pub ids: ShortIds,
}

impl<'a> Presentation<'a> {
    /// What was simulated, as labelled lines.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let settings = Settings::new(self.simulation);
        let events = self
            .simulation
            .events()
            .iter()
            .map(|event| self.event(event));
        let mut facts = vec![
            ("Group", self.group()),
            ("Events", events.collect::<Vec<_>>().join(", ")),
            ("Timings", settings.timings(self.inquiry.round_is_guessed)),
            ("Restarts", settings.restarts(self.static_members() > 0)),
        ];
        if let Some(traffic) = self.simulation.options().traffic {
            let (produced, handled) = (rate(traffic.rate()), rate(traffic.capacity()));
            let lag = whole(self.starting_lag());
            let spread = match () {
                _ if self.read_topics().any(Topic::has_rates) => "spread as measured",
                _ if self.read_topics().any(Topic::has_weights) => "spread by weight",
                _ => "assumed even over the partitions",
            };
            let text = format!(
                "{produced} produced, {spread}, {handled} per consumer, starting lag {lag}"
            );
            facts.push(("Records", text));
        }
        facts.push(("Figures", settings.chance()));
        facts
    }

    /// The topics that are simulated: those with a subscriber, or all if there are no members yet.
    fn read_topics(&self) -> impl Iterator<Item = &Topic> {
        let read: HashSet<&str> = self.state.members().flat_map(Member::topics).collect();
        let is_empty = self.state.members().len() == 0;
        let topics = self.state.topics();
        topics.filter(move |topic| is_empty || read.contains(topic.name()))
    }

    pub fn total_weight(&self) -> f64 {
        let partitions = self
            .read_topics()
            .flat_map(|topic| (0..topic.partition_count()).map(|it| (topic.name(), it)));
        self.group.weight_of(partitions)
    }

    fn starting_lag(&self) -> f64 {
        let lags = self.read_topics().flat_map(|topic| {
            (0..topic.partition_count())
                .filter_map(|partition| self.state.lag(topic.name(), partition))
        });
        lags.fold(0.0, |sum, lag| sum + lag as f64)
    }

    /// An empty group counts one if those that join it will be static.
    fn static_members(&self) -> usize {
        match self.simulation.options().static_membership {
            true => self.state.members().len().max(1),
            false => self.state.members().filter_map(Member::instance_id).count(),
        }
    }

    fn group(&self) -> String {
        let members = self.state.members().count();
        let membership = match self.static_members() {
            0 if self.inquiry.membership_is_unknown => {
                "static or not, the input cannot tell".to_owned()
            }
            0 => "dynamic".to_owned(),
            all if all >= members => "static".to_owned(),
            some => format!("{some} static"),
        };
        let outcome = self.comparison.outcomes().first();
        let partitions = outcome.map_or(0, |outcome| outcome.switch().partitions());
        let name = self.state.name().map(|name| format!("{name}: "));
        let strategy = self.state.strategy().map(|name| format!(", now on {name}"));
        format!(
            "{}{}, {} ({membership}){}",
            name.unwrap_or_default(),
            count(partitions, "partition"),
            count(members, "member"),
            strategy.unwrap_or_default()
        )
    }

    /// An event with its member's id shortened.
    pub fn event(&self, event: &Event) -> String {
        let text = event.to_string();
        match (event.member(), text.split_once(':')) {
            (Some(id), Some((kind, _))) => format!("{kind}:{}", self.ids.get(id)),
            _ => text,
        }
    }

    /// The advice, with the ids of the events' members shortened.
    pub fn advice(&self) -> Vec<String> {
        let shorten =
            |text: String, event: &Event| text.replace(&event.to_string(), &self.event(event));
        let events = self.simulation.events().iter();
        let advice = self.comparison.advice().iter();
        advice
            .map(|advice| events.clone().fold(advice.to_string(), shorten))
            .collect()
    }

    /// Each column's title and cell. A column that this comparison does not need has no cell.
    fn cells(&self, figures: &Figures) -> [(&'static str, Option<String>); 13] {
        let mut events = self.comparison.outcomes().iter().flat_map(Outcome::events);
        let has_unread = events.any(|(_, figures)| figures.unread() > 0);
        let has_racks = self.read_topics().any(Topic::has_racks)
            && self.state.members().any(|member| member.rack().is_some());
        let load = format!("{}-{}", figures.min_load(), figures.max_load());
        let clumping = format!("{:.0}%", figures.clumping() * 100.0);
        let count = |number: usize| whole(number as f64);
        [
            ("REBALANCES", Some(whole(figures.rebalances() as f64))),
            ("MOVED", Some(whole(figures.moved() as f64))),
            ("REVOKED", Some(whole(figures.revoked() as f64))),
            ("PAUSED", Some(decimal(figures.paused_partition_seconds()))),
            ("LONGEST", Some(period(figures.longest_pause()))),
            ("LOAD", Some(load)),
            ("WEIGHT", weight(figures)),
            ("CLUMPING", Some(clumping)),
            ("IDLE", Some(figures.idle_members().to_string())),
            ("CROSS-RACK", has_racks.then(|| count(figures.cross_rack()))),
            ("UNREAD", has_unread.then(|| count(figures.unread()))),
            ("PEAK-LAG", figures.backlog().map(peak_lag)),
            ("DRAIN", figures.backlog().map(drain)),
        ]
    }

    pub fn grid<'f>(&self, title: &str, rows: impl Iterator<Item = (String, &'f Figures)>) -> Grid {
        let mut grid = vec![Vec::new()];
        for (name, figures) in rows {
            let cells = self.cells(figures).into_iter();
            let cells = cells.filter_map(|(title, cell)| Some((title.to_owned(), cell?)));
            let (titles, cells) = [(title.to_owned(), name)].into_iter().chain(cells).unzip();
            grid[0] = titles;
            grid.push(cells);
        }
        grid
    }

    /// A row for each strategy.
    pub fn by_strategy(&self, figures: impl Fn(&'a Outcome) -> Option<&'a Figures>) -> Grid {
        let outcomes = self.comparison.outcomes().iter();
        let rows =
            outcomes.filter_map(|outcome| Some((outcome.strategy().to_owned(), figures(outcome)?)));
        self.grid("STRATEGY", rows)
    }

    /// The cost of switching, unless the input's members own nothing to switch from.
    pub fn switching(&self) -> Option<String> {
        let owns = |member: &Member| {
            self.state
                .claim(member.id())
                .is_some_and(|claim| !claim.partitions().is_empty())
        };
        let moves = self.comparison.outcomes().iter().map(|outcome| {
            format!(
                "{} {}",
                outcome.strategy(),
                whole(outcome.switch().moved() as f64)
            )
        });
        let moves = moves.collect::<Vec<_>>().join(", ");
        let sentence =
            format!("Switching to a strategy is not counted above. It would move: {moves}.");
        self.state.members().any(owns).then_some(sentence)
    }

    pub fn legend(&self) -> String {
        let backlog = match self.simulation.options().traffic {
            Some(_) => {
                " PEAK-LAG: in records, + if still growing. DRAIN: from settling until no lag is left."
            }
            None => "",
        };
        let weight = match self.group.is_weighted() {
            true => " WEIGHT: the least and the most weight on a member, over its capacity.",
            false => "",
        };
        format!(
            "PAUSED: partition-seconds unread. LONGEST: one partition's longest pause. LOAD: \
             partitions per member afterwards. CLUMPING: partitions above a member's even share of \
             their topic.{weight}{backlog}"
        )
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        for (label, fact) in self.facts() {
            paragraph(out, &format!("{label:10}"), &fact)?;
        }
        let events = self.simulation.events();
        if events.len() > 1 {
            for (place, event) in events.iter().enumerate() {
                let grid = self.by_strategy(|outcome| Some(outcome.events().nth(place)?.1));
                writeln!(out, "\n{}. {}", place + 1, safe(&self.event(event)))?;
                table(out, grid)?;
            }
            write!(out, "\nAll events")?;
        }
        writeln!(out)?;
        table(out, self.by_strategy(|outcome| Some(outcome.total())))?;
        writeln!(out)?;
        for note in [self.legend()].into_iter().chain(self.switching()) {
            paragraph(out, "", &note)?;
        }
        let advice = self.advice();
        if !advice.is_empty() {
            writeln!(out, "\nAdvice")?;
        }
        advice
            .iter()
            .try_for_each(|text| paragraph(out, "- ", text))
    }
}

fn table(out: &mut dyn Write, grid: Grid) -> io::Result<()> {
    let mut table = Table::new(&grid[0]).numeric(1..grid[0].len());
    grid[1..].iter().for_each(|row| table.row(row));
    write!(out, "{table}")
}
