//! `collect`, with and without a filter.

use super::prelude::*;

pub fn below(on: On<'_>, x: View<'_, u32>, limit: u32) -> Result<Buffer<u32>> {
    on.iter(x).filter(dx_fn!(move |&x| x < limit)).collect()
}

pub fn odd_into(on: On<'_>, x: View<'_, u32>, out: ViewMut<'_, [u64; 3]>) -> Result<usize> {
    let odd = on.iter(x).enumerate().filter(dx_fn!(|(_, x)| x % 2 == 1));
    odd.map(dx_fn!(|(i, x)| [i as u64, x.into(), 7])).collect_into(out)
}

pub fn halves_into(on: On<'_>, x: View<'_, u32>, out: &mut Buffer<u16>) -> Result<usize> {
    on.iter(x).map(dx_fn!(|x| (x >> 16) as u16)).collect_into(out)
}

#[derive(Clone, Copy, Debug, PartialEq, DxData)]
pub enum Token {
    Small(u8),
    Large { high: u16, is_odd: bool },
    Skip,
}

fn token(x: u32) -> Token {
    match x % 3 {
        0 => Token::Small((x >> 8) as u8),
        1 => Token::Large { high: (x >> 16) as u16, is_odd: x % 2 == 1 },
        _ => Token::Skip,
    }
}

pub fn tokens(on: On<'_>, x: &Buffer<u32>, unwanted: Token) -> Result<Buffer<(usize, Token)>> {
    let all = on.iter(x).map(dx_fn!(|x| token(x))).collect()?;
    on.iter(&all).enumerate().filter(dx_fn!(move |&(_, token)| token != unwanted)).collect()
}

#[dx_host]
mod check {
    use super::super::setup::*;
    use super::*;

    cases![filtered, many_tiles, into_a_buffer, enums_and_tuples];

    fn filtered(queue: &Queue) -> Check {
        let x = seeded(LONGEST, |rng| rng.u32(..1000));
        let on_device = queue.upload(&x)?;
        on_each_plan(queue, |on| {
            let halves = edges().map(|range| (range, 500));
            for (range, limit) in halves.chain([0, 3, 1000].map(|limit| (0..20_000, limit))) {
                let kept = below(on, on_device.view(range.clone())?, limit)?;
                same(&queue.download(&kept)?, x[range].iter().copied().filter(|&x| x < limit));
            }
            Ok(())
        })
    }

    /// Enough tiles for a second level of tile statuses in the look-back scan, and on a GPU for a
    /// third.
    fn many_tiles(queue: &Queue) -> Check {
        let tiles = if queue.device().is_gpu() { 1100 } else { 35 };
        let x = seeded(tiles * 8192 + 5, |rng| rng.u32(..1000));
        let on_device = queue.upload(&x)?;
        on_each_plan(queue, |on| {
            let kept = below(on, on_device.view(..)?, 700)?;
            same(&queue.download(&kept)?, x.iter().copied().filter(|&x| x < 700));
            Ok(())
        })
    }

    fn into_a_buffer(queue: &Queue) -> Check {
        let x = seeded(5000, u32::term);
        let odd = x.iter().enumerate().filter(|&(_, x)| x % 2 == 1);
        let odd: Vec<_> = odd.map(|(i, &x)| [i as u64, x.into(), 7]).collect();
        let on_device = queue.upload(&x)?;
        on_each_plan(queue, |on| {
            for room in [odd.len() + 9, odd.len(), odd.len() - 1, 0] {
                let (mut out, mut want) = (queue.zeros(x.len())?, vec![[0; 3]; x.len()]);
                let count = odd_into(on, on_device.view(..)?, out.view_mut(1..=room)?);
                if room < odd.len() {
                    rejected(count, ErrorKind::InvalidArgument, &format!("has room for {room}"));
                } else {
                    assert_eq!(count?, odd.len());
                }
                let written = room.min(odd.len());
                want[1..=written].copy_from_slice(&odd[..written]);
                same(&queue.download(&out)?, want);
            }

            let mut out = queue.upload(&[9; 4])?;
            assert_eq!(halves_into(on, on_device.view(..3)?, &mut out)?, 3);
            let too_long = halves_into(on, on_device.view(9..14)?, &mut out);
            rejected(too_long, ErrorKind::InvalidArgument, "has 5 items");
            same(&queue.download(&out)?, x[..3].iter().map(|x| (x >> 16) as u16).chain([9]));
            Ok(())
        })
    }

    fn enums_and_tuples(queue: &Queue) -> Check {
        let x = seeded(5000, u32::term);
        on_each_plan(queue, |on| {
            let got = tokens(on, &queue.upload(&x)?, Token::Skip)?;
            let want = x.iter().map(|&x| token(x)).enumerate();
            same(&queue.download(&got)?, want.filter(|&(_, token)| token != Token::Skip));
            Ok(())
        })
    }
}
