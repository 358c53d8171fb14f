//! Changes a value that is one of several lists or objects, when it is unknown which.

use super::PythonEvaluator;
use super::value::Value;
use crate::builds::eval::forking::{Flow, Forking};

impl PythonEvaluator<'_> {
    /// Applies `change` to each alternative of `owner`. Seen through `owner`, the change is certain.
    /// If something else holds just one alternative, that one may not be the one that was changed.
    pub(super) fn change_each(&mut self, owner: &Value, change: &mut dyn FnMut(&mut Self, &Value)) {
        for one in owner.alternatives() {
            let is_certain = !self.has_other_holder(one, owner);
            self.run_or_fork(is_certain, &mut |this| {
                change(this, one);
                Flow::Next
            });
        }
    }

    fn has_other_holder(&mut self, one: &Value, owner: &Value) -> bool {
        let is_changeable = matches!(
            one,
            Value::List(_) | Value::Dictionary(_) | Value::Namespace(_)
        );
        if owner.alternatives().len() == 1 || !is_changeable {
            return false;
        }
        let mut is_held = false;
        let mut count = 0;
        for value in self.variables.values() {
            is_held |= holds_without_others(value, one, owner);
            count += 1;
            if let Value::Items(items) = value {
                is_held |= items
                    .iter()
                    .any(|item| holds_without_others(&item.value, one, owner));
                count += items.len();
            }
        }
        self.budget.spend(count / 16);
        is_held
    }
}

/// Whether `holder` can be `one`, but not each other alternative of `owner`.
fn holds_without_others(holder: &Value, one: &Value, owner: &Value) -> bool {
    can_be(holder, one)
        && !owner
            .alternatives()
            .iter()
            .all(|other| can_be(holder, other))
}

fn can_be(holder: &Value, one: &Value) -> bool {
    holder.alternatives().iter().any(|own| own.is_same(one))
}
