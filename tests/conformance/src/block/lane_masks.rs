//! Ways to divide a warp, as one mask for each thread of a launch. A mask of 0 means that the
//! thread returns at once.

use dx_std::warp;

use crate::harness::*;

/// Two whole warps and a part of one.
pub const THREADS: usize = 77;
pub const BLOCKS: usize = 2;

pub struct LaneMasks {
    pub of_threads: Vec<u32>,
}

impl LaneMasks {
    /// `mask` takes a thread's number in the launch and its lane.
    fn new(mut mask: impl FnMut(usize, usize) -> u32) -> Self {
        Self { of_threads: (0..BLOCKS * THREADS).map(|i| mask(i, lane(i))).collect() }
    }

    /// Every lane takes part.
    pub fn whole() -> Vec<Self> {
        vec![Self::new(|_, _| warp::ALL)]
    }

    /// Some lanes return, and the masks of the others still include them.
    pub fn with_exits() -> Vec<Self> {
        let mut rng = inputs::rng();
        let stay = |stays: bool| if stays { warp::ALL } else { 0 };
        vec![
            Self::new(|_, lane| stay(lane != 0)),
            Self::new(|_, lane| stay(lane < 20)),
            Self::new(|_, lane| stay(lane == 9)),
            Self::new(|i, _| stay(i % THREADS / 32 == 1)),
            Self::new(|i, _| stay(i % THREADS / 32 != 1)),
            Self::new(|_, _| stay(rng.bool())),
        ]
    }

    /// Each warp is several groups, which make the same calls side by side.
    pub fn with_masks() -> Vec<Self> {
        let sides =
            |mask: u32| Self::new(|_, lane| if mask >> lane & 1 != 0 { mask } else { !mask });
        vec![
            sides(0xffff),
            sides(0x5555_5555),
            sides(0x8c31_f0a6),
            Self::new(|_, lane| 0xf << (lane & !3)),
            Self::new(|_, lane| 1 << lane),
            Self::new(|_, lane| if lane % 5 == 0 { 0 } else { 0xff << (lane & !7) }),
        ]
    }

    /// The threads that take part with thread `i`, in order, or `None` if it has returned.
    pub fn group_of(&self, i: usize) -> Option<Vec<usize>> {
        let (first, end) = (i - lane(i), (i / THREADS + 1) * THREADS);
        let warp = first..end.min(first + 32);
        let mask = self.of_threads[i];
        (mask != 0).then(|| warp.filter(|&j| self.of_threads[j] == mask).collect())
    }
}

pub fn lane(i: usize) -> usize {
    i % THREADS % 32
}
