//! Markdown tables, and their places in docs/performance.md.

use std::time::Duration;

use anyhow::{Context, Result};

/// What goes between `<!-- begin NAME -->` and `<!-- end NAME -->`.
pub struct Section {
    pub name: &'static str,
    pub markdown: String,
}

pub(crate) struct Table(String);

impl Table {
    /// The first `text_columns` columns are aligned left, and the rest right.
    pub fn new(header: impl IntoIterator<Item = impl Into<String>>, text_columns: usize) -> Self {
        let header: Vec<String> = header.into_iter().map(Into::into).collect();
        let rule = |column| if column < text_columns { "---" } else { "--:" }.to_owned();
        let rules: Vec<_> = (0..header.len()).map(rule).collect();
        let mut table = Self(String::new());
        table.row(header);
        table.row(rules);
        table
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        let cells: Vec<_> = cells.into_iter().collect();
        self.0 += &format!("| {} |\n", cells.join(" | "));
    }

    pub fn into_section(self, name: &'static str) -> Section {
        let markdown = self.0;
        Section { name, markdown }
    }
}

/// `page` with the text between the section's marks replaced.
pub fn replace_section(page: &str, section: &Section) -> Result<String> {
    let [begin, end] = ["begin", "end"].map(|side| format!("<!-- {side} {} -->", section.name));
    let missing = |mark| format!("the page has no line {mark}");
    let (before, rest) = page.split_once(&begin).with_context(|| missing(&begin))?;
    let (_, after) = rest.split_once(&end).with_context(|| missing(&end))?;
    let markdown = &section.markdown;
    Ok(format!("{before}{begin}\n\n{markdown}\n{end}{after}"))
}

pub(crate) fn milliseconds(time: Duration) -> String {
    significant(time.as_secs_f64() * 1e3)
}

/// Rounds a positive number to two significant digits. A third would not repeat from run to run.
pub(crate) fn significant(value: f64) -> String {
    let rounded: f64 = format!("{value:.1e}").parse().expect("a number");
    if rounded >= 10.0 {
        return thousands(rounded as usize);
    }
    let magnitude = (rounded * 1.001).log10().floor().max(-6.0);
    format!("{rounded:.*}", (1.0 - magnitude) as usize)
}

pub(crate) fn thousands(number: usize) -> String {
    match number / 1000 {
        0 => number.to_string(),
        high => format!("{},{:03}", thousands(high), number % 1000),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_two_digits() {
        let shown = [0.004_567, 9.999, 45.67, 456.7, 1_004_567.0].map(significant);
        assert_eq!(shown, ["0.0046", "10", "46", "460", "1,000,000"]);
    }

    #[test]
    fn only_the_marked_text_is_replaced() {
        let section = |name| Section {
            name,
            markdown: "new\n".into(),
        };
        let page = "a\n<!-- begin x -->\nold\n<!-- end x -->\nb\n";
        let replaced = replace_section(page, &section("x")).unwrap();
        assert_eq!(
            replaced,
            "a\n<!-- begin x -->\n\nnew\n\n<!-- end x -->\nb\n"
        );
        assert!(replace_section(page, &section("y")).is_err());
    }
}
