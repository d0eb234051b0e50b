//! The host's models of [`cargo_dx::probes::memory`].

use anyhow::Result;
use cargo_dx::probes::memory::{Settings, pack};
use dx_std::Dim3;

use super::runner::zeros;
use super::{Runner, compare, elementwise};
use crate::machine::job::{Extra, Job};

pub fn mixed_pointers(runner: &Runner<'_>) -> Result<()> {
    let model = |x: u32| {
        let mut arrays = [[1, 2, 3, 4], [5, 6, 7, 8], [9, 10, 11, 12]];
        let (from, to, at) = (x as usize % 3, (x >> 8) as usize % 3, (x >> 16) as usize % 4);
        arrays[to][at] = arrays[from][3 - at] ^ x;
        [arrays[0][at], arrays[1][at], arrays[2][at], x]
    };
    elementwise::exact(runner, model, &runner.words(2))
}

pub fn struct_parameters(runner: &Runner<'_>) -> Result<()> {
    let settings =
        Settings { small: -3, large: 0xfedc_ba98_7654_3210, table: [-1, 2, i16::MIN], last: 77 };
    let x = runner.words(1);
    let mut got = zeros(x.len());
    runner.run(Job { extra: Extra::Settings(settings), ..runner.job(&x, &mut got) })?;
    compare::each(&x, &got, &Vec::from_iter(x.iter().map(|&x| settings.apply(x))))
}

pub fn indices_3d(runner: &Runner<'_>) -> Result<()> {
    let (grid, offset) = (Dim3::new(2, 4, 3), [10, 20, 30]);
    let block = Dim3::new(runner.threads / 12, 3, 4);
    let (mut x, mut right) = (Vec::new(), Vec::new());
    for block_idx in positions(grid) {
        for thread in positions(block) {
            let global = Dim3::new(
                offset[0] + block_idx.x * block.x + thread.x,
                offset[1] + block_idx.y * block.y + thread.y,
                offset[2] + block_idx.z * block.z + thread.z,
            );
            let number = x.len() as u32;
            x.push(number);
            right.push([pack(thread), pack(block_idx), pack(global), number ^ pack(grid)]);
        }
    }
    let mut got = zeros(x.len());
    runner.run(Job { grid, block, offset, ..runner.job(&x, &mut got) })?;
    compare::each(&x, &got, &right)
}

/// Every position, with x counting fastest.
fn positions(size: Dim3) -> impl Iterator<Item = Dim3> {
    let numbers = 0..size.x * size.y * size.z;
    numbers.map(move |n| Dim3::new(n % size.x, n / size.x % size.y, n / size.x / size.y))
}
