//! `dx_println!`. What it prints is read from a child process.

use dx_std::prelude::*;

/// One set of lines for both `dx_println!` and `format!`.
macro_rules! lines {
    ($print:ident, $n:expr, $x:expr) => {{
        let (n, x): (i32, f64) = ($n, $x);
        let (width, text) =
            (n.unsigned_abs() as usize % 9 + 3, ["naïve \"text\"", "b"][n as usize % 2]);
        $print!("{{plain}} and {n}, {}, {0:?} {y}", x, y = n % 7 == 0);
        $print!(
            "{n:+} {n:08} {n:#x} {n:#010b} {:X} {:o} {n:e} {n:*^12} {n:<5}|",
            n as i8,
            n as i16
        );
        $print!(
            "{x:.3} {x:10.2e} {x:+012.4} {x:?} {:?} {:E} {:_>9.1}",
            x as f32,
            x as f32,
            f32::NAN
        );
        $print!("{x:width$.2} {:.*} {1:>0$}", 4, x);
        $print!("{} {} {:#x}", u128::MAX - width as u128, i128::from(n) << 90, i128::from(n));
        $print!(
            "{text} {text:?} {text:é>16} {text:.3} {text:^width$}| {} {:?} {:3}|",
            'ß',
            '\n',
            true
        );
        $print!(
            "{:?} {:03x?} {:6.1?}",
            [n, 2],
            &[n as u8, 9][..width % 3],
            (x, Some(1.5f32), None::<u8>, ())
        );
        $print!("{0} {0:?} {1:#?}", Dim3::new(1, width, 3), [(n,), (0,)]);
        $print!("");
    }};
}

#[dx_global]
fn formats(n: i32, x: f64) {
    lines!(dx_println, n, x);
}

#[dx_global]
fn count_off(rounds: u32, last_panics: bool) {
    let i = dx_global_idx_x!();
    for round in 0..rounds {
        dx_println!("{i} {round}");
        dx_syncthreads!();
    }
    assert!(!last_panics || i != 99);
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![as_format_would, every_thread_in_order, a_full_log_counts_what_it_drops];

    const VALUES: [(i32, f64); 3] = [(0, -0.0), (-1234567, 2.5e-7), (77, 123456.789)];
    /// A launch offset that tells the lines of a later launch from those of the flood.
    const LATER: usize = 1 << 40;

    fn print_formats() -> Check {
        let queue = Device::best()?.queue()?;
        VALUES.into_iter().try_for_each(|args| queue.launch(Launch::new(1, 1), formats, args))?;
        Ok(queue.wait()?)
    }

    fn print_and_panic() -> Check {
        let queue = Device::best()?.queue()?;
        queue.launch(Launch::new(2, 50), count_off, (3, true))?;
        rejected(queue.wait(), ErrorKind::Panic, "count_off");
        Ok(queue.wait()?)
    }

    fn print_a_flood() -> Check {
        let queue = Device::best()?.queue()?;
        queue.launch(Launch::new(1000, 50), count_off, (2, false))?;
        queue.wait()?;
        queue.launch(Launch::new(1, 50).offset(LATER, 0, 0), count_off, (1, false))?;
        Ok(queue.wait()?)
    }

    children![print_formats, print_and_panic, print_a_flood];

    fn as_format_would(queue: &Queue) -> Check {
        let mut want = String::new();
        macro_rules! add {
            ($($format:tt)*) => { want += &(format!($($format)*) + "\n") };
        }
        for (n, x) in VALUES {
            lines!(add, n, x);
        }
        let printed = Child::named("print_formats").output_on(queue.device())?.out;
        same(&printed.lines().collect::<Vec<_>>(), want.trim_end().lines());
        Ok(())
    }

    fn pairs(printed: &str) -> Vec<(usize, usize)> {
        let numbers: Vec<usize> =
            printed.split_whitespace().map(|word| word.parse().unwrap()).collect();
        numbers.chunks(2).map(|pair| (pair[0], pair[1])).collect()
    }

    /// A panic loses nothing that was printed.
    fn every_thread_in_order(queue: &Queue) -> Check {
        let mut pairs = pairs(&Child::named("print_and_panic").output_on(queue.device())?.out);
        pairs.sort_by_key(|&(thread, _)| thread);
        same(&pairs, (0..100).flat_map(|thread| [0, 1, 2].map(|round| (thread, round))));
        Ok(())
    }

    fn a_full_log_counts_what_it_drops(queue: &Queue) -> Check {
        let Printed { out: printed, err: errors } =
            Child::named("print_a_flood").output_on(queue.device())?;
        let (flood, later): (Vec<_>, Vec<_>) =
            pairs(&printed).into_iter().partition(|&(thread, _)| thread < LATER);
        assert!(
            flood.len() > 1000 && later.len() == 50,
            "{} and {} lines",
            flood.len(),
            later.len()
        );
        let notice = format!("dx: {} printed lines were dropped", 100_000 - flood.len());
        assert!(errors.contains(&notice), "{errors}");
        Ok(())
    }
}
