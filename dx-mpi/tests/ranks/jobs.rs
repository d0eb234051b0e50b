//! What each rank of a test does. Expected values come from plain Rust over the whole array.

use std::{array, mem};

use dx_mpi::{Layout, Populations, World};
use dx_runtime::prelude::*;
use dx_runtime::{ErrorKind, Result};
use dx_std::prelude::*;

/// It reads a corner, and two cells along x.
fn stencil(at: impl Fn(isize, isize) -> f32) -> f32 {
    0.3 * at(0, 0) + 0.2 * at(-1, -1) + 0.1 * at(1, 2) + 0.25 * at(0, -2) + 0.15 * at(1, 0)
}

#[dx_global]
fn smooth(u: NdSlice<f32, 2>, next: NdSplit<f32, 2>) {
    for ([y, x], next) in next {
        *next = stencil(|dy, dx| u[[y.wrapping_add_signed(dy), x.wrapping_add_signed(dx)]]);
    }
}

#[dx_global]
fn overheat(limit: f32, u: NdSplit<f32, 2>) {
    for (_, u) in u {
        *u += 1.0;
        assert!(*u < limit, "too hot");
    }
}

pub fn run(job: &str, world: &World) -> Result<()> {
    match job {
        "agree" => {
            halos(world)?;
            populations(world)?;
            steps(world)?;
            sums(world)
        }
        "send nothing" => empty_messages(world),
        "refuse" => refusals(world),
        _ => fail_on_rank_one(job, world),
    }
}

/// Every index of a shape, in row-major order.
fn indices<const N: usize>(shape: [usize; N]) -> impl Iterator<Item = [usize; N]> {
    let index = move |i: usize| {
        array::from_fn(|axis| i / shape[axis + 1..].iter().product::<usize>() % shape[axis])
    };
    (0..shape.iter().product()).map(index)
}

/// Exchanges two fields of random layouts, whose every cell is named after its global index.
fn halos(world: &World) -> Result<()> {
    let (queue, mut rng) = (world.queue(), fastrand::Rng::with_seed(world.size() as u64));
    // On OpenCL each new layout may cost builds of the copy kernel.
    let rounds =
        world.all_reduce(if world.device().backend() == Backend::Cpu { 40 } else { 3 }, i32::min);
    let mut tried = 0;
    while tried < rounds {
        let shape = [(); 3].map(|()| rng.usize(1..9));
        let (halo, periodic) = ([(); 3].map(|()| rng.usize(..3)), [(); 3].map(|()| rng.bool()));
        let ranks = [(); 3].map(|()| rng.usize(..3));
        let Ok(mut grid) =
            world.grid(Layout::new(shape).halo(halo).periodic(periodic).ranks(ranks))
        else {
            continue;
        };
        tried += 1;

        let (origin, own, local @ [nz, ny, nx]) =
            (grid.origin(), grid.global_cells(), grid.local_shape());
        let global = |index: [usize; 3]| -> [isize; 3] {
            array::from_fn(|axis| origin[axis] + index[axis] as isize)
        };
        let name = |index: [isize; 3]| {
            let wrapped = |axis: usize| {
                if periodic[axis] {
                    index[axis].rem_euclid(shape[axis] as isize)
                } else {
                    index[axis]
                }
            };
            (0..3).fold(1, |name, axis| 16 * name + (wrapped(axis) + 2) as u16)
        };
        // A rank sets its own cells, and the boundary values beside them.
        let is_set = |index: [isize; 3]| {
            (0..3).all(|axis| match usize::try_from(index[axis]) {
                Ok(i) if i < shape[axis] => own[axis].contains(&i),
                _ => !periodic[axis],
            })
        };
        let want = Vec::from_iter(indices(local).map(global).map(name));
        let set = Vec::from_iter(
            indices(local).map(global).map(|index| if is_set(index) { name(index) } else { 0 }),
        );
        let two_components = |names: &[u16]| {
            Vec::from_iter(
                [1, 3].iter().flat_map(|k| names.iter().map(move |&name| k * u32::from(name))),
            )
        };

        let mut names = queue.upload_nd(local, &set)?;
        let mut pairs = queue.upload_nd([2, nz, ny, nx], &two_components(&set))?;
        grid.exchange(&mut (&mut names, &mut pairs))?;
        assert_eq!(queue.download(&names)?, want, "{grid:?}");
        assert_eq!(queue.download(&pairs)?, two_components(&want), "{grid:?}");

        let whole = Vec::from_iter(indices(shape).map(|index| name(index.map(|i| i as isize))));
        let gathered = grid.gather(pairs.view())?;
        assert_eq!(gathered, (world.rank() == 0).then(|| two_components(&whole)));
        let inside = grid.owned_cells();
        queue.fill(
            pairs.slice_mut([0..2, inside[0].clone(), inside[1].clone(), inside[2].clone()])?,
            0,
        )?;
        grid.scatter(&gathered.unwrap_or_default(), pairs.view_mut())?;
        assert_eq!(queue.download(&pairs)?, two_components(&want), "{grid:?}");
    }
    Ok(())
}

