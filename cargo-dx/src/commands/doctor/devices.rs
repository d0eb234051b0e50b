//! Whether each device runs kernels, and gives the right bits.

use std::env;
use std::time::Instant;

use cargo_dx::probes::MAX_THREADS;

use super::{INDENT, Report};
use crate::machine::thorough::{PROBES, Target, Verdict};
use crate::machine::{Description, Found};
use crate::output;

pub fn check(report: &mut Report, found: &Found, is_thorough: bool) {
    let device = &found.description;
    let subject = format!("{} {}", device.backend, device.index);
    let ran = found.run_kernel();
    match &ran {
        Ok(()) => report.ok(&subject, format!("{} ran a kernel", device.name)),
        Err(error) => report.failed(&subject, format!("{}: {error:#}", device.name), &[]),
    }
    if !device.rounds_exactly {
        explain_inexact(report, &subject, device);
    }
    if !is_thorough {
        return;
    }
    if ran.is_err() {
        return report.absent(&subject, "no further kernel was tried on it", &[]);
    }
    match Target::of(found) {
        Ok(target) => run_probes(report, &subject, device, &target),
        Err(error) => report.failed(&subject, format!("no further kernel can run: {error:#}"), &[]),
    }
}

fn explain_inexact(report: &mut Report, subject: &str, device: &Description) {
    let finding = "its f32 has no subnormals, so it cannot give the same bits as other devices\n\
                   it refuses kernels that compute with f32, and `Device::best()` prefers any \
                   other device, even the CPU";
    let fix = format!(
        "to use it anyway, set `DX_INEXACT=1 DX_BACKEND={} DX_DEVICE={}`, or open it with \
         `Device::open_inexact`",
        device.backend, device.index
    );
    report.absent(subject, finding, &[&fix]);
}

fn run_probes(report: &mut Report, subject: &str, device: &Description, target: &Target<'_>) {
    let (start, mut right, mut refused, mut failed) = (Instant::now(), 0, 0, 0);
    for probe in PROBES {
        // The name is printed first, so that it is the last output if the driver hangs or crashes.
        output::start_line(format_args!("{:INDENT$}{:25}", "", probe.name));
        let finding = match probe.run(target) {
            Verdict::Right { threads } => {
                match threads {
                    MAX_THREADS => say!("right"),
                    _ => say!("right, but with room only for blocks of {threads} threads"),
                }
                right += 1;
                continue;
            }
            Verdict::Refused(reason) => {
                say!("refused: {reason}");
                refused += 1;
                continue;
            }
            Verdict::Wrong(difference) => {
                say!("wrong");
                format!("`{}` {difference}", probe.name)
            }
            Verdict::Error(error) => {
                say!("error");
                format!("`{}` did not run to its end: {error:#}", probe.name)
            }
        };
        report.failed(subject, finding, &[]);
        failed += 1;
    }

    let summary = format!(
        "of {} kernels, {right} right, {refused} refused and {failed} failed, in {:.1} s",
        PROBES.len(),
        start.elapsed().as_secs_f32()
    );
    if refused == PROBES.len() {
        return report.absent(subject, format!("{summary}, so nothing was checked"), &[]);
    }
    if failed == 0 {
        return report.ok(subject, summary);
    }
    let mut fixes = vec!["update the driver, and if that does not help, report this output to dx"];
    if !device.rounds_exactly && env::var("DX_INEXACT").is_ok_and(|value| value != "0") {
        fixes.insert(0, "unset DX_INEXACT, with which f32 is expected to differ on this device");
    }
    report.print("FAILED", subject, &summary, &fixes);
}
