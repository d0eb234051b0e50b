//! The passes that avoid a fault or a limit of LLVM or ptxas.

pub mod expand_local_atomics;
pub mod keep_nan_bits;
pub mod move_large_shared;
pub mod read_params_as_local;
pub mod spill_constants;
pub mod widen_negation;
