//! A comparison in words and cells, for the terminal and the report alike.

use std::collections::HashSet;
use std::io::{self, Write};

use assignor::churn::{Comparison, Event, Figures, Outcome, Simulation};
use assignor::{GroupState, Member, Topic};

use super::numbers::{decimal, period, rate, whole};
use super::settings::Settings;
use crate::member_ids::ShortIds;
use crate::output::{count, safe};
use crate::table::Table;

const LINE_WIDTH: usize = 100;

/// When a column is worth its width.
#[derive(Clone, Copy)]
enum Shown {
    Always,
    WithRacks,
    WithTraffic,
    IfUnread,
}

struct Column {
    title: &'static str,
    shown: Shown,
    cell: fn(&Figures) -> String,
}

const fn column(title: &'static str, shown: Shown, cell: fn(&Figures) -> String) -> Column {
    Column { title, shown, cell }
}

#[rustfmt::skip]
const COLUMNS: [Column; 12] = [
    column("REBALANCES", Shown::Always, |figures| whole(figures.rebalances() as f64)),
    column("MOVED", Shown::Always, |figures| whole(figures.moved() as f64)),
    column("REVOKED", Shown::Always, |figures| whole(figures.revoked() as f64)),
    column("PAUSED", Shown::Always, |figures| decimal(figures.paused_partition_seconds())),
    column("LONGEST", Shown::Always, |figures| period(figures.longest_pause())),
    column("LOAD", Shown::Always, |figures| format!("{}-{}", figures.min_load(), figures.max_load())),
    column("CLUMPING", Shown::Always, |figures| format!("{:.0}%", figures.clumping() * 100.0)),
    column("IDLE", Shown::Always, |figures| figures.idle_members().to_string()),
    column("CROSS-RACK", Shown::WithRacks, |figures| whole(figures.cross_rack() as f64)),
    column("UNREAD", Shown::IfUnread, |figures| whole(figures.unread() as f64)),
    column("PEAK-LAG", Shown::WithTraffic, peak_lag),
    column("DRAIN", Shown::WithTraffic, drain),
];

fn peak_lag(figures: &Figures) -> String {
    figures.backlog().map_or("-".into(), |backlog| {
        let growing = if backlog.growth_per_second() > 0.0 {
            "+"
        } else {
            ""
        };
        format!("{}{growing}", whole(backlog.peak_lag()))
    })
}

fn drain(figures: &Figures) -> String {
    figures.backlog().map_or("-".into(), |backlog| {
        backlog.drain_time().map_or("never".into(), period)
    })
}

/// A table's cells. The first column names the row, and the others are figures.
pub struct Grid {
    pub header: Vec<&'static str>,
    pub rows: Vec<Vec<String>>,
}

pub struct Presentation<'a> {
    pub state: &'a GroupState,
    pub simulation: &'a Simulation,
    pub comparison: &'a Comparison,
    pub ids: ShortIds,
}

impl<'a> Presentation<'a> {
    pub fn new(
        state: &'a GroupState,
        simulation: &'a Simulation,
        comparison: &'a Comparison,
    ) -> Self {
        Self {
            state,
            simulation,
            comparison,
            ids: ShortIds::new(state.members().map(|member| member.id())),
        }
    }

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
            ("Timings", settings.timings()),
            ("Restarts", settings.restarts(self.has_static_members())),
        ];
        if let Some(traffic) = self.simulation.options().traffic {
            let (produced, handled) = (rate(traffic.rate()), rate(traffic.capacity()));
            let lag = whole(self.starting_lag());
            let text = format!("{produced} produced, {handled} per consumer, starting lag {lag}");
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

    fn starting_lag(&self) -> f64 {
        let lags = self.read_topics().flat_map(|topic| {
            (0..topic.partition_count())
                .filter_map(|partition| self.state.lag(topic.name(), partition))
        });
        lags.fold(0.0, |sum, lag| sum + lag as f64)
    }

    fn static_members(&self) -> usize {
        let all = self.simulation.options().static_membership;
        let is_static = |member: &&Member| all || member.instance_id().is_some();
        self.state.members().filter(is_static).count()
    }

    /// An empty group has them too, if those that join will be static.
    fn has_static_members(&self) -> bool {
        self.simulation.options().static_membership || self.static_members() > 0
    }

    fn group(&self) -> String {
        let members = self.state.members().count();
        let membership = match self.static_members() {
            _ if !self.has_static_members() => "dynamic".to_owned(),
            all if all == members => "static".to_owned(),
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

    fn is_shown(&self, column: &Column) -> bool {
        let mut events = self.comparison.outcomes().iter().flat_map(Outcome::events);
        match column.shown {
            Shown::Always => true,
            Shown::WithRacks => {
                self.read_topics().any(Topic::has_racks)
                    && self.state.members().any(|member| member.rack().is_some())
            }
            Shown::WithTraffic => self.simulation.options().traffic.is_some(),
            Shown::IfUnread => events.any(|(_, figures)| figures.unread() > 0),
        }
    }

    pub fn grid<'f>(
        &self,
        title: &'static str,
        rows: impl Iterator<Item = (String, &'f Figures)>,
    ) -> Grid {
        let columns: Vec<_> = COLUMNS
            .iter()
            .filter(|column| self.is_shown(column))
            .collect();
        let cells = |(name, figures)| {
            let cells = columns.iter().map(|column| (column.cell)(figures));
            [name].into_iter().chain(cells).collect()
        };
        Grid {
            header: [title]
                .into_iter()
                .chain(columns.iter().map(|column| column.title))
                .collect(),
            rows: rows.map(cells).collect(),
        }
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
        format!(
            "PAUSED: partition-seconds unread. LONGEST: one partition's longest pause. LOAD: \
             partitions per member afterwards. CLUMPING: partitions above a member's even share of \
             their topic.{backlog}"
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
    let mut table = Table::new(&grid.header).numeric(1..grid.header.len());
    grid.rows.into_iter().for_each(|row| table.row(row));
    write!(out, "{table}")
}

/// Writes `text` after `label`, wrapped with a hanging indent.
fn paragraph(out: &mut dyn Write, label: &str, text: &str) -> io::Result<()> {
    let mut line = label.to_owned();
    for word in safe(text).split(' ') {
        if line.len() > label.len() && line.chars().count() + word.chars().count() > LINE_WIDTH {
            writeln!(out, "{}", line.trim_end())?;
            line = " ".repeat(label.len());
        }
        line.extend([word, " "]);
    }
    writeln!(out, "{}", line.trim_end())
}
