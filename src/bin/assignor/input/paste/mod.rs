//! Reads the tables that `kafka-consumer-groups.sh --describe` and tools like it print.
//!
//! `scan` turns lines into facts, going by the column titles in `titles`. `merge` puts one group's
//! views together, and `assume` fills in what none of them shows.

mod assume;
mod cells;
mod facts;
mod fit;
mod header;
mod lines;
mod merge;
mod order;
mod read;
mod row;
mod scan;
mod shapes;
mod statement;
#[cfg(test)]
mod tests;
mod titles;

pub use read::read;
