//! `Queue::tune`. Each case is a child process, with a cache folder of its own.

use dx_std::prelude::*;

/// Adds `by` after `delay` rounds of work that changes nothing, since `zero` is 0.
#[dx_global]
fn add_slowly(by: u32, delay: u32, zero: u32, y: NdSplit<u32, 3>) {
    for (_, y) in y {
        let mut noise = *y;
        for _ in 0..delay {
            noise = noise.wrapping_mul(noise) ^ 0x9e37;
        }
        *y += by + (noise & zero);
    }
}

#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Padded {
    small: u8,
    large: u32,
}

#[dx_host]
mod check {
    use std::{fs, println};

    use dx_kernels::{Primitives, Sum};

    use super::*;
    use crate::harness::*;

    cases![alone: the_choice_is_cached];
    cases![trials_leave_no_trace];
    children![choose_a_delay, try_candidates];

    fn add(
        recording: &mut dx_runtime::Recording,
        launch: Launch,
        (by, delay): (u32, u32),
        y: &mut NdBuffer<u32, 3>,
    ) -> dx_runtime::Result<()> {
        recording.launch(launch, add_slowly, (by, delay, 0, y.window_mut((1..3, 1..3, 2..5))?))
    }

    const SHAPE: [usize; 3] = [4, 4, 6];

    /// An array of sevens, after `add` has added `by` to it.
    fn added(by: u32) -> impl Iterator<Item = u32> {
        let is_inside = |i: usize| {
            (1..3).contains(&(i / 24)) && (1..3).contains(&(i / 6 % 4)) && (2..5).contains(&(i % 6))
        };
        (0..96).map(move |i| if is_inside(i) { 7 + by } else { 7 })
    }

    /// Tunes for three sizes, and prints how many candidates it recorded for each. The first two
    /// sizes share an entry of the cache.
    fn choose_a_delay() -> Check {
        let queue = Device::best()?.queue()?;
        let mut y = queue.filled_nd(SHAPE, 7)?;
        for (round, size) in [1000, 600, 1025].into_iter().enumerate() {
            let mut recorded = 0;
            let mut tuned =
                queue.tune("add", &[size], &[60_000, 1, 50_000], |recording, &delay| {
                    recorded += 1;
                    add(recording, Launch::new(1, 1), (1, delay), &mut y)
                })?;
            assert_eq!(tuned.choice, 1);
            same(&queue.download(&y)?, added(round as u32));
            tuned.replay.run()?;
            println!("{recorded}");
        }
        same(&queue.download(&y)?, added(3));
        Ok(())
    }

    fn the_choice_is_cached(queue: &Queue) -> Check {
        let cache = tempfile::tempdir()?;
        let run = |folder: &std::path::Path| {
            let variables = [("DX_CACHE_DIR", folder.to_str().unwrap())];
            Child::named("choose_a_delay").output_with(queue.device(), &variables)
        };
        assert_eq!(run(cache.path())?.out, "3\n1\n3");
        assert_eq!(run(cache.path())?.out, "1\n1\n1");

        // A file with an index out of range, or with bytes that are not text, is ignored.
        let folder = cache.path().join(concat!("tuning-", env!("CARGO_PKG_VERSION")));
        let files = fs::read_dir(folder)?.collect::<Result<Vec<_>, _>>()?;
        let text = fs::read_to_string(files[0].path())?;
        fs::write(files[0].path(), text.replace("\n1\n", "\n9\n"))?;
        fs::write(files[1].path(), [0xff; 9])?;
        assert_eq!(run(cache.path())?.out, "3\n1\n3");

        // A cache folder that cannot be written gives one warning.
        let Printed { out: recorded, err: notes } = run(&files[0].path())?;
        assert_eq!(recorded, "3\n1\n3");
        assert_eq!(notes.matches("set DX_CACHE_DIR").count(), 1, "{notes}");
        Ok(())
    }

