//! Getting software from Debian and from conda-forge.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

/// Whether a program is on `PATH`.
pub fn has(shell: &Shell, program: &str) -> bool {
    let version = cmd!(shell, "{program} --version");
    version.quiet().ignore_status().ignore_stdout().ignore_stderr().run().is_ok()
}

pub fn is_root(shell: &Shell) -> Result<bool> {
    Ok(cmd!(shell, "id -u").read()? == "0")
}

/// Installs Debian packages as root. For anyone else, the error gives the command.
pub fn apt(shell: &Shell, packages: &[&str]) -> Result<()> {
    let names = packages.join(" ");
    ensure!(has(shell, "apt-get"), "install what Debian calls {names}");
    ensure!(is_root(shell)?, "run `sudo apt-get update && sudo apt-get install {names}`");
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
    // The folder is renamed last, so that an interrupted download is never taken for a whole one.
    let draft = prefix.with_added_extension("part");
    create_environment(shell, &draft, packages, &["--no-deps"])?;
    shell.remove_path(prefix)?;
    std::fs::rename(&draft, prefix).with_context(|| format!("cannot make {}", prefix.display()))
}

/// Makes the folder `prefix` of a package and its dependencies, unless it is there. It cannot be
/// renamed, because its files hold its path.
pub fn conda_in_place(shell: &Shell, prefix: &Path, package: &str) -> Result<()> {
    let stamp = prefix.join("installed");
    if !stamp.exists() {
        create_environment(shell, prefix, &[package.to_owned()], &[])?;
        shell.write_file(stamp, package)?;
    }
    Ok(())
}

fn create_environment(
    shell: &Shell,
    prefix: &Path,
    packages: &[String],
    options: &[&str],
) -> Result<()> {
    let names = packages.join(" ");
    ensure!(has(shell, "micromamba"), "micromamba is not there to fetch {names}");
    eprintln!("xtask: installing {names} from conda-forge into {}", prefix.display());
    shell.remove_path(prefix)?;
    let channel = ["--override-channels", "--channel", "conda-forge"];
    cmd!(shell, "micromamba create -qy {options...} {channel...} --prefix {prefix} {packages...}")
        .quiet()
        .ignore_stdout()
        .run()?;
    Ok(())
}
