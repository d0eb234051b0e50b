//! The resources that a kernel uses, and where it can panic.

use std::collections::BTreeSet;
use std::fs;
use std::mem::offset_of;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use dx_abi::{Cause, Header};
use dx_ptx::loops::LoopReport;
use dx_ptx::opencl::Form;
use dx_ptx::overview::{Location, Reason};
use dx_ptx::{Arch, KernelInfo, Module, Processor, Sample};

use super::{DeviceKind, loops, ptxas};
use crate::kernel_name::KernelName;
use crate::output;
use crate::packages::Chosen;

const NOTE: &str = "\
This is the release profile. The general build serves any launch. One of 32768 threads or more gets a
specialisation, without the checks that cannot fail in it. This one is for sample launches with long buffers.";

pub struct Summary<'a> {
    pub info: &'a KernelInfo,
    pub loops: BTreeSet<&'a LoopReport>,
    pub arch: Arch,
    pub general: &'a Sample,
    /// The specialisations for a large launch, with the best first.
    pub specialised: &'a [Sample],
    pub package: &'a Chosen,
}

impl Summary<'_> {
    pub fn print(&self) -> Result<()> {
        let info = self.info;
        let has_dynamic_shared = info.header_reads.contains(&offset_of!(Header, shared_bytes));
        let dynamic = if has_dynamic_shared { " + the launch's" } else { "" };
        let block = info.block.map(|[x, y, z]| format!(", in blocks of {x} x {y} x {z}"));
        say!("{}, as `{}`{}\n", KernelName::of(info), info.entry, block.unwrap_or_default());

        let [general, specialised] = self.builds().map(|build| build.module(Processor::Cpu));
        let modules = [general?, specialised?];
        let both =
            |title, cell: &dyn Fn(&Module) -> String| row(title, modules.each_ref().map(cell));
        let mut rows = vec![
            ["", "General build", "Specialisation"].map(String::from),
            both("Shared bytes a block", &|_| format!("{}{dynamic}", info.shared_bytes)),
            both("Private bytes a thread", &|build| build.stack_bytes().to_string()),
            both("Checks", &|build| build.panics().len().to_string()),
        ];
        let mut notes = Vec::from_iter(self.registers(&mut rows).err());
        notes.extend(self.forms(&mut rows).err());
        output::table("  ", &rows);
        notes.iter().for_each(|note| say!("  {note:#}"));
        self.checks()?;
        loops::print(&self.loops);
        say!("\n{NOTE}");
        Ok(())
    }

    fn builds(&self) -> [&Sample; 2] {
        [self.general, &self.specialised[0]]
    }

    /// Adds the rows that come from ptxas. An error is a note on why they are missing.
    fn registers(&self, rows: &mut Vec<[String; 3]>) -> Result<()> {
        ensure!(ptxas::is_present(), "Registers and spills need NVIDIA's ptxas on PATH.");
        let arch = self.arch;
        let [general, specialised] = self.builds().map(|build| {
            ptxas::usage(
                build.module(super::processor_for(arch))?,
                &self.info.entry,
                arch,
                &self.package.target_dir,
            )
        });
        let both = [general?, specialised?];
        let spills = |it: &ptxas::Usage| format!("{} stored, {} loaded", it.stored, it.loaded);
        let registers = both.each_ref().map(|it| it.registers.to_string());
        rows.push(row(&format!("Registers on {}", arch.name), registers));
        rows.push(row("Bytes spilled", both.each_ref().map(spills)));
        Ok(())
    }

    /// Adds a row for how each kind of OpenCL device runs barriers. An error is a note on why the
    /// rows are missing.
    fn forms(&self, rows: &mut Vec<[String; 3]>) -> Result<()> {
        ensure!(!self.info.cuda_only, "It is `cuda_only`, so it has no OpenCL C.");
        for kind in DeviceKind::value_variants() {
            let [general, specialised] = self.builds().map(|build| kind.lower(build, self.arch));
            let forms = [general?, specialised?].map(|lowered| match lowered.form {
                Form::NativeBarriers => "native barriers".into(),
                Form::StateMachine => "barrier state machine".into(),
                Form::WorkItemLoops => "work-item loops".into(),
            });
            rows.push(row(&format!("OpenCL on {}", kind.text()), forms));
        }
        Ok(())
    }

    fn checks(&self) -> Result<()> {
        let panics = |build: &Sample| build.module(Processor::Cpu).map(|module| module.panics());
        let specialised = self.specialised.iter().map(panics).collect::<Result<Vec<_>, _>>()?;
        let (mut bounds, mut others) = (Vec::new(), Vec::new());
        for check in panics(self.general)? {
            let stays = specialised.iter().all(|panics| panics.contains(&check));
            let (location, reason) = check;
            let text = match &reason {
                Reason::Cause(number) => Cause::from_number(*number).message(),
                Reason::Message(text) => Some(text.as_str()),
                Reason::Formatted => None,
            };
            let text = text.unwrap_or("a formatted message");
            let rows = if text.contains("out of bounds") { &mut bounds } else { &mut others };
            rows.push([
                format!("{}:{}:{}", location.file, location.line, location.column),
                if stays { "stays" } else { "removable" }.into(),
                text.into(),
                self.source(&location),
            ]);
        }
        for (title, rows) in [("Bounds checks", bounds), ("Other checks", others)] {
            say!("\n{title} in the general build: {}", rows.len());
            output::table("  ", &rows);
        }
        Ok(())
    }

    /// The start of the source line at `location`, or nothing if its file cannot be read.
    fn source(&self, location: &Location) -> String {
        let text = fs::read_to_string(self.package.workspace_root.join(&location.file));
        let text = text.unwrap_or_default();
        let line = text.lines().nth((location.line as usize).wrapping_sub(1)).unwrap_or_default();
        format!("{:.60}", line.trim())
    }
}

fn row(title: &str, [general, specialised]: [String; 2]) -> [String; 3] {
    [title.into(), general, specialised]
}