/// Each cell finds in the halo every population that is on its way to that cell.
fn populations(world: &World) -> Result<()> {
    const SHAPE: [usize; 2] = [7, 6];
    let velocities = Vec::from_iter(indices([3, 3]).map(|step| step.map(|i| i as isize - 1)));
    let name = |q: usize, index: [isize; 2]| {
        let [y, x] = [0, 1].map(|axis| index[axis].rem_euclid(SHAPE[axis] as isize) as usize);
        (1 + 100 * q + 10 * y + x) as u16
    };
    let layout = Layout::new(SHAPE).periodic([true; 2]);
    for layout in [layout, layout.send_to_self()] {
        let (queue, mut grid) = (world.queue(), world.grid(layout)?);
        let (origin, own, [ny, nx]) = (grid.origin(), grid.owned_cells(), grid.local_shape());
        let is_own = |[_, y, x]: [usize; 3]| own[0].contains(&y) && own[1].contains(&x);
        let name =
            |[q, y, x]: [usize; 3]| name(q, [origin[0] + y as isize, origin[1] + x as isize]);
        let set = indices([9, ny, nx]).map(|index| if is_own(index) { name(index) } else { 0 });
        let mut field = queue.upload_nd([9, ny, nx], &Vec::from_iter(set))?;
        grid.exchange(&mut Populations { field: field.view_mut(), velocities: &velocities })?;

        let found = queue.download(&field)?;
        for [q, y, x] in indices([9, ny, nx]).filter(|&index| is_own(index)) {
            let [dy, dx] = velocities[q];
            let (y, x) = (y.wrapping_add_signed(-dy), x.wrapping_add_signed(-dx));
            assert_eq!(found[(q * ny + y) * nx + x], name([q, y, x]), "{grid:?}");
        }
    }
    Ok(())
}

fn steps(world: &World) -> Result<()> {
    const SHAPE: [usize; 2] = [23, 17];
    let mut rng = fastrand::Rng::with_seed(1);
    let mut want = Vec::from_iter(indices(SHAPE).map(|_| rng.f32()));
    let queue = world.queue();
    let mut grid = world.grid(Layout::new(SHAPE).halo([1, 2]).periodic([false, true]))?;
    let (mut u, mut next) =
        (queue.zeros_nd(grid.local_shape())?, queue.zeros_nd(grid.local_shape())?);
    grid.scatter(&want, u.view_mut())?;
    for _ in 0..20 {
        grid.update(&mut next, |next, cells| {
            queue.launch(Launch::auto(), smooth, (&u, next.window_mut(cells)?))
        })?;
        mem::swap(&mut u, &mut next);

        let at = |y: isize, x: isize| {
            if (0..23).contains(&y) { want[(17 * y + x.rem_euclid(17)) as usize] } else { 0.0 }
        };
        want = Vec::from_iter(
            indices(SHAPE).map(|[y, x]| stencil(|dy, dx| at(y as isize + dy, x as isize + dx))),
        );
    }
    // These terms are so close in size that an `f64` holds their sum exactly.
    assert_eq!(grid.sum(u.view())?, want.iter().map(|&u| f64::from(u)).sum::<f64>() as f32);
    assert_eq!(grid.gather(u.view())?, (world.rank() == 0).then_some(want));
    Ok(())
}

fn sums(world: &World) -> Result<()> {
    let (queue, mut rng) = (world.queue(), fastrand::Rng::with_seed(2));
    // Integers times a power of two, whose exact sum an `i128` holds, and huge terms that cancel.
    let integers =
        Vec::from_iter((0..100_000).map(|_| i128::from(rng.i32(..) >> 8) << rng.u32(..80)));
    let exact: i128 = integers.iter().sum();
    let terms =
        [1e38].into_iter().chain(integers.iter().map(|&term| term as f32 / 1024.0)).chain([-1e38]);
    // The last of several ranks has no term.
    let holders = (world.size() - 1).max(1);
    let own = Vec::from_iter(
        terms.enumerate().filter(|(i, _)| i % holders == world.rank()).map(|(_, term)| term),
    );
    assert_eq!(world.sum(&queue.upload(&own)?)?, exact as f32 / 1024.0);
    let own = Vec::from_iter(own.into_iter().map(f64::from));
    assert_eq!(world.sum(&queue.upload(&own)?)?, exact as f64 / 1024.0);

    let last = if world.rank() + 1 == world.size() { f32::NEG_INFINITY } else { 1.0 };
    assert_eq!(world.sum(&queue.upload(&[last])?)?, f32::NEG_INFINITY);
    assert!(world.sum(&queue.upload(&[last, f32::INFINITY])?)?.is_nan());
    let digits = world.all_reduce(world.rank() + 1, |left, right| 10 * left + right);
    assert_eq!(digits.to_string(), "123456"[..world.size()]);
    Ok(())
}

