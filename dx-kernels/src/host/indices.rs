//! The integers that offsets and indices may be stored as.

use dx_runtime::{Result, View};

use crate::Number;
use crate::kernels::indices::IndicesArgs;

/// `u32`, `u64` or `usize`: an element of a list of offsets or indices. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "offsets and indices are `u32`, `u64` or `usize`, not `{Self}`"
)]
pub trait Index: Number + Unsigned {}

pub trait Unsigned {}

impl Index for u32 {}
impl Index for u64 {}
impl Index for usize {}
impl Unsigned for u32 {}
impl Unsigned for u64 {}
impl Unsigned for usize {}

/// A list of any [`Index`] type, as its words.
#[derive(Clone, Copy)]
pub(super) struct IndexList<'a> {
    words: View<'a, u32>,
    is_wide: bool,
}

impl<'a> IndexList<'a> {
    pub fn new<I: Number>(indices: View<'a, I>) -> Result<Self> {
        // SAFETY: numbers have no padding.
        Ok(Self { words: unsafe { indices.cast() }?, is_wide: size_of::<I>() == 8 })
    }

    pub fn len(self) -> usize {
        if self.is_wide { self.words.len() / 2 } else { self.words.len() }
    }

    pub fn argument(self) -> IndicesArgs<View<'a, u32>, bool> {
        IndicesArgs { words: self.words, is_wide: self.is_wide }
    }
}
