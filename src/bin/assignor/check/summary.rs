//! Several groups, on one line each.

use std::io::{self, Write};

use assignor::diagnosis::{Diagnosis, FindingKind};

use super::cells;
use crate::member_table::or_dash;
use crate::output::count;
use crate::paragraph::paragraph;
use crate::table::Table;

pub fn write(out: &mut dyn Write, groups: &[&Diagnosis], growth: f64) -> io::Result<()> {
    let titles = [
        "GROUP", "MEMBERS", "NEEDED", "TRAFFIC", "LAG", "TREND", "FINDINGS",
    ];
    let mut table = Table::new(titles).numeric(1..6);
    for group in groups {
        let needed = group.members_needed().map(|needed| needed.to_string());
        let too_hot = group
            .has(FindingKind::HotPartition)
            .then(|| "no number".to_owned());
        let kinds = Vec::from_iter(group.findings().iter().map(|it| it.kind().name()));
        table.row([
            or_dash(group.group()),
            group.members().to_string(),
            or_dash(needed.or(too_hot)),
            cells::rate(group.rate()),
            cells::records(group.lag()),
            cells::trend(group.trend(), group.lag_growth()),
            if kinds.is_empty() {
                "none".to_owned()
            } else {
                kinds.join(", ")
            },
        ]);
    }
    writeln!(out, "{}", table.without_empty_columns())?;
    let with_findings = groups.iter().filter(|it| !it.findings().is_empty()).count();
    let at = match growth {
        1.0 => String::new(),
        growth => format!(" at {growth} times this traffic"),
    };
    let legend = match groups.iter().any(|it| it.members_needed().is_some()) {
        true => " NEEDED: the fewest members that keep up, if they share the traffic evenly.",
        false => "",
    };
    let text = format!(
        "{}, the worst first; {with_findings} with findings{at}. --group NAME gives the causes and the \
         remedies.{legend}",
        count(groups.len(), "group")
    );
    paragraph(out, "", &text)
}
