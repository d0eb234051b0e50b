//! The passes that give a kernel the control flow which OpenCL C defines.
//!
//! OpenCL C has no warps, and all work-items of a group must reach the same barrier. It also leaves
//! irreducible loops to the implementation.

pub mod fix_irreducible;
pub mod linearise_barriers;
pub mod split_at_barriers;
pub mod vectorise;

/// What the passes have made of the one kernel, as far as its instructions do not show it.
#[derive(Default)]
pub struct Outcome {
    pub linearised: Option<linearise_barriers::Linearised>,
    pub resumable: Option<split_at_barriers::Resumable>,
    pub simd: Option<vectorise::Simd>,
}
