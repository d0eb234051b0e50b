//! Reserving space in the queue's print log, which all threads share.

use core::mem::offset_of;
use core::ptr;

use dx_abi::{Header, LOG_WORDS, LogHead};

use super::thread::header;
use crate::target::Atomic;

/// The longest line that is reserved with one atomic add. A million threads can add this many words
/// at once without wrapping the count. A longer line takes a compare-and-swap loop.
const SHORT: usize = 2048;

/// Room for a line of `len` words, or null if it is dropped.
#[inline(always)]
pub fn reserve_in_log(len: usize) -> *mut u64 {
    let head = header::<{ offset_of!(Header, log) }>() as *mut LogHead;
    // SAFETY: a kernel that reads this word is given a log with `LOG_WORDS` after its head.
    unsafe {
        let (used, words) = (&raw mut (*head).used, head.add(1).cast::<u64>());
        if len <= LOG_WORDS && (Atomic::load(used) as usize) < LOG_WORDS {
            let start = match len {
                ..=SHORT => Atomic::add(used, len as u32),
                _ => Atomic::update(used, |old| (old as usize + len).min(LOG_WORDS) as u32),
            } as usize;
            if start.wrapping_add(len) <= LOG_WORDS {
                return words.add(start);
            }
            if start < LOG_WORDS {
                // This line straddles the end, so a length of 0 ends the log before it.
                words.add(start).write(0);
            } else {
                // Many threads may get here at once, and the count must not wrap.
                Atomic::min_unsigned(used, LOG_WORDS as u32);
            }
        }
        if Atomic::add(&raw mut (*head).dropped[0], 1) == u32::MAX {
            Atomic::add(&raw mut (*head).dropped[1], 1);
        }
    }
    ptr::null_mut()
}
