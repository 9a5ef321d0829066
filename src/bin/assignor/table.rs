//! Plain aligned tables, which survive `grep`, `awk` and a paste into a chat.

use std::fmt::{self, Display};

use unicode_width::UnicodeWidthStr;

use crate::output::safe;

const GAP: usize = 2;

/// A header and rows. Every cell is made safe for a terminal; `Display` ends the last line.
///
/// A cell can be wider than the 65,535 columns at which table crates and `format!` stop.
pub struct Table {
    columns: Vec<Column>,
    /// The header comes first.
    rows: Vec<Vec<String>>,
}

#[derive(Clone, Default)]
struct Column {
    width: usize,
    is_numeric: bool,
    is_hidden: bool,
}

impl Table {
    /// A table with these column titles, aligned to the left.
    pub fn new<T: Display>(header: impl IntoIterator<Item = T>) -> Self {
        let (columns, rows) = Default::default();
        let mut table = Self { columns, rows };
        table.row(header);
        table
    }

    /// Aligns these columns, counted from 0, to the right.
    pub fn numeric(mut self, columns: impl IntoIterator<Item = usize>) -> Self {
        for index in columns {
            if let Some(column) = self.columns.get_mut(index) {
                column.is_numeric = true;
            }
        }
        self
    }

    /// Adds a row.
    pub fn row<T: Display>(&mut self, row: impl IntoIterator<Item = T>) {
        let text = |cell: T| safe(&cell.to_string()).into_owned();
        let row: Vec<String> = row.into_iter().map(text).collect();
        let count = self.columns.len().max(row.len());
        self.columns.resize(count, Column::default());
        for (column, cell) in self.columns.iter_mut().zip(&row) {
            column.width = column.width.max(cell.width());
        }
        self.rows.push(row);
    }

    /// Hides the columns that hold nothing but dashes.
    pub fn without_empty_columns(mut self) -> Self {
        let body = &self.rows[1..];
        for (index, column) in self.columns.iter_mut().enumerate() {
            let mut cells = body.iter().filter_map(|row| row.get(index));
            column.is_hidden = !body.is_empty() && cells.all(|cell| cell == "-");
        }
        self
    }
}

impl Display for Table {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for row in &self.rows {
            let mut line = String::new();
            let cells = self.columns.iter().zip(row);
            for (column, cell) in cells.filter(|(column, _)| !column.is_hidden) {
                let room = column.width - cell.width();
                let before = if column.is_numeric { room } else { 0 };
                line.extend(
                    [&" ".repeat(before), cell, &" ".repeat(room - before + GAP)]
                        .map(String::as_str),
                );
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
