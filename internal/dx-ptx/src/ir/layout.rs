//! Placing new blocks among a function's others.

use super::{BlockId, Function};

/// The order that a function's blocks are to have. ptxas mostly keeps it.
pub struct Layout(Vec<BlockId>);

impl Layout {
    pub fn of(function: &Function) -> Self {
        Self(function.blocks.keys().collect())
    }

    pub fn place_before(&mut self, later: BlockId, new: BlockId) {
        self.0.insert(self.position(later), new);
    }

    pub fn place_after(&mut self, earlier: BlockId, new: BlockId) {
        self.0.insert(self.position(earlier) + 1, new);
    }

    /// Moves these blocks behind all others.
    pub fn place_last(&mut self, is_chosen: impl Fn(BlockId) -> bool) {
        self.0.sort_by_key(|&block| is_chosen(block));
    }

    /// Renumbers the blocks, every one of which must have been placed.
    pub fn apply(self, function: &mut Function) {
        function.reorder(&self.0);
    }

    fn position(&self, block: BlockId) -> usize {
        self.0.iter().position(|&it| it == block).expect("it has been placed")
    }
}
