//! Means with 95% intervals, and the estimators of pass@k. No rule rests on an interval.

use distrs::StudentsT;

/// The point of the normal distribution that has 97.5% of it below.
const Z: f64 = 1.959_963_984_540_054;

/// Values that each belong to an item. Those of one item are not independent, so the item is what is sampled.
pub(in crate::claims) struct Sample {
    /// By item: how many values it has, and their sum.
    items: Vec<(f64, f64)>,
    count: f64,
    sum: f64,
    is_binary: bool,
}

impl Sample {
    /// Each value comes after the number of its item. Numbers are small, and may have gaps.
    pub fn of(values: impl Iterator<Item = (usize, f64)>) -> Self {
        let mut sample = Self { items: Vec::new(), count: 0.0, sum: 0.0, is_binary: true };
        for (item, value) in values {
            sample.items.resize(sample.items.len().max(item + 1), (0.0, 0.0));
            if let Some((count, sum)) = sample.items.get_mut(item) {
                *count += 1.0;
                *sum += value;
            }
            sample.count += 1.0;
            sample.sum += value;
            sample.is_binary &= value == 0.0 || value == 1.0;
        }
        sample.items.retain(|(count, _)| *count > 0.0);
        sample
    }

    pub fn mean(&self) -> f64 {
        self.sum / self.count
    }

    /// Of the mean, with no correction for there being few items.
    fn variance(&self) -> f64 {
        let mean = self.mean();
        self.items.iter().map(|(count, sum)| ((sum - count * mean) / self.count).powi(2)).sum()
    }

    /// The clustered standard error. One item gives none.
    pub fn standard_error(&self) -> Option<f64> {
        let items = self.items.len() as f64;
        Some((self.variance() * items / (items - 1.0)).sqrt()).filter(|error| items > 1.0 && error.is_finite())
    }

    /// For values that lie within `bounds`.
    pub fn interval(&self, bounds: [f64; 2]) -> Option<[f64; 2]> {
        // Student's would shrink to a point when all pass.
        if self.is_binary && bounds[0] == 0.0 && bounds[1] >= 1.0 {
            return Some(self.wilsons_interval());
        }
        self.students_interval().map(|ends| ends.map(|end| end.max(bounds[0]).min(bounds[1])))
    }

    pub fn students_interval(&self) -> Option<[f64; 2]> {
        let margin = self.standard_error()? * StudentsT::ppf(0.975, (self.items.len() - 1) as f64);
        Some([self.mean() - margin, self.mean() + margin])
    }

    /// With repeats, it is that of as many independent values as would vary as much as these do.
    fn wilsons_interval(&self) -> [f64; 2] {
        let share = self.mean();
        let spread = share * (1.0 - share);
        let items = self.items.len() as f64;
        let size = if spread == 0.0 || items == 1.0 { items } else { (spread / self.variance()).min(self.count) };
        let centre = share + Z * Z / (2.0 * size);
        let margin = Z * (spread / size + (Z / (2.0 * size)).powi(2)).sqrt();
        let end = |sign: f64| (centre + sign * margin) / (1.0 + Z * Z / size);
        // Rounding must not put the share itself outside.
        [end(-1.0).min(share).max(0.0), end(1.0).max(share).min(1.0)]
    }
}

/// The tries at one item.
#[derive(Clone, Copy, Default)]
pub(super) struct Tries {
    pub all: u64,
    pub passed: u64,
}

impl Tries {
    /// The chance that at least one of `k` of them passes. Tries that it lacks count as failed.
    pub fn any_of(self, k: u64) -> f64 {
        let all = self.all.max(k);
        1.0 - chance_that_all_are_among(all - k, all, self.passed)
    }

    /// The chance that all of `k` of them pass.
    pub fn all_of(self, k: u64) -> f64 {
        chance_that_all_are_among(self.passed, self.all.max(k), k)
    }
}

/// C(some, drawn) / C(all, drawn).
fn chance_that_all_are_among(some: u64, all: u64, drawn: u64) -> f64 {
    if drawn > some { 0.0 } else { (0..drawn).map(|taken| (some - taken) as f64 / (all - taken) as f64).product() }
}
