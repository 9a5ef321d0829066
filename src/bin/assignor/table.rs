//! Plain aligned tables, which survive `grep`, `awk` and a paste into a chat.

use std::fmt::{self, Display};

use comfy_table::{CellAlignment, ColumnConstraint, presets};

use crate::output::safe;

/// A header and rows. Every cell is made safe for a terminal; `Display` ends the last line.
pub struct Table(comfy_table::Table);

impl Table {
    /// A table with these column titles, aligned to the left.
    pub fn new<T: Display>(header: impl IntoIterator<Item = T>) -> Self {
        let mut table = comfy_table::Table::new();
        table.load_style(presets::NOTHING).set_header(cells(header));
        for column in table.column_iter_mut() {
            column.set_padding((0, 2));
        }
        Self(table)
    }

    /// Aligns these columns, counted from 0, to the right.
    pub fn numeric(mut self, columns: impl IntoIterator<Item = usize>) -> Self {
        for index in columns {
            if let Some(column) = self.0.column_mut(index) {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        self
    }

    /// Adds a row.
    pub fn row<T: Display>(&mut self, row: impl IntoIterator<Item = T>) {
        self.0.add_row(cells(row));
    }

    /// Hides the columns that hold nothing but dashes.
    pub fn without_empty_columns(mut self) -> Self {
        for index in 0..self.0.column_count() {
            let mut cells = self.0.column_cells_iter(index).flatten();
            if !self.0.is_empty()
                && cells.all(|cell| cell.content() == "-")
                && let Some(column) = self.0.column_mut(index)
            {
                column.set_constraint(ColumnConstraint::Hidden);
            }
        }
        self
    }
}

fn cells<T: Display>(row: impl IntoIterator<Item = T>) -> Vec<String> {
    let text = |cell: T| safe(&cell.to_string()).into_owned();
    row.into_iter().map(text).collect()
}

impl Display for Table {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines = self.0.lines();
        lines.try_for_each(|line| writeln!(formatter, "{}", line.trim_end()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_line_up_and_cells_stay_text() {
        let mut table = Table::new(["MEMBER", "LOAD", "RACK"]).numeric([1]);
        table.row(["a\nb", "12", "x"]);
        let expected = "MEMBER  LOAD  RACK\na\\nb      12  x\n";
        assert_eq!(table.to_string(), expected);
    }
}
