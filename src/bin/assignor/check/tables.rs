//! What `check` prints for people: one line for each of several groups, or one group's page.

use std::cmp::Reverse;
use std::io::{self, Write};

use assignor::diagnosis::{Diagnosis, FindingKind, Health, Remedy, Trend};
use assignor::{GroupProtocol, Member};

use super::Checked;
use crate::member_ids::ShortIds;
use crate::output::paragraph;
use crate::table::{DetailArgs, Table, or_dash};
use crate::wording::check::{Report, seconds};
use crate::wording::{counted, rounded};

/// Without `--full`, a group's page has only this many members, the worst first.
const MOST_MEMBERS: usize = 10;
/// The chart of the lag has at most this many bars.
const MOST_BARS: usize = 40;

pub fn all_groups(out: &mut dyn Write, groups: &[Checked<'_>], growth: f64) -> io::Result<()> {
    let titles = [
        "GROUP", "STATUS", "CAUSE", "BEHIND", "LAG", "TRAFFIC", "MEMBERS", "NOTES",
    ];
    let mut table = Table::new(titles).numeric(3..7);
    for Checked {
        diagnosis, source, ..
    } in groups
    {
        let notes = diagnosis
            .findings()
            .iter()
            .filter(|finding| !finding.is_fault());
        let notes = Vec::from_iter(notes.map(|note| note.kind().name())).join(", ");
        table.row([
            or_dash(diagnosis.group()),
            status(diagnosis).to_owned(),
            or_dash(diagnosis.cause().map(FindingKind::name)),
            behind(diagnosis.behind_seconds()),
            records(diagnosis.lag()),
            rate(diagnosis.rate()),
            or_dash(source.is_ok().then(|| diagnosis.members().to_string())),
            or_dash(
                source
                    .clone()
                    .err()
                    .or(Some(notes).filter(|notes| !notes.is_empty())),
            ),
        ]);
    }
    writeln!(out, "{}", table.without_empty_columns())?;
    let with = |status| {
        groups
            .iter()
            .filter(|group| group.diagnosis.status() == status)
            .count()
    };
    let at = match growth {
        1.0 => String::new(),
        growth => format!(" at {growth} times today's traffic"),
    };
    let text = format!(
        "{}{at}: {} failing, {} unknown and {} ok. BEHIND is the age of the oldest unread record. --group NAME explains one group, and gives its remedies.",
        counted(groups.len(), "group"),
        with(Health::Failing),
        with(Health::Unknown),
        with(Health::Ok)
    );
    paragraph(out, "", &text)
}

pub fn one_group(out: &mut dyn Write, report: Report<'_>, detail: DetailArgs) -> io::Result<()> {
    let diagnosis = report.diagnosis;
    let cause = diagnosis
        .cause()
        .map(|cause| format!(" ({})", cause.name()));
    let name = diagnosis.group().unwrap_or("The group");
    let (status, cause) = (status(diagnosis), cause.unwrap_or_default());
    paragraph(
        out,
        "",
        &format!("{name}: {status}{cause}. {}", report.verdict()),
    )?;
    writeln!(out)?;
    let mut label = "Remedy";
    for remedy in diagnosis.remedies() {
        paragraph(out, &format!("{label:10}"), &report.remedy(remedy))?;
        let is_first_step = matches!(remedy, Remedy::ChangeStrategy { peak: None, .. });
        label = if is_first_step { "And" } else { "Or" };
    }
    if !diagnosis.remedies().is_empty() {
        writeln!(out)?;
    }
    let facts = [
        ("Group", Some(group(report))),
        ("Lag", lag(diagnosis)),
        ("Traffic", traffic(report)),
    ];
    for (label, fact) in facts {
        fact.map_or(Ok(()), |fact| paragraph(out, &format!("{label:10}"), &fact))?;
    }
    members(out, report, detail)?;
    let others = diagnosis
        .findings()
        .iter()
        .filter(|finding| Some(finding.kind()) != diagnosis.cause());
    for (place, finding) in others.enumerate() {
        if place == 0 {
            writeln!(out, "\nAlso found")?;
        }
        paragraph(
            out,
            "- ",
            &format!("{}: {}", finding.kind().name(), report.finding(finding)),
        )?;
    }
    Ok(())
}

fn group(report: Report<'_>) -> String {
    let state = report.history.latest().state();
    let strategy = state.strategy().map(|name| format!(", on {name}"));
    let is_kip_848 = state.protocol() == Some(GroupProtocol::Consumer);
    format!(
        "{}, {}{}{}",
        counted(report.diagnosis.partitions(), "partition"),
        counted(report.diagnosis.members(), "member"),
        strategy.unwrap_or_default(),
        if is_kip_848 { " (KIP-848)" } else { "" }
    )
}

fn lag(diagnosis: &Diagnosis) -> Option<String> {
    let now = counted(diagnosis.lag()? as usize, "record");
    let age = diagnosis.behind_seconds().filter(|&age| age > 0.0);
    let age = age
        .map(|age| format!(", the oldest {} old", seconds(age)))
        .unwrap_or_default();
    Some(match diagnosis.lag_over_time() {
        lags @ [(first, _), .., (last, _)] => format!(
            "{} over {}; now {now}{age}",
            chart(lags),
            seconds(last - first)
        ),
        _ => format!("{now}{age}"),
    })
}

/// One bar for each look, from no lag to the most. Where looks share a bar, it shows the highest.
fn chart(lags: &[(f64, f64)]) -> String {
    const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let highest = |lags: &[(f64, f64)]| lags.iter().map(|&(_, lag)| lag).fold(0.0, f64::max);
    let top = highest(lags).max(1.0);
    let bar = |lags| BARS[(highest(lags) / top * 7.0).round() as usize];
    lags.chunks(lags.len().div_ceil(MOST_BARS))
        .map(bar)
        .collect()
}

fn traffic(report: Report<'_>) -> Option<String> {
    let diagnosis = report.diagnosis;
    let source = if diagnosis.capacity_is_observed() {
        "is seen to handle"
    } else {
        "is taken to handle"
    };
    let capacity = diagnosis
        .capacity()
        .map(|each| format!(", and a member {source} {}", rate(Some(each))));
    let needed = diagnosis.members_needed().map(|needed| {
        format!(
            ". Shared evenly, {} needs at least {}.",
            report.traffic(),
            counted(needed, "member")
        )
    });
    Some(format!(
        "{}{}{}",
        rate(Some(diagnosis.rate()?)),
        capacity.unwrap_or_default(),
        needed.unwrap_or_default()
    ))
}

fn members(out: &mut dyn Write, report: Report<'_>, detail: DetailArgs) -> io::Result<()> {
    let mut readings = Vec::from_iter(report.diagnosis.readings());
    if readings.is_empty() {
        return Ok(());
    }
    let ids = ShortIds::new(readings.iter().map(|reading| reading.member.as_str()));
    readings
        .sort_by_key(|reading| Reverse((reading.trend == Some(Trend::FallingBehind), reading.lag)));
    let shown = if detail.full {
        readings.len()
    } else {
        MOST_MEMBERS
    };
    let titles = [
        "MEMBER",
        "CLIENT-ID",
        "HOST",
        "RACK",
        "PARTITIONS",
        "TRAFFIC",
        "LAG",
        "BEHIND",
        "TREND",
    ];
    let mut table = Table::new(titles).numeric(4..9);
    for reading in readings.iter().take(shown) {
        let id = reading.member.as_str();
        let text = |part: fn(&Member) -> Option<&str>| or_dash(report.member(id).and_then(part));
        table.row([
            if detail.full { id } else { ids.get(id) }.to_owned(),
            text(Member::client_id),
            text(Member::host),
            text(Member::rack),
            reading.partitions.to_string(),
            rate(reading.rate_per_second),
            records(reading.lag),
            behind(reading.behind_seconds),
            trend(reading.trend, reading.lag_growth_per_second),
        ]);
    }
    write!(out, "\n{}", table.without_empty_columns())?;
    match readings.len().saturating_sub(shown) {
        0 => Ok(()),
        more => writeln!(out, "and {more} more; --full lists them"),
    }
}

fn status(diagnosis: &Diagnosis) -> &'static str {
    match diagnosis.status() {
        Health::Failing => "failing",
        Health::Unknown => "unknown",
        Health::Ok => "ok",
    }
}

fn records(records: Option<u64>) -> String {
    or_dash(records.map(|records| rounded(records as f64)))
}

fn behind(seconds: Option<f64>) -> String {
    or_dash(seconds.map(|seconds| format!("{}s", rounded(seconds.round()))))
}

fn rate(per_second: Option<f64>) -> String {
    or_dash(per_second.map(|rate| format!("{}/s", rounded(rate))))
}

/// A growth that the timing of commits explains is noise, and gets no figure.
fn trend(trend: Option<Trend>, growth: Option<f64>) -> String {
    let sign = if growth < Some(0.0) { '-' } else { '+' };
    match trend {
        Some(Trend::KeepingUp) => "keeps up".to_owned(),
        Some(Trend::Level) => "level".to_owned(),
        Some(_) => format!("{sign}{}", rate(growth.map(f64::abs))),
        None => "-".to_owned(),
    }
}
