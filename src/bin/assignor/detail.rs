//! Keeping a table's cells short, however large the group.

use assignor::Partitions;

/// A list in a cell or a note is cut to about this many characters.
const WIDTH: usize = 40;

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
