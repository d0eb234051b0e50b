//! This repository, as cargo sees it.

use std::path::{Path, PathBuf};

use anyhow::Result;
use cargo_metadata::{Metadata, MetadataCommand, Package};
use xshell::{Cmd, Shell, cmd};

pub struct Workspace {
    /// It stays in the caller's folder, so that their relative paths keep their meaning.
    pub shell: Shell,
    metadata: Metadata,
}

impl Workspace {
    pub fn open() -> Result<Self> {
        let folder = env!("CARGO_MANIFEST_DIR");
        let metadata = MetadataCommand::new()
            .manifest_path(Path::new(folder).join("Cargo.toml"))
            .no_deps()
            .exec()?;
        Ok(Self { shell: Shell::new()?, metadata })
    }

    pub fn root(&self) -> &Path {
        self.metadata.workspace_root.as_std_path()
    }

    /// A path in cargo's target folder.
    pub fn target(&self, path: &str) -> PathBuf {
        self.metadata.target_directory.join(path).into()
    }

    pub fn cargo(&self, command: &str) -> Cmd<'_> {
        let (cargo, manifest) = (env!("CARGO"), self.root().join("Cargo.toml"));
        cmd!(self.shell, "{cargo} {command} --manifest-path {manifest}").quiet()
    }

    pub fn packages(&self) -> &[Package] {
        &self.metadata.packages
    }

    /// `cargo dx`. It builds in seconds, because it has xtask's profile and no dx-runtime.
    pub fn dx(&self, command: &str) -> Cmd<'_> {
        (self.cargo("run").args(["--package=cargo-dx", "--no-default-features"]))
            .args(["--config=profile.dev.opt-level=0", "--config=profile.dev.debug=false"])
            .arg("--config=profile.dev.package.dx-ptx.opt-level=0")
            .args(["--", command])
    }
}
