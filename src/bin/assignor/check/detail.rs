//! One group: its figures, its members, and each finding in full.

use std::cmp::Reverse;
use std::io::{self, Write};

use assignor::diagnosis::{CrossRack, Diagnosis, FindingKind, Trend};
use assignor::{GroupProtocol, GroupState, Member};

use super::cells;
use crate::detail::DetailArgs;
use crate::member_ids::ShortIds;
use crate::member_table::or_dash;
use crate::numbers::period;
use crate::output::count;
use crate::paragraph::paragraph;
use crate::table::Table;

/// Without `--full`, the table has only this many members, the worst first.
const MOST_MEMBERS: usize = 10;

pub fn write(
    out: &mut dyn Write,
    state: &GroupState,
    diagnosis: &Diagnosis,
    growth: f64,
    detail: DetailArgs,
) -> io::Result<()> {
    let facts = [
        ("Group", Some(group(state, diagnosis))),
        ("Traffic", traffic(state, diagnosis)),
        ("Lag", lag(diagnosis)),
        ("Capacity", capacity(diagnosis, growth)),
    ];
    for (label, fact) in facts {
        fact.map_or(Ok(()), |fact| paragraph(out, &format!("{label:10}"), &fact))?;
    }
    members(out, state, diagnosis, detail)?;
    racks(out, diagnosis)?;
    match diagnosis.findings() {
        [] => writeln!(out, "\nNo findings."),
        findings => {
            writeln!(out, "\nFindings")?;
            let mut lines = findings
                .iter()
                .map(|it| format!("{}: {it}", it.kind().name()));
            lines.try_for_each(|line| paragraph(out, "- ", &line))
        }
    }
}

fn group(state: &GroupState, diagnosis: &Diagnosis) -> String {
    let name = state.name().map(|name| format!("{name}: "));
    let strategy = state.strategy().map(|name| format!(", on {name}"));
    let is_kip_848 = state.protocol() == Some(GroupProtocol::Consumer);
    format!(
        "{}{}, {}{}{}",
        name.unwrap_or_default(),
        count(diagnosis.partitions(), "partition"),
        count(diagnosis.members(), "member"),
        strategy.unwrap_or_default(),
        if is_kip_848 { " (KIP-848)" } else { "" }
    )
}

fn traffic(state: &GroupState, diagnosis: &Diagnosis) -> Option<String> {
    let over = state
        .apart()
        .map(|apart| format!(", measured over {}", period(apart)));
    let rate = cells::rate(Some(diagnosis.rate()?));
    Some(format!("{rate}{}", over.unwrap_or_default()))
}

fn lag(diagnosis: &Diagnosis) -> Option<String> {
    let trend = match diagnosis.trend() {
        Some(Trend::KeepingUp) => ", no more than builds up between commits".to_owned(),
        None => String::new(),
        trend => format!(", {}", cells::trend(trend, diagnosis.lag_growth())),
    };
    Some(format!(
        "{} records{trend}",
        cells::records(Some(diagnosis.lag()?))
    ))
}

fn capacity(diagnosis: &Diagnosis, growth: f64) -> Option<String> {
    let each = cells::rate(Some(diagnosis.capacity()?));
    let source = match diagnosis.capacity_is_observed() {
        true => "as one is seen to handle",
        false => "as given",
    };
    let traffic = match growth {
        1.0 => "This traffic".to_owned(),
        growth => format!("{growth} times this traffic"),
    };
    let needed = match diagnosis.members_needed() {
        Some(needed) => format!(
            " {traffic} needs at least {}, if they share it evenly.",
            count(needed, "member")
        ),
        None if diagnosis.has(FindingKind::HotPartition) => {
            format!(" {traffic} is too much for any number of members.")
        }
        None => String::new(),
    };
    Some(format!("{each} for each member, {source}.{needed}"))
}

fn members(
    out: &mut dyn Write,
    state: &GroupState,
    diagnosis: &Diagnosis,
    detail: DetailArgs,
) -> io::Result<()> {
    let mut readings = Vec::from_iter(diagnosis.readings());
    if readings.is_empty() {
        return Ok(());
    }
    readings.sort_by_key(|it| Reverse((it.trend() == Some(Trend::FallingBehind), it.lag())));
    let shown = if detail.full {
        readings.len()
    } else {
        MOST_MEMBERS
    };
    let ids = ShortIds::new(state.members().map(Member::id));
    let titles = [
        "MEMBER",
        "CLIENT-ID",
        "HOST",
        "RACK",
        "PARTITIONS",
        "TRAFFIC",
        "LAG",
        "TREND",
    ];
    let mut table = Table::new(titles).numeric(4..8);
    for reading in readings.iter().take(shown) {
        let id = reading.member();
        let text = |part: fn(&Member) -> Option<&str>| or_dash(state.member(id).and_then(part));
        table.row([
            if detail.full { id } else { ids.get(id) }.to_owned(),
            text(Member::client_id),
            text(Member::host),
            text(Member::rack),
            reading.partitions().to_string(),
            cells::rate(reading.rate()),
            cells::records(reading.lag()),
            cells::trend(reading.trend(), reading.lag_growth()),
        ]);
    }
    write!(out, "\n{}", table.without_empty_columns())?;
    match readings.len().saturating_sub(shown) {
        0 => Ok(()),
        more => writeln!(out, "and {more} more; --full lists them"),
    }
}

fn racks(out: &mut dyn Write, diagnosis: &Diagnosis) -> io::Result<()> {
    let ways = [
        ("from leaders", diagnosis.cross_rack_from_leaders()),
        (
            "from the nearest replica",
            diagnosis.cross_rack_from_nearest_replica(),
        ),
    ];
    let share = |share: Option<f64>| or_dash(share.map(|it| format!("{:.0}%", it * 100.0)));
    let mut table =
        Table::new(["READ ACROSS RACKS", "UNDER", "PARTITIONS", "TRAFFIC"]).numeric(2..4);
    let mut row = |way: &str, under: &str, across: CrossRack| {
        table.row([
            way,
            under,
            &share(Some(across.partitions())),
            &share(across.traffic()),
        ]);
    };
    for (way, reads) in ways
        .iter()
        .filter_map(|(way, reads)| Some((way, (*reads)?)))
    {
        row(way, "today's owners", reads.now());
        row(way, "sticky", reads.sticky());
    }
    match ways.iter().any(|(_, reads)| reads.is_some()) {
        true => write!(out, "\n{}", table.without_empty_columns()),
        false => Ok(()),
    }
}
