//! `Queue::tune` saves and restores a strided output without its gaps. A panic leaves that output
//! as it was, in its data and in its poison.

#![cfg(feature = "cpu")]

use std::panic::{self, AssertUnwindSafe};
use std::thread;

use dx_runtime::prelude::*;
use dx_runtime::{ErrorKind, Recording, Result};
use dx_std::prelude::*;

const VALUES: [u32; 12] = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12];

#[dx_global]
fn clear(panics: bool, out: NdSplit<u32, 2>) {
    for ([row, _], out) in out {
        *out = 0;
        assert!(!panics || row < 2);
    }
}

fn clear_columns(recording: &mut Recording, panics: bool, y: &mut NdBuffer<u32, 2>) -> Result<()> {
    recording.launch(Launch::auto(), clear, (panics, y.window_mut((.., 1..3))?))
}

/// A new thread has not had the panic reported to it, so it gets an error from poisoned memory.
fn download_on_a_new_thread(queue: &Queue, y: &NdBuffer<u32, 2>) -> Result<Vec<u32>> {
    thread::scope(|scope| scope.spawn(|| queue.download(y)).join().unwrap())
}

#[test]
fn a_kernels_panic_leaves_the_data_and_no_poison() -> Result<()> {
    let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    for candidates in [[true, false], [false, true]] {
        let mut y = queue.upload_nd([3, 4], &VALUES)?;
        let tuned = queue.tune("kernel", &[], &candidates, |recording, &panics| {
            clear_columns(recording, panics, &mut y)
        });
        assert_eq!(tuned.unwrap_err().kind(), ErrorKind::Panic);
        assert_eq!(download_on_a_new_thread(&queue, &y)?, VALUES);
    }
    Ok(())
}

#[test]
fn poison_from_before_the_trials_stays() -> Result<()> {
    let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    let mut y = queue.upload_nd([3, 4], &VALUES)?;
    queue.launch(Launch::auto(), clear, (true, y.window_mut((.., 1..3))?))?;
    assert_eq!(queue.wait().unwrap_err().kind(), ErrorKind::Panic);

    let tuned = queue.tune("poisoned", &[], &[true], |recording, &panics| {
        clear_columns(recording, panics, &mut y)
    });
    assert_eq!(tuned.unwrap_err().kind(), ErrorKind::Panic);
    assert_eq!(download_on_a_new_thread(&queue, &y).unwrap_err().kind(), ErrorKind::Panic);
    Ok(())
}

#[test]
fn the_closures_panic_comes_before_any_trial() -> Result<()> {
    let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    let mut y = queue.upload_nd([3, 4], &VALUES)?;
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
        queue.tune("closure", &[], &[false, true], |recording, &panics| {
            assert!(!panics);
            clear_columns(recording, false, &mut y)
        })
    }));
    assert!(outcome.is_err());
    assert_eq!(download_on_a_new_thread(&queue, &y)?, VALUES);
    Ok(())
}

/// A disagreement gives the size of what was saved, which is also what is restored.
#[test]
fn no_gap_is_saved_or_restored() -> Result<()> {
    let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    let values = Vec::from_iter(1..=243u32);
    let mut y = queue.upload(&values)?;

    let five_axes = queue.tune("five axes", &[], &[0u32, 7], |recording, &value| {
        recording.fill(y.view_mut(..)?.strided_mut([2; 5], [81, 27, 9, 3, 1])?, value)
    });
    let message = five_axes.unwrap_err().to_string();
    assert!(message.contains("an output of 128 bytes"), "{message}");

    // Every other column of rows of five has gaps that no band describes.
    let columns = queue.tune("columns", &[], &[true, false], |recording, &launches| {
        let columns = y.view_mut(..)?.strided_mut([3, 3], [5, 2])?;
        if launches {
            recording.launch(Launch::auto(), clear, (false, columns))
        } else {
            recording.fill(columns, 7)
        }
    });
    let message = columns.unwrap_err().to_string();
    assert!(message.contains("an output of 36 bytes"), "{message}");
    assert_eq!(queue.download(&y)?, values);
    Ok(())
}
