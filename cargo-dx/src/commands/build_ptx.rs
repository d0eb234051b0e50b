//! `cargo dx build-ptx`.

use anyhow::Result;
use dx_build::__private::TargetChoice;
use dx_ptx::Arch;

use crate::kernel_name::KernelName;
use crate::packages::Selection;
use crate::{arch, files};

#[derive(clap::Args)]
pub struct Options {
    /// The oldest GPU that the file is for, whose instructions inline PTX may use
    #[arg(long, value_name = "sm_XX", default_value = "sm_70", value_parser = arch::parser())]
    arch: Arch,
    #[command(flatten)]
    selection: Selection,
}

pub fn run(options: &Options) -> Result<()> {
    for package in options.selection.choose()? {
        let mut compiled = package.compile()?;
        compiled.retarget(options.arch);
        let file = package.target_dir.join(match &package.request.target {
            TargetChoice::Binary(name) => format!("ptx/bin/{name}.ptx"),
            TargetChoice::Example(name) => format!("ptx/examples/{name}.ptx"),
            TargetChoice::Automatic | TargetChoice::Library => format!("ptx/{}.ptx", package.name),
        });
        files::write(&file, &compiled.to_ptx())?;

        let mut kernels: Vec<_> =
            compiled.kernels().map(|it| KernelName::of(it).to_string()).collect();
        kernels.sort();
        say!("{}", file.display());
        kernels.iter().for_each(|kernel| say!("  {kernel}"));
    }
    Ok(())
}
