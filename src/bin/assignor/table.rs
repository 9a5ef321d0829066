//! Plain aligned tables, which survive `grep`, `awk` and a paste into a chat, and whose cells stay
//! short however large the group.

use std::fmt::{self, Display};

use assignor::{Assignment, Group, GroupState, Member, Partitions};
use unicode_width::UnicodeWidthStr;

use crate::member_ids::ShortIds;
use crate::numbers::figure;
use crate::output::safe;

const GAP: usize = 2;
/// A list in a cell or a note is cut to about this many characters.
const WIDTH: usize = 40;

/// A header and rows. Every cell is made safe for a terminal; `Display` ends the last line.
///
/// A cell can be wider than the 65,535 columns at which table crates and `format!` stop.
pub struct Table {
    is_numeric: Vec<bool>,
    /// The header comes first, and no row is longer.
    rows: Vec<Vec<String>>,
}

impl Table {
    /// Makes a table with these column titles, aligned to the left.
    pub fn new<T: Display>(header: impl IntoIterator<Item = T>) -> Self {
        let (is_numeric, rows) = Default::default();
        let mut table = Self { is_numeric, rows };
        table.row(header);
        table.numeric([])
    }

    /// Aligns these columns, counted from 0, to the right.
    pub fn numeric(mut self, columns: impl IntoIterator<Item = usize>) -> Self {
        let columns = Vec::from_iter(columns);
        self.is_numeric =
            Vec::from_iter((0..self.rows[0].len()).map(|index| columns.contains(&index)));
        self
    }

    /// Adds a row.
    pub fn row<T: Display>(&mut self, row: impl IntoIterator<Item = T>) {
        let text = |cell: T| safe(&cell.to_string()).into_owned();
        self.rows.push(row.into_iter().map(text).collect());
    }

    /// Takes out the columns that hold nothing but dashes.
    pub fn without_empty_columns(mut self) -> Self {
        for index in (0..self.is_numeric.len()).rev() {
            if self.rows.len() > 1 && self.column(index).skip(1).all(|cell| cell == "-") {
                self.is_numeric.remove(index);
                self.rows.iter_mut().for_each(|row| _ = row.remove(index));
            }
        }
        self
    }

    fn add_column(
        &mut self,
        title: &str,
        is_numeric: bool,
        cells: impl Iterator<Item = Option<impl ToString>>,
    ) {
        let cells = Vec::from_iter(cells);
        if cells.iter().any(Option::is_some) {
            self.is_numeric.push(is_numeric);
            let cells = [title.to_owned()]
                .into_iter()
                .chain(cells.into_iter().map(or_dash));
            for (row, cell) in self.rows.iter_mut().zip(cells) {
                row.push(safe(&cell).into_owned());
            }
        }
    }

    fn column(&self, index: usize) -> impl Iterator<Item = &String> {
        self.rows.iter().filter_map(move |row| row.get(index))
    }
}

impl Display for Table {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = |index| self.column(index).map(|cell| cell.width()).max();
        let widths = Vec::from_iter((0..).map_while(width));
        for row in &self.rows {
            let mut line = String::new();
            for (index, cell) in row.iter().enumerate() {
                let room = widths[index] - cell.width();
                let before = if self.is_numeric[index] { room } else { 0 };
                line += &(" ".repeat(before) + cell + &" ".repeat(room - before + GAP));
            }
            writeln!(formatter, "{}", line.trim_end())?;
        }
        Ok(())
    }
}

/// The table of members that `show` and `assign` print, built a column at a time.
pub struct MemberTable<'a> {
    state: &'a GroupState,
    table: Table,
}

impl<'a> MemberTable<'a> {
    /// Starts with the columns that name a member. Under KIP-848 its id alone names no process.
    pub fn new(state: &'a GroupState, detail: DetailArgs) -> Self {
        let short = ShortIds::new(state.members().map(Member::id));
        let mut table = Table::new(["MEMBER"]);
        for id in state.members().map(Member::id) {
            table.row([if detail.full { id } else { short.get(id) }]);
        }
        Self { state, table }
            .text("CLIENT-ID", Member::client_id)
            .text("HOST", Member::host)
    }

