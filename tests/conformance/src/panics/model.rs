//! Random work by several readers on several queues, against a model of poison in each element.
//!
//! The model has two bounds. An element *must* give an error if data flowed to it from a launch
//! that panicked. It *may* give one if data flowed from a launch that shared its queue's fault
//! record with such a launch, because a GPU does not tell the two apart.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::mpsc;
use std::thread;

use dx_runtime::Pinned;

use crate::authoring::demo::saxpy;
use crate::harness::*;

cases![random_work_loses_no_panic];

const LEN: usize = 8;
const QUEUES: usize = 3;
const BUFFERS: usize = 4;
/// The model's index of the pinned array, which follows the buffers.
const PINNED: usize = BUFFERS;
/// The last reader is a rayon worker, each of whose turns is a task of its own.
const READERS: usize = 3;

fn random_work_loses_no_panic(queue: &Queue) -> Check {
    let mut counts = Counts::default();
    for seed in 0..60 {
        play(queue.device(), seed, &mut counts)?;
    }
    assert!(counts.must_fail > 300 && counts.must_pass > 300, "{counts:?}");
    Ok(())
}

/// How many reads the model decided, which shows that both bounds are exercised.
#[derive(Debug, Default)]
struct Counts {
    must_fail: usize,
    must_pass: usize,
}

#[derive(Clone, Default)]
struct Element {
    value: f32,
    /// The launches from which the value certainly derives.
    certain: BTreeSet<usize>,
    /// Those from which it may derive, as far as a runtime that sees only ranges can tell.
    possible: BTreeSet<usize>,
}

struct ModelLaunch {
    queue: usize,
    /// How many waits its queue had had. Launches between two waits may share a fault record.
    period: usize,
    panics: bool,
}

#[derive(Default)]
struct Model {
    arrays: [[Element; LEN]; BUFFERS + 1],
    launches: Vec<ModelLaunch>,
    periods: [usize; QUEUES],
    /// For each reader, the launches that an error may have reported to it.
    may_know: [BTreeSet<usize>; READERS],
    /// For each reader, the launches that an error has certainly reported to it.
    knows: [BTreeSet<usize>; READERS],
    /// For each queue, the launches that its next wait may report, to any reader.
    used: [BTreeSet<usize>; QUEUES],
    /// The launches that each reader has made on each queue since its last wait there.
    launched: [[BTreeSet<usize>; QUEUES]; READERS],
}

/// A range of one of the model's arrays.
#[derive(Clone)]
struct Part {
    array: usize,
    range: Range<usize>,
}

impl Model {
    fn part(&mut self, Part { array, range }: &Part) -> &mut [Element] {
        &mut self.arrays[*array][range.clone()]
    }

    fn possible(&mut self, part: &Part) -> BTreeSet<usize> {
        self.part(part).iter().flat_map(|element| element.possible.clone()).collect()
    }

    fn is_suspect(&self, launch: usize) -> bool {
        let ModelLaunch { queue, period, .. } = self.launches[launch];
        self.launches.iter().any(|it| it.panics && it.queue == queue && it.period == period)
    }

    fn launch(&mut self, reader: usize, queue: usize, x: &Part, y: &Part) {
        let id = self.launches.len();
        let (period, panics) = (self.periods[queue], x.range.len() < y.range.len());
        self.launches.push(ModelLaunch { queue, period, panics });
        let mut possible = &self.possible(x) | &self.possible(y);
        possible.insert(id);
        let inputs = self.part(x).to_vec();
        for (i, element) in self.part(y).iter_mut().enumerate() {
            if let Some(input) = inputs.get(i) {
                element.value += input.value;
                element.certain.extend(&input.certain);
            }
            element.certain.insert(id);
            element.possible = possible.clone();
        }
        self.used[queue].extend(possible);
        self.launched[reader][queue].insert(id);
    }

    fn copy(&mut self, queue: usize, from: &Part, to: &Part) {
        let (inputs, possible) = (self.part(from).to_vec(), self.possible(from));
        for (element, input) in self.part(to).iter_mut().zip(inputs) {
            *element = Element { possible: possible.clone(), ..input };
        }
        self.used[queue].extend(possible);
    }

    fn fill(&mut self, to: &Part, value: f32) {
        self.part(to).fill(Element { value, ..Element::default() });
    }

    /// Checks the outcome of a wait on a queue, a read of a part, or both.
    fn judge(
        &mut self,
        reader: usize,
        queue: Option<usize>,
        part: Option<&Part>,
        is_error: bool,
        counts: &mut Counts,
    ) {
        let (mut certain, mut possible) = (BTreeSet::new(), BTreeSet::new());
        if let Some(part) = part {
            certain.extend(self.part(part).iter().flat_map(|element| element.certain.clone()));
            possible = self.possible(part);
        }
        let unknown = &certain - &self.may_know[reader];
        let mut must_fail = unknown.iter().any(|&launch| self.launches[launch].panics);
        let mut causes = &possible - &self.knows[reader];
        match queue {
            Some(queue) => {
                let own = std::mem::take(&mut self.launched[reader][queue]);
                must_fail |= own.iter().any(|&launch| self.launches[launch].panics);
                causes.extend(own.iter().chain(&self.used[queue]));
                self.periods[queue] += 1;
                if !is_error {
                    self.used[queue].clear();
                } else if reader != READERS - 1 {
                    // Only a plain thread is known to be the same reader in its next turn.
                    let panicked = own.into_iter().filter(|&launch| self.launches[launch].panics);
                    self.knows[reader].extend(panicked);
                }
            }
            // `Pinned::slice` also reports the pending errors of the queues that copied to it.
            None => causes.extend(self.used.iter().flatten()),
        }
        causes.retain(|&launch| self.is_suspect(launch));
        if must_fail {
            counts.must_fail += 1;
            assert!(is_error, "reader {reader} lost a panic");
        }
        if causes.is_empty() {
            counts.must_pass += 1;
            assert!(!is_error, "reader {reader} got an error with no cause");
        }
        if is_error {
            // The error stands for every launch that shared a fault record with one of its causes.
            let period =
                |launch: usize| (self.launches[launch].queue, self.launches[launch].period);
            let periods: BTreeSet<_> =
                causes.union(&possible).map(|&launch| period(launch)).collect();
            let told = (0..self.launches.len()).filter(|&launch| periods.contains(&period(launch)));
            self.may_know[reader].extend(told);
        }
    }
}

