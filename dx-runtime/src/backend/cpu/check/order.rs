//! The happens-before relation: which accesses come before a thread's next one, on every device.

use dx_std::warp::SIZE;

use super::super::scheduler::lanes;
use super::fences::{EVERY_THREAD, Fences, covers};
use super::stamp::{Stamp, TICK, Time};

pub struct Order {
    pub now: Time,
    /// When the launch began.
    pub launch: Time,
    /// When the running block began.
    pub block_start: Time,
    /// When the running block passed its last barrier, or else when it began.
    pub last_barrier: Time,
    pub block: usize,
    threads: usize,
    /// The start time and the number of each block. A block that began one tick after the one
    /// before it is left out, since `block_of` can work it out.
    starts: Vec<(Time, usize)>,
    /// For each thread, the time up to which each lane of its warp precedes it.
    lanes: Vec<[Time; SIZE]>,
    pub fences: Fences,
}

impl Order {
    /// Begins a launch after `earlier`, with this many threads in a block.
    pub fn new(earlier: Time, threads: usize) -> Self {
        let now = earlier + TICK;
        Self {
            now,
            launch: now,
            block_start: now,
            last_barrier: now,
            block: 0,
            threads,
            starts: Vec::new(),
            lanes: Vec::new(),
            fences: Fences::new(threads),
        }
    }

    fn tick(&mut self) -> Time {
        self.now = self.now.checked_add(TICK).expect("the launch is too long for check mode");
        self.now
    }

    /// Blocks must come in order.
    pub fn begin_block(&mut self, block: usize) {
        if self.tick() != self.block_start + TICK || self.starts.is_empty() {
            self.starts.push((self.now, block));
        }
        (self.block, self.block_start, self.last_barrier) = (block, self.now, self.now);
        self.fences.begin_block();
    }

    pub fn block_of(&self, stamp: Stamp) -> usize {
        let later = self.starts.partition_point(|&(start, _)| !stamp.is_before(start));
        let (start, first) = self.starts[later - 1];
        let last = self.starts.get(later).map_or(self.block, |&(_, next)| next - 1);
        last.min(first + ((stamp.0 - start) / TICK) as usize)
    }

    /// A thread that has returned counts as arrived, so its accesses are ordered too.
    pub fn barrier(&mut self) {
        self.last_barrier = self.tick();
        self.fences.share(0..self.threads);
    }

    /// `first` is the thread in lane 0, and `group` the lanes that have met.
    pub fn sync_warp(&mut self, first: usize, group: u32) {
        let mut pooled = [self.tick(); SIZE];
        self.lanes.resize(self.threads, [0; SIZE]);
        let threads = lanes(group).map(|lane| first + lane);
        for absent in lanes(!group) {
            pooled[absent] = threads.clone().fold(0, |time, i| time.max(self.lanes[i][absent]));
        }
        threads.clone().for_each(|thread| self.lanes[thread] = pooled);
        self.fences.share(threads);
    }

    pub fn fence(&mut self, thread: usize) {
        let own = [(thread, self.tick()), (EVERY_THREAD, self.last_barrier)];
        let warp = (thread / SIZE * SIZE..).zip(self.lanes.get(thread).into_iter().flatten());
        let warp =
            warp.map(|(other, &time)| (other, time)).filter(|&(_, time)| time > self.last_barrier);
        self.fences.fence(self.block, thread, own.into_iter().chain(warp));
    }

    /// Whether an access of this launch happens before what the thread does now.
    #[inline(always)]
    pub fn precedes(&self, stamp: Stamp, thread: usize) -> bool {
        let other = stamp.thread();
        let has_synced = || {
            self.lanes.get(thread).is_some_and(|lanes| stamp.is_before(lanes[other % SIZE]))
                && other / SIZE == thread / SIZE
        };
        !stamp.is_before(self.block_start)
            && (stamp.is_before(self.last_barrier) || other == thread || has_synced())
            || self.fences.known(thread).is_some_and(|it| covers(it, self.block_of(stamp), stamp))
    }

    /// Whether an access of this launch is by an earlier block, and no fence has released it. It
    /// then happens before no later access, so any later write races with it.
    #[inline(always)]
    pub fn is_stranded(&self, stamp: Stamp) -> bool {
        let all = &self.fences.all;
        stamp.is_before(self.block_start)
            && (all.is_empty() || !covers(all, self.block_of(stamp), stamp))
    }
}
