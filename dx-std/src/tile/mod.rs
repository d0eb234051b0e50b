//! Matrix tiles that a warp multiplies on tensor cores, with the same bits on every backend.
//!
//! A tile is a small matrix that is spread over the registers of a warp's 32 lanes, like a fragment
//! of CUDA's WMMA. [`Left`] and [`Right`] are the factors of a product, and a [`Tile`] holds its
//! sums. Each side is 16, 32, 48, 64, 96, 128 or 256.
//!
//! | [`Factor`] | Sums | Needs |
//! |---|---|---|
//! | `f16`, `bf16` | `f32` | The feature `half` |
//! | `i8` | `i32` | |
//! | `f64` | `f64` | |
//!
//! Where a device has no tensor cores with dx's arithmetic, a product is emulated exactly, and
//! slowly.
//!
//! All 32 lanes must make each call together, and with the same arguments. So a block's threads
//! must be a multiple of 32, and a branch around a tile must depend only on
//! [`warp::id`](crate::warp::id) and on what the whole block shares. A product, a reduction or a
//! store panics if a lane is missing.
//!
//! # Examples
//!
//! ```
//! # use {dx_runtime::prelude::*, dx_std::prelude::*};
//! use dx_std::tile::{Left, Right, Tile};
//!
//! #[dx_global(block = 32)]
//! fn square(x: NdSlice<i8, 2>, out: NdSlice<DxCell<i32>, 2>) {
//!     let mut sums = Tile::<i32, 16, 16>::splat(0);
//!     sums.add_product(&Left::<i8, 16, 16>::load(x, [0, 0]), &Right::load(x, [0, 0]));
//!     sums.store(out, [0, 0]);
//! }
//!
//! # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
//! let (x, mut out) = (queue.filled_nd([16, 16], 2i8)?, queue.zeros_nd([16, 16])?);
//! queue.launch(Launch::new(1, 32), square, (&x, &mut out))?;
//! assert_eq!(queue.download(&out)?, [64; 256]);
//! # Ok::<(), dx_runtime::Error>(())
//! ```

mod column;
mod emulate;
mod factor;
#[cfg(feature = "half")]
mod half_products;
mod layout;
pub(crate) mod memory;
mod operand;
mod values;

pub use column::Column;
pub use factor::Factor;
#[cfg(feature = "half")]
pub use factor::Half;
pub use layout::{Side, Size};
pub use memory::Readable;
pub use operand::{Left, Right};
pub use values::Tile;

#[inline(always)]
#[track_caller]
fn require_whole_warp() {
    assert!(crate::target::is_whole_warp(), "all 32 lanes of a warp must use a tile together");
}
