//! The passes that run after LLVM's optimiser. Numbers refer to the llvm-project tracker.

mod atomics;
mod casts;
mod indices;
mod integers;
mod lines;
mod shifts;
mod stack;
mod symbols;

pub use atomics::fence_atomics;
pub use casts::{expand_round, lower_saturating_casts};
pub use indices::hide_extended_indices;
pub use integers::{drop_poison_flags, use_absolute_differences, widen_boolean_casts};
pub use lines::flatten_lines;
pub use shifts::{mask_shifts, split_wide_shifts};
pub use stack::{note_stack_alignment, restore_stack_alignment};
pub use symbols::spell_symbols;
