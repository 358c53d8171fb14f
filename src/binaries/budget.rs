//! Limits the memory used for the names read from a binary. Many names can share the same bytes in
//! the file, so a small file could otherwise expand to gigabytes.

use crate::base::{Error, FACT_BYTES, FACT_BYTES_PER_BYTE, Reason, Result};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// The threads that read one file share it.
pub(crate) struct NameBudget {
    limit: usize,
    spent: AtomicUsize,
}

impl NameBudget {
    pub(crate) fn for_file(bytes: &[u8]) -> Self {
        Self::for_size(bytes.len())
    }

    pub(crate) fn for_size(size: usize) -> Self {
        Self {
            limit: size.saturating_mul(FACT_BYTES_PER_BYTE),
            spent: AtomicUsize::new(0),
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.spend(0)
    }

    pub(crate) fn spend(&self, bytes: usize) -> Result<()> {
        let spent = self.spent.fetch_add(bytes, Relaxed).saturating_add(bytes);
        if spent <= self.limit.min(FACT_BYTES) {
            return Ok(());
        }
        let limit = if self.limit < FACT_BYTES {
            format!("{FACT_BYTES_PER_BYTE} times the file size")
        } else {
            format!("{FACT_BYTES} bytes")
        };
        let message = format!("the names in this file exceed the limit of {limit}");
        Err(Error::new(Reason::Limit, message))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_file_has_a_flat_limit() {
        let budget = NameBudget::for_file(&vec![0; 2 * FACT_BYTES / FACT_BYTES_PER_BYTE]);
        assert!(budget.spend(FACT_BYTES).is_ok());
        assert!(
            budget
                .spend(1)
                .unwrap_err()
                .to_string()
                .contains(&format!("limit of {FACT_BYTES} bytes"))
        );
    }
}
