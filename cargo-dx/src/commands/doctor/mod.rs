//! `cargo dx doctor`.

mod drivers;
mod toolchain;

use std::fmt::Display;

use anyhow::{Result, ensure};

use crate::machine;

pub fn run() -> Result<()> {
    let mut report = Report::default();
    toolchain::check(&mut report);
    let survey = machine::survey();
    drivers::check(&mut report, &survey);
    for found in survey.iter().flat_map(|(_, found)| found).flatten() {
        let device = &found.description;
        let subject = format!("{} {}", device.backend, device.index);
        match found.run_kernel() {
            Ok(()) => report.ok(&subject, format!("{} ran a kernel", device.name)),
            Err(error) => report.lacks(true, &subject, format!("{}: {error:#}", device.name), &[]),
        }
    }

    let plural = if report.failed == 1 { "" } else { "s" };
    ensure!(report.failed == 0, "{} check{plural} failed", report.failed);
    match report.absent {
        0 => say!("\nEvery backend is ready."),
        _ => say!("\nNothing is broken. What is absent matters only to its own backend."),
    }
    Ok(())
}

/// Prints each finding at once, so that a driver that hangs or crashes shows where.
#[derive(Default)]
struct Report {
    absent: usize,
    failed: usize,
}

impl Report {
    fn ok(&mut self, subject: &str, finding: impl Display) {
        say!("{:8}{subject:15}{finding}", "ok");
    }

    /// `fixes` follow any that the finding gives after a semicolon, as dx's errors do.
    fn lacks(&mut self, is_fault: bool, subject: &str, finding: impl Display, fixes: &[&str]) {
        *if is_fault { &mut self.failed } else { &mut self.absent } += 1;
        let (mark, finding) = (if is_fault { "FAILED" } else { "absent" }, finding.to_string());
        let (cause, fix) = finding.split_once("; ").unwrap_or((&finding, ""));
        let more = format!("\n{:23}", "");
        say!("{mark:8}{subject:15}{}", cause.replace('\n', &more));
        for fix in [fix].iter().chain(fixes).filter(|fix| !fix.is_empty()) {
            say!("{:23}fix: {}", "", fix.replace('\n', &format!("{more}     ")));
        }
    }
}
