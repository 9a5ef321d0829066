//! The weights and rates that a topic's partitions were given.

use std::sync::Arc;

use super::{Error, limits};

/// A float that is equal to itself, even if it is not a number, so that its owner can be `Eq`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Float(pub f64);

impl PartialEq for Float {
    fn eq(&self, other: &Self) -> bool {
        self.0.to_bits() == other.0.to_bits()
    }
}

impl Eq for Float {}

/// A figure for each partition of a topic.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum PerPartition<T> {
    #[default]
    Unknown,
    Same(T),
    /// The list is as the user gave it, so its length may be wrong.
    Each(Arc<[Option<T>]>),
}

impl<T: Copy> PerPartition<T> {
    /// Takes one more figure than a topic can have, which is enough to refuse an endless list.
    pub fn each(figures: impl Iterator<Item = Option<T>>) -> Self {
        Self::Each(figures.take(limits::PARTITIONS + 1).collect())
    }

    pub fn get(&self, partition: usize) -> Option<T> {
        match self {
            Self::Unknown => None,
            Self::Same(figure) => Some(*figure),
            Self::Each(figures) => *figures.get(partition)?,
        }
    }

    /// Whether any partition has a figure.
    pub fn is_known(&self) -> bool {
        match self {
            Self::Unknown => false,
            Self::Same(_) => true,
            Self::Each(figures) => figures.iter().any(Option::is_some),
        }
    }

    /// A list of the wrong length stays as it is, to be refused when the group is built.
    fn resize(&mut self, old: usize, new: usize) {
        if matches!(self, Self::Each(figures) if figures.len() == old) {
            *self = Self::each((0..new).map(|partition| self.get(partition)));
        }
    }

    fn check_length(&self, what: &'static str, topic: &str, partitions: i32) -> Result<(), Error> {
        match self {
            Self::Each(figures) if figures.len() != partitions as usize => {
                Err(Error::ListLengthMismatch {
                    topic: topic.into(),
                    partitions,
                    what,
                    length: figures.len(),
                })
            }
            _ => Ok(()),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Traffic {
    pub weights: PerPartition<u64>,
    pub rates: PerPartition<Float>,
}

impl Traffic {
    pub fn is_known(&self) -> bool {
        self.weights.is_known() || self.rates.is_known()
    }

    pub(super) fn resize(&mut self, old: usize, new: usize) {
        self.weights.resize(old, new);
        self.rates.resize(old, new);
    }

    pub(super) fn check(&self, topic: &str, partitions: i32) -> Result<(), Error> {
        self.weights.check_length("weights", topic, partitions)?;
        self.rates.check_length("rates", topic, partitions)?;
        let rates = match &self.rates {
            PerPartition::Unknown => return Ok(()),
            PerPartition::Same(rate) => &[Some(*rate)][..],
            PerPartition::Each(rates) => rates,
        };
        for (rate, partition) in rates.iter().zip(0..) {
            if let Some(Float(rate)) = *rate
                && !(0.0..=limits::RATE).contains(&rate)
            {
                let topic = topic.into();
                return Err(Error::InvalidRate {
                    topic,
                    partition,
                    rate,
                });
            }
        }
        Ok(())
    }
}
