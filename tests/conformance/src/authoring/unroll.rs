//! `dx_unroll!` means what a `for` loop means.

use dx_std::prelude::*;

const STEPS: usize = 5;

fn mix(hash: u32, i: usize) -> u32 {
    hash.rotate_left(5).wrapping_mul(31) ^ i as u32
}

/// The same loops, to be written out with each of the two macros below.
macro_rules! loops {
    ($name:ident, $each:ident) => {
        fn $name<const N: usize>(x: u32) -> [u32; 6] {
            let mut hashes = [x; 6];
            let mut lanes = [0; N];
            $each!(for i in 0..N {
                lanes[i] = mix(x, i);
            });
            $each!(for i in 2..N {
                hashes[0] = mix(hashes[0] ^ lanes[i - 2], i);
            });
            $each!(for i in 0..256 {
                if i as u32 == x % 300 {
                    break;
                }
                hashes[1] = mix(hashes[1], i);
            });
            $each!(for i in 3..(STEPS * 4) {
                if x >> i & 1 == 0 {
                    continue;
                }
                hashes[2] = mix(hashes[2], i);
            });
            $each!(for i in 0..STEPS {
                $each!(for j in 0..N {
                    if j > i + x as usize % 3 {
                        break;
                    }
                    hashes[3] = mix(hashes[3], i * N + j);
                });
                hashes[4] = mix(hashes[4], i);
            });
            $each!(for i in (N / 2)..(N * 3 + 1) {
                hashes[4] = mix(hashes[4], i);
            });
            $each!(for _ in STEPS..STEPS {
                hashes[5] = 0;
            });
            hashes
        }
    };
}

loops!(unrolled, dx_unroll);

#[dx_global]
fn unrolled_loops(x: &[u32], out: Split<[[u32; 6]; 2]>) {
    for (i, out) in out {
        *out = [unrolled::<2>(x[i]), unrolled::<7>(x[i])];
    }
}

#[dx_host]
#[allow(unused_parens, clippy::needless_range_loop, clippy::reversed_empty_ranges)]
mod check {
    use super::*;
    use crate::harness::*;

    cases![break_continue_nesting_and_const_generics];

    macro_rules! plain {
        ($($code:tt)*) => { $($code)* };
    }
    loops!(rolled, plain);

    fn break_continue_nesting_and_const_generics(queue: &Queue) -> Check {
        let x = [inputs::random(200), (0..300).collect()].concat();
        let mut out = queue.zeros(x.len())?;
        queue.launch(Launch::cover(x.len()), unrolled_loops, (&queue.upload(&x)?, &mut out))?;
        same(&queue.download(&out)?, x.iter().map(|&x| [rolled::<2>(x), rolled::<7>(x)]));
        Ok(())
    }
}
