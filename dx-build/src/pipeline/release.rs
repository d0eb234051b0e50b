//! The releases of rustc that dx was tried with, and what to say of any other.

use anyhow::{Error, anyhow};
use dx_llvm::Llvm;
use rustc_version::{Channel, VersionMeta};

/// The minor versions on which the conformance suite has passed, oldest first, each with the major
/// version of its LLVM. A distribution may build the same rustc on another LLVM.
const TRIED: [(u64, u64); 3] = [(95, 22), (96, 22), (100, 23)];
const NEWEST: u64 = TRIED[TRIED.len() - 1].0;

/// The rustc of this build.
pub struct Release {
    pub version: VersionMeta,
}

impl Release {
    /// Whether dx was tried with this rustc, on the LLVM that it was built with.
    pub fn was_tried(&self) -> bool {
        self.version.llvm_version.as_ref().is_some_and(|llvm| self.was_tried_on(llvm.major))
    }

    /// Whether dx was also tried with this rustc and `llvm`, which `DX_LLVM` may have chosen.
    pub fn was_tried_with(&self, llvm: &Llvm) -> bool {
        self.was_tried() && self.was_tried_on(llvm.version().major.into())
    }

    fn was_tried_on(&self, llvm: u64) -> bool {
        let rustc = &self.version;
        rustc.channel == Channel::Stable
            && rustc.semver.major == 1
            && TRIED.contains(&(rustc.semver.minor, llvm))
    }

    /// As [`Self::suspect`], for an error that a change in LLVM can cause too.
    pub fn suspect_with(&self, llvm: &Llvm, error: Error) -> Error {
        if !self.was_tried() || self.was_tried_with(llvm) {
            return self.suspect(error);
        }
        anyhow!(
            "{}\nthe cause may be the LLVM {} that DX_LLVM names; dx was tried with rustc's own",
            format!("{error:#}").trim_end(),
            llvm.version()
        )
    }

    /// For an untried rustc, a sentence that lists the releases that dx was tried with.
    pub fn untried_note(&self) -> Option<String> {
        let dx = env!("CARGO_PKG_VERSION");
        let versions = TRIED.map(|(minor, llvm)| format!("1.{minor} on LLVM {llvm}"));
        let tried = format!("dx {dx} was tried with {}", versions.join(", "));
        (!self.was_tried()).then_some(tried)
    }

    /// If this rustc is untried, adds to `error` that it may be the cause, and the fix.
    pub fn suspect(&self, error: Error) -> Error {
        let Some(tried) = self.untried_note() else { return error };
        let rustc = &self.version.semver;
        let llvm =
            self.version.llvm_version.as_ref().map_or("?".into(), |llvm| llvm.major.to_string());
        anyhow!(
            "{}\n\
             the cause may be this rustc, {rustc} on LLVM {llvm}: {tried}\n\
             update dx, or run `rustup toolchain install 1.{NEWEST} --component rust-src` and \
             build with `cargo +1.{NEWEST}`",
            format!("{error:#}").trim_end()
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_stable_releases_on_their_own_llvm_count_as_tried() {
        let tried = |release, llvm| {
            let rest = "host: any\ncommit-hash: unknown\ncommit-date: unknown";
            let text = format!("rustc\nrelease: {release}\nLLVM version: {llvm}\n{rest}");
            Release { version: rustc_version::version_meta_for(&text).unwrap() }.was_tried()
        };
        assert!(tried("1.95.0", "22.1.2") && tried("1.96.1", "22.1.6"));
        assert!(tried("1.100.0", "23.1.5") && !tried("1.100.0", "22.1.2"));
        assert!(!tried("1.94.0", "22.1.2") && !tried("1.999.0", "22.1.2"));
        assert!(!tried("1.96.0-nightly", "22.1.2") && !tried("1.95.0", "21.1.8"));
    }

    #[test]
    fn the_oldest_tried_release_is_the_manifests_rust_version() {
        assert_eq!(format!("1.{}", TRIED[0].0), env!("CARGO_PKG_RUST_VERSION"));
    }
}
