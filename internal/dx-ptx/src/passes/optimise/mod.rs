//! The passes that only make a kernel faster, whatever its launch.

pub mod align_barriers;
pub mod combine_bit_selects;
pub mod eliminate_dead_code;
pub mod eliminate_dead_stores;
pub mod eliminate_dead_symbols;
pub mod forward_constants;
pub mod infer_address_spaces;
pub mod thread_jumps;
