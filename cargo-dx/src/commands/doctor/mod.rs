//! `cargo dx doctor`.

mod devices;
mod drivers;
mod toolchain;

use std::fmt::Display;

use anyhow::{Result, ensure};

use crate::machine;

#[derive(clap::Args)]
pub struct Options {
    /// Also runs a few dozen kernels that drivers get wrong, in up to a minute for each device
    #[arg(long)]
    thorough: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let mut report = Report::default();
    toolchain::check(&mut report);
    let survey = machine::survey();
    drivers::check(&mut report, &survey);
    for found in survey.iter().flat_map(|(_, found)| found).flatten() {
        devices::check(&mut report, found, options.thorough);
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
        let mark = if is_fault { "FAILED" } else { "absent" };
        self.print(mark, subject, &finding.to_string(), fixes);
    }

    /// Prints a finding without counting it.
    fn print(&self, mark: &str, subject: &str, finding: &str, fixes: &[&str]) {
        let (cause, fix) = finding.split_once("; ").unwrap_or((finding, ""));
        let more = format!("\n{:23}", "");
        say!("{mark:8}{subject:15}{}", cause.replace('\n', &more));
        for fix in [fix].iter().chain(fixes).filter(|fix| !fix.is_empty()) {
            say!("{:23}fix: {}", "", fix.replace('\n', &format!("{more}     ")));
        }
    }
}
