//! Getting software from Debian and from conda-forge.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

/// Whether a program is on `PATH`.
pub fn has(shell: &Shell, program: &str) -> bool {
    let version = cmd!(shell, "{program} --version");
    version.quiet().ignore_status().ignore_stdout().ignore_stderr().run().is_ok()
}

/// Installs Debian packages as root. For anyone else, the error gives the command.
pub fn apt(shell: &Shell, packages: &[&str]) -> Result<()> {
    let names = packages.join(" ");
    ensure!(has(shell, "apt-get"), "install what Debian calls {names}");
    let is_root = cmd!(shell, "id -u").read()? == "0";
    ensure!(is_root, "run `sudo apt-get update && sudo apt-get install {names}`");
    eprintln!("xtask: installing {names} with apt-get");
    cmd!(shell, "apt-get -qq update").quiet().run()?;
    cmd!(shell, "apt-get -qq --yes --no-install-recommends install {packages...}")
        .env("DEBIAN_FRONTEND", "noninteractive")
        .quiet()
        .ignore_stdout()
        .run()?;
    Ok(())
}

/// Makes the folder `prefix` of conda-forge packages, without their dependencies.
pub fn conda(shell: &Shell, prefix: &Path, packages: &[String]) -> Result<()> {
    let names = packages.join(" ");
    ensure!(has(shell, "micromamba"), "micromamba is not there to fetch {names}");
    eprintln!("xtask: installing {names} from conda-forge into {}", prefix.display());
    // The folder gets its name last, so that an interrupted download never passes for a whole one.
    let draft = prefix.with_added_extension("part");
    shell.remove_path(&draft)?;
    let channel = ["--override-channels", "--channel", "conda-forge"];
    cmd!(shell, "micromamba create -qy --no-deps {channel...} --prefix {draft} {packages...}")
        .quiet()
        .ignore_stdout()
        .run()?;
    shell.remove_path(prefix)?;
    std::fs::rename(&draft, prefix).with_context(|| format!("cannot make {}", prefix.display()))
}
