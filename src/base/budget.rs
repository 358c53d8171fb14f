//! Counts the work of an evaluation against a limit, so that every evaluation ends. Unlike a
//! timeout, the count gives the same result on every machine.

#[derive(Debug, Clone, Copy)]
pub(crate) struct Budget {
    limit: usize,
    spent: usize,
}

impl Budget {
    pub(crate) fn new(limit: usize) -> Self {
        Self { limit, spent: 0 }
    }

    pub(crate) fn spend(&mut self, units: usize) {
        self.spent = self.spent.saturating_add(units);
    }

    /// Takes back units that were spent.
    pub(crate) fn refund(&mut self, units: usize) {
        self.spent = self.spent.saturating_sub(units);
    }

    /// Ends the evaluation. It counts as spending the whole limit on top of what was spent.
    pub(crate) fn exhaust(&mut self) {
        self.spent = self.spent.max(1).saturating_add(self.limit);
    }

    /// Whether more than the limit was spent.
    pub(crate) fn is_exhausted(&self) -> bool {
        self.spent > self.limit
    }

    pub(crate) fn limit(&self) -> usize {
        self.limit
    }

    pub(crate) fn spent(&self) -> usize {
        self.spent
    }

    /// How many more evaluations that cost as much as this one fit in `allowance`.
    pub(crate) fn repeats_within(&self, allowance: usize) -> usize {
        allowance / self.spent.max(1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_whole_limit_may_be_spent() {
        let mut budget = Budget::new(10);
        budget.spend(10);
        assert!(!budget.is_exhausted());
        assert_eq!(budget.repeats_within(35), 3);
        budget.spend(1);
        assert!(budget.is_exhausted());
    }

    #[test]
    fn an_unused_budget_can_be_exhausted() {
        let mut budget = Budget::new(10);
        budget.exhaust();
        assert!(budget.is_exhausted());
    }
}