    fn try_candidates() -> Check {
        let queue = Device::best()?.queue()?;
        let (mut y, mut other) = (queue.filled_nd(SHAPE, 7)?, queue.filled_nd(SHAPE, 7)?);
        let one = Launch::new(1, 1);

        let tuned = queue.tune("by", &[], &[1, 1, 2], |r, &by| add(r, one, (by, 0), &mut y));
        rejected(tuned, ErrorKind::Disagreement, "candidates 1 and 2 give different results");
        let tuned = queue.tune("forgets", &[], &[false, true], |recording, &also| {
            add(recording, one, (1, 0), &mut y)?;
            if also { add(recording, one, (1, 0), &mut other) } else { Ok(()) }
        });
        rejected(tuned, ErrorKind::Disagreement, "at byte 0 of an output of 48 bytes");
        let tuned = queue.tune("none", &[], &[0; 0], |_, _| Ok(()));
        rejected(tuned, ErrorKind::InvalidArgument, "no candidates");

        let mut blocks = |candidates: &[usize]| {
            queue.tune("blocks", &[], candidates, |recording, &threads| {
                add(recording, Launch::new(1, threads), (1, 0), &mut y)
            })
        };
        rejected(blocks(&[5000]), ErrorKind::InvalidLaunch, "cannot tune `blocks`");
        let tuned = blocks(&[5000, 1])?;
        assert_eq!((tuned.choice, tuned.refused[0].0), (1, 5000));
        same(&queue.download(&y)?, added(0));
        same(&queue.download(&other)?, added(0));

        // The candidates leave different bytes in scratch memory, both their own and the sort's.
        let (mut keys, mut primitives) =
            (queue.upload(&[0x201u32, 0x102])?, Primitives::new(&queue));
        let mut tuned = queue.tune("bits", &[], &[16, 24], |recording, &bits| {
            recording.fill(&mut queue.zeros(5)?, bits)?;
            primitives.record(recording).sort_by_bits(&mut keys, ..bits)
        })?;
        same(&queue.download(&keys)?, [0x201, 0x102]);
        tuned.replay.run()?;
        same(&queue.download(&keys)?, [0x102, 0x201]);

        // The trials must leave a temporary as the closure made it.
        let mut tuned = queue.tune("temporary", &[], &[1, 2], |recording, &delay| {
            let mut temporary = queue.filled_nd(SHAPE, 7)?;
            add(recording, one, (1, delay), &mut temporary)?;
            recording.copy(&temporary, &mut other)
        })?;
        tuned.replay.run()?;
        same(&queue.download(&other)?, added(1));

        let mut padded = queue.zeros::<Padded>(1)?;
        let mut copy = |name, candidates: &[u32]| {
            queue.tune(name, &[], candidates, |recording, &first_word| {
                let words = queue.upload(&[first_word, 5])?;
                // SAFETY: the words have no padding.
                recording.copy(unsafe { words.view(..)?.cast() }?, &mut padded)
            })
        };
        copy("padding", &[0x101, 0x201])?;
        rejected(copy("field", &[0x101, 0x102]), ErrorKind::Disagreement, "byte 0");

        let (mut sum, one) = (queue.upload(&[5u32])?, queue.upload(&[1u32])?);
        let tuned = queue.tune("panics", &[], &[1u32, 2], |recording, &end| {
            let offsets = queue.upload(&[0, end])?;
            primitives.record(recording).segmented_reduce(&one, &offsets, &mut sum, Sum)
        });
        rejected(tuned, ErrorKind::Panic, "the end of the input");
        same(&on_a_new_thread(|| queue.download(&sum))?, [5]);
        Ok(())
    }

    fn trials_leave_no_trace(queue: &Queue) -> Check {
        let cache = tempfile::tempdir()?;
        let variables = [("DX_CACHE_DIR", cache.path().to_str().unwrap())];
        Child::named("try_candidates").output_with(queue.device(), &variables).map(drop)
    }
}