struct World {
    random: fastrand::Rng,
    queues: Vec<Queue>,
    buffers: Vec<Buffer<f32>>,
    pinned: Pinned<f32>,
    model: Model,
    counts: Counts,
}

impl World {
    fn random_part(&mut self, array: usize, len: usize) -> Part {
        let start = self.random.usize(..=LEN - len);
        Part { array, range: start..start + len }
    }

    fn take_turn(&mut self, reader: usize) -> Check {
        let (index, len) = (self.random.usize(..QUEUES), self.random.usize(1..=LEN));
        let first = self.random.usize(..BUFFERS);
        let second = (first + self.random.usize(1..BUFFERS)) % BUFFERS;
        let (mut from, to) = (self.random_part(first, len), self.random_part(second, len));
        let (host, choice) = (self.random_part(PINNED, len), self.random.u8(..24));
        let value = f32::from(self.random.u8(..4));
        if choice == 0 {
            // The input is one element short, so the launch panics.
            from.range.end -= 1;
        }

        let Self { queues, buffers, pinned, model, counts, .. } = self;
        let (queue, [source, target]) =
            (&queues[index], buffers.get_disjoint_mut([first, second])?);
        let (input, output) =
            (source.view(from.range.clone())?, target.view_mut(to.range.clone())?);
        match choice {
            0..4 => {
                queue.launch(Launch::new(1, 256), saxpy, (1.0, input, output))?;
                model.launch(reader, index, &from, &to);
            }
            4..7 => {
                queue.copy(input, output)?;
                model.copy(index, &from, &to);
            }
            7..9 => {
                queue.fill(output, value)?;
                model.fill(&to, value);
            }
            9 => {
                queue.write(output, &vec![value; len])?;
                model.fill(&to, value);
            }
            10 => {
                *target = queue.zeros(LEN)?;
                model.fill(&Part { array: second, range: 0..LEN }, 0.0);
            }
            11 => {
                queue.write_async(output, pinned, host.range.clone())?;
                model.copy(index, &host, &to);
            }
            12 => {
                queue.read_async(input, pinned, host.range.clone())?;
                model.copy(index, &from, &host);
            }
            13 => {
                let mut recording = queue.recording();
                recording.copy(input, output)?;
                recording.finish()?.run()?;
                model.copy(index, &from, &to);
            }
            14 => model.judge(reader, Some(index), None, queue.wait().is_err(), counts),
            15 => {
                let got = pinned.slice(host.range.clone());
                model.judge(reader, None, Some(&host), got.is_err(), counts);
                if let Ok(got) = got {
                    same(got, model.part(&host).iter().map(|element| element.value));
                }
            }
            _ => {
                let got = queue.download(input);
                model.judge(reader, Some(index), Some(&from), got.is_err(), counts);
                if let Ok(got) = got {
                    same(&got, model.part(&from).iter().map(|element| element.value));
                }
            }
        }
        Ok(())
    }
}

/// Hands the world to one reader after another, so that a seed always gives the same history.
fn play(device: &Device, seed: u64, counts: &mut Counts) -> Check {
    let queues = (0..QUEUES).map(|_| device.queue()).collect::<Result<Vec<_>, _>>()?;
    let mut world = World {
        random: fastrand::Rng::with_seed(seed),
        buffers: (0..BUFFERS).map(|_| queues[0].zeros(LEN)).collect::<Result<_, _>>()?,
        queues,
        pinned: device.pinned(LEN)?,
        model: Model::default(),
        counts: std::mem::take(counts),
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    let ((give, given), (give_back, given_back)) = (mpsc::channel::<World>(), mpsc::channel());
    let second_reader = thread::spawn(move || {
        for mut world in given {
            give_back.send(world.take_turn(1).map(|()| world)).unwrap();
        }
    });
    for turn in 0..200 {
        let step = || match world.random.usize(..READERS) {
            0 => world.take_turn(0).map(|()| world),
            1 => give.send(world).map_err(Stop::from).and_then(|()| given_back.recv()?),
            _ => pool.install(|| world.take_turn(2).map(|()| world)),
        };
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(step));
        world = match outcome {
            Ok(Ok(world)) => world,
            Ok(Err(stop @ Stop::Unsupported(_))) => return Err(stop),
            Ok(Err(stop)) => panic!("seed {seed}, turn {turn}: {stop:?}"),
            Err(_) => panic!("seed {seed}, turn {turn}: the assertion above failed"),
        };
    }
    drop(give);
    second_reader.join().unwrap();
    for queue in &world.queues {
        while queue.wait().is_err() {}
    }
    *counts = world.counts;
    Ok(())
}
