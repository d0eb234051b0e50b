//! The passes that run before LLVM's optimiser.

mod arithmetic;
mod clamp;
mod cold;
mod convergence;
mod exclusive;
mod fast_math;
mod hardware;
mod hazards;
mod intrinsics;
mod lines;
mod linkage;
mod platform_math;
mod runtime;
mod shared;
mod size;
mod tiles;
mod undef;
mod unroll;

pub use arithmetic::call_exact_arithmetic;
pub use clamp::simplify_clamps;
pub use cold::weight_cold_paths;
pub use convergence::mark_convergent;
pub use exclusive::keep_stores_before_panics;
pub use fast_math::{approximate_math, relax_arithmetic};
pub use hardware::use_hardware;
pub use hazards::mark_hazards;
pub use intrinsics::declare_intrinsics;
pub use lines::drop_library_lines;
pub use linkage::{SHARED_SECTION, internalise};
pub use platform_math::{replace_libm, warn_of_libm};
pub use runtime::{report_panics, stub_deallocation};
pub use shared::refuse_shared_initialisers;
pub use size::limit_size;
pub use tiles::inline_tile_closures;
pub use undef::allow_undefined_values;
pub use unroll::simplify_unrolled_bodies;
