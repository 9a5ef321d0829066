//! A whole number is split in proportion, with nothing lost to rounding.

/// Returns a number below `total`. Those of consecutive seeds lie far apart.
pub(super) fn head_start(total: u32, seed: u32) -> u32 {
    const GOLDEN_RATIO: u32 = 0x9e37_79b9;
    ((u64::from(seed.wrapping_mul(GOLDEN_RATIO)) * u64::from(total)) >> 32) as u32
}

/// Splits an amount by weights that add up to a known total. The parts add up to the amount, and
/// none exceeds its weight unless the amount exceeds the total.
pub(super) struct Proportions {
    amount: u64,
    total: u64,
    carried: u64,
}

impl Proportions {
    /// `seed` varies which parts are rounded up, so that it is not always the last ones.
    pub fn new(amount: u32, total: u32, seed: u32) -> Self {
        let total = total.max(1);
        Self {
            amount: amount.into(),
            total: total.into(),
            carried: head_start(total, seed).into(),
        }
    }

    #[inline]
    pub fn next(&mut self, weight: u32) -> u32 {
        self.carried += self.amount * u64::from(weight);
        // Most parts are 0 or 1, which need no division.
        if self.carried < self.total {
            return 0;
        }
        self.carried -= self.total;
        if self.carried < self.total {
            return 1;
        }
        let more = self.carried / self.total;
        self.carried %= self.total;
        1 + more as u32
    }
}
