//! Plain aligned tables, which survive `grep`, `awk` and a paste into a chat.

use std::fmt::{self, Display};

use unicode_width::UnicodeWidthStr;

use crate::output::safe;

const GAP: usize = 2;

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
        self.is_numeric = Vec::from_iter((0..self.rows[0].len()).map(|it| columns.contains(&it)));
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
}
