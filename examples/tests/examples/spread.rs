//! Spreading a hologram's strips over devices.

use std::fmt;
use std::ops::Range;
use std::sync::Barrier;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use anyhow::{Result, bail};
use dx_examples::hologram::kernel::Complex;
use dx_examples::hologram::{Job, Method, Renderer, Size, Worker, spread};

use crate::DEVICES;
use crate::hologram::{AWKWARD, bits, cloud, render};

type Hook<'a> = Box<dyn FnMut(&Range<usize>) -> Result<()> + Send + 'a>;

/// A device that first does something else with each strip.
struct Hooked<'a>(Renderer<'a>, Hook<'a>);

impl Worker for Hooked<'_> {
    fn fill(&mut self, rows: Range<usize>, pixels: &mut [Complex]) -> Result<()> {
        (self.1)(&rows)?;
        self.0.fill(rows, pixels)
    }
}

impl fmt::Display for Hooked<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Holds its first strip back until every worker has one, and then goes on to `hook`.
fn hooked<'a>(renderer: Renderer<'a>, all: &'a Barrier, mut hook: Hook<'a>) -> Hooked<'a> {
    let mut all = Some(all);
    let hook = move |rows: &Range<usize>| {
        if let Some(all) = all.take() {
            all.wait();
        }
        hook(rows)
    };
    Hooked(renderer, Box::new(hook))
}

/// Makes a row take 50 ms longer.
fn slow_down(rows: &Range<usize>) -> Result<()> {
    std::thread::sleep(Duration::from_millis(50) * rows.len() as u32);
    Ok(())
}

#[test]
fn several_devices_give_the_bits_of_one() {
    let points = cloud(&AWKWARD, 100);
    let expected = bits(&render(&DEVICES[0], &AWKWARD, Method::Fresnel, &points));
    let job = Job::new(&AWKWARD, Method::Fresnel, &points).unwrap();
    let (all, done) = (Barrier::new(2 * DEVICES.len()), AtomicUsize::new(0));
    let worker = |device| hooked(Renderer::new(device, &job).unwrap(), &all, Box::new(|_| Ok(())));
    let mut workers: Vec<_> = DEVICES.iter().chain(&*DEVICES).map(worker).collect();
    let (field, shares) =
        spread(&mut workers, job.size, |rows| _ = done.fetch_add(rows, Relaxed)).unwrap();
    assert!(bits(&field) == expected);
    assert!(shares.iter().all(|share| share.strips > 0), "{shares:?}");
    assert_eq!((shares.iter().map(|share| share.rows).sum(), done.into_inner()), (131, 131));
}

#[test]
fn a_faster_device_takes_more() {
    let job = Job::new(&AWKWARD, Method::Fresnel, &[]).unwrap();
    let all = Barrier::new(2);
    let worker = |hook| hooked(Renderer::new(DEVICES.last().unwrap(), &job).unwrap(), &all, hook);
    let mut workers = [worker(Box::new(slow_down)), worker(Box::new(|_| Ok(())))];
    let (_, shares) = spread(&mut workers, job.size, |_| ()).unwrap();
    assert!(shares[1].rows > 2 * shares[0].rows, "{shares:?}");
}

#[test]
fn a_failure_names_its_device_and_stops_the_others() {
    let job = Job::new(&AWKWARD, Method::Fresnel, &[]).unwrap();
    for device in &*DEVICES {
        let (all, done) = (Barrier::new(2), AtomicUsize::new(0));
        let worker = |device, hook| hooked(Renderer::new(device, &job).unwrap(), &all, hook);
        let mut workers = [
            worker(&DEVICES[0], Box::new(slow_down)),
            worker(device, Box::new(|_| bail!("it was unplugged"))),
        ];
        let error = spread(&mut workers, job.size, |rows| _ = done.fetch_add(rows, Relaxed));
        let message = format!("{:#}", error.unwrap_err());
        assert!(message.ends_with(&format!(" on {device}: it was unplugged")), "{message}");
        assert!(done.into_inner() < 100);
    }
}

#[test]
fn no_device_is_an_error() {
    let error = spread(&mut [] as &mut [Renderer], Size { width: 1, height: 1 }, |_| ());
    assert!(error.unwrap_err().to_string().contains("no device"));
}