    /// Adds a column, unless `cell` gives nothing for every member.
    pub fn text<T: ToString>(
        mut self,
        title: &str,
        cell: impl FnMut(&'a Member) -> Option<T>,
    ) -> Self {
        self.table
            .add_column(title, false, self.state.members().map(cell));
        self
    }

    /// Adds a column as [`Self::text`] does, aligned to the right.
    pub fn number<T: ToString>(
        mut self,
        title: &str,
        cell: impl FnMut(&'a Member) -> Option<T>,
    ) -> Self {
        self.table
            .add_column(title, true, self.state.members().map(cell));
        self
    }

    /// Adds each member's number of partitions.
    pub fn load(self, assignment: &Assignment) -> Self {
        self.number("LOAD", |member| Some(assignment.member(member.id())?.len()))
    }

    /// Adds each member's weight and utilization, if the group has weights, rates or capacities.
    pub fn weight(self, group: &Group, assignment: &Assignment) -> Self {
        if !group.is_weighted() {
            return self;
        }
        let weight = |member: &Member| Some(group.weight_of(assignment.member(member.id())?));
        let utilization = |member: &Member| Some(weight(member)? / f64::from(member.capacity()));
        let has_capacities = self.state.members().any(|member| member.capacity() != 1);
        self.number("WEIGHT", |member| weight(member).map(figure))
            .number("CAPACITY", |member| {
                has_capacities.then_some(member.capacity())
            })
            .number("UTILIZATION", |member| utilization(member).map(figure))
    }

    pub fn finish(self) -> Table {
        self.table
    }
}

pub fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or("-".into(), |value| value.to_string())
}

/// The `--full` option, and the cells that depend on it.
#[derive(Clone, Copy, Debug, clap::Args)]
pub struct DetailArgs {
    /// Print whole member ids and every partition in the tables
    #[arg(long)]
    pub full: bool,
}

impl DetailArgs {
    pub fn partitions(self, partitions: &Partitions) -> String {
        if self.full {
            partitions.to_string()
        } else {
            brief(partitions)
        }
    }

    pub fn names<'a>(self, mut names: impl ExactSizeIterator<Item = &'a str>) -> String {
        let mut text = names.next().unwrap_or_default().to_owned();
        while names.len() > 0 && (self.full || text.len() < WIDTH) {
            text.push(',');
            text.extend(names.next());
        }
        match names.len() {
            0 => text,
            more => format!("{text} +{more} more"),
        }
    }
}

/// The first of `partitions`, and how many more there are.
pub fn brief(partitions: &Partitions) -> String {
    let text = partitions.to_string();
    let mut shown = Partitions::new();
    // A long name gets room for some numbers after it.
    let first_name = partitions.iter().next().map_or(0, |(topic, _)| topic.len());
    let width = WIDTH.max(first_name + WIDTH / 2);
    if text.len() <= width + WIDTH / 4 {
        return text;
    }
    // Doubling, then halving, finds a start that fills the width, though ranges make it long.
    let (mut step, mut is_growing) = (1, true);
    while step > 0 {
        let longer: Partitions = partitions.iter().take(shown.len() + step).collect();
        let fits = longer.to_string().len() <= width;
        if fits {
            shown = longer;
        }
        is_growing &= fits;
        step = if is_growing { step * 2 } else { step / 2 };
    }
    format!("{shown} +{} more", partitions.len() - shown.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_line_up_and_cells_stay_text() {
        let mut table = Table::new(["MEMBER", "LOAD", "RACK"]).numeric([1]);
        table.row(["a\nb", "12", "x"]);
        table.row(["日本", "3", "y"]);
        let expected = "MEMBER  LOAD  RACK\na\\nb      12  x\n日本       3  y\n";
        assert_eq!(table.to_string(), expected);
    }

    #[test]
    fn a_long_list_says_how_much_was_cut() {
        let run = (0..1000).map(|partition| ("orders", partition));
        assert_eq!(brief(&run.clone().collect()), "orders[0-999]");
        let scattered = (0..100).map(|number| ("refunds", number * 2));
        assert_eq!(
            brief(&run.chain(scattered).collect()),
            "orders[0-999] refunds[0,2,4,6,8,10,12] +93 more"
        );
    }
}