/// Every message with no bytes must be received too, or a later call would take it for its own.
fn empty_messages(world: &World) -> Result<()> {
    let (queue, rank, size) = (world.queue(), world.rank(), world.size());
    let mut grid = world.grid(Layout::new([size]).periodic([true]))?;

    // The only population moves right, so the messages that go left are empty.
    let mut field = queue.upload_nd([1, 3], &[usize::MAX, rank, usize::MAX])?;
    grid.exchange(&mut Populations { field: field.view_mut(), velocities: &[[1]] })?;
    assert_eq!(queue.download(&field)?[..2], [(rank + size - 1) % size, rank]);

    let mut no_components = queue.zeros_nd::<usize, 2>([0, 3])?;
    grid.scatter(&[], no_components.view_mut())?;
    // A tag is a hash of 15 bits, so it takes this many calls for both loops to use the same one.
    for _ in 0..1000 {
        assert_eq!(grid.gather(no_components.view())?, (rank == 0).then(Vec::new));
    }
    for _ in 0..500 {
        assert_eq!(grid.gather(field.view())?, (rank == 0).then(|| Vec::from_iter(0..size)));
    }
    Ok(())
}

fn refusals(world: &World) -> Result<()> {
    let differs = world.grid(Layout::new([8 + world.rank()])).unwrap_err();
    assert!(differs.to_string().contains("ranks 0 and 1 have passed different layouts"));
    let too_small = world.grid(Layout::new([3]).halo([2])).unwrap_err();
    assert_eq!(too_small.kind(), ErrorKind::InvalidArgument);
    assert_eq!(world.all_gather(world.rank()), [0, 1]);
    Ok(())
}

/// The other ranks go on to wait for rank 1.
fn fail_on_rank_one(job: &str, world: &World) -> Result<()> {
    let (queue, mut grid) = (world.queue(), world.grid(Layout::new([30, 4]))?);
    let mut u = queue.zeros_nd::<f32, 2>(grid.local_shape())?;
    let mut not_a_field = queue.zeros_nd::<f32, 2>([2, 2])?;
    let is_culprit = |name: &str| world.rank() == 1 && job == name;
    if is_culprit("host panics") {
        panic!("rank 1 gives up");
    } else if is_culprit("returns an error") {
        grid.exchange(&mut not_a_field)?;
    } else if is_culprit("ignores an error") {
        let _ = grid.exchange(&mut not_a_field);
    } else if is_culprit("returns early") {
        return Ok(());
    } else if is_culprit("sums alone") {
        grid.sum(u.view())?;
    } else if is_culprit("nests a call") {
        grid.update(&mut u, |_, _| world.sum(not_a_field.flat()).map(drop))?;
    } else if is_culprit("drops a queue") {
        let mut own = queue.zeros_nd::<f32, 2>([2, 2])?;
        world.device().queue()?.launch(Launch::auto(), overheat, (0.0, &mut own))?;
    } else if is_culprit("gathers less") {
        grid.gather(queue.zeros_nd::<u16, 2>(grid.local_shape())?.view())?;
    } else if job == "gathers less" {
        grid.gather(u.view())?;
    } else if job == "takes another grid" {
        let mut other = world.grid(Layout::new([30, 4]))?;
        if world.rank() == 1 { &mut other } else { &mut grid }.exchange(&mut u)?;
    } else if is_culprit("reduces integers") {
        world.all_reduce(1u32, u32::max);
    } else if job == "reduces integers" {
        world.all_reduce(1f32, f32::max);
    }
    let limit = if is_culprit("kernel panics") { 3.0 } else { 100.0 };
    for _ in 0..10 {
        grid.update(&mut u, |u, cells| {
            queue.launch(Launch::auto(), overheat, (limit, u.window_mut(cells)?))
        })?;
    }
    if is_culprit("fails after the others return") {
        std::thread::sleep(std::time::Duration::from_millis(300));
        grid.exchange(&mut not_a_field)?;
    }
    if is_culprit("kernel panics last") {
        queue.launch(Launch::auto(), overheat, (0.0, &mut u))?;
    }
    Ok(())
}
