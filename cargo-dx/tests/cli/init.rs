//! `cargo dx init`, on packages and workspaces that know nothing of dx.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use crate::user::*;

fn add_package(user: &User, folder: &str, more: &str) {
    let name = folder.rsplit('/').next().unwrap();
    let head = format!("[package]\nname = '{name}'\nversion = '1.2.3'\nedition = '2021'\n");
    user.write(&format!("{folder}/Cargo.toml"), &(head + more));
    user.write(&format!("{folder}/src/main.rs"), "fn main() {}\n");
}

/// Every file with its bytes, and every folder.
fn snapshot(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut all = BTreeMap::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            all.extend(snapshot(&path));
        }
        all.insert(path.clone(), fs::read(path).unwrap_or_default());
    }
    all
}

/// Runs `cargo dx init` twice, and returns the first output. The second run must change nothing.
#[track_caller]
fn init(user: &User, folder: &str, words: &[&str]) -> String {
    let command = || user.dx(folder, &[&["init"], words].concat());
    let (code, printed, log) = command().outcome();
    assert_eq!(code, Some(0), "{printed}{log}");
    let once = snapshot(&user.home);
    assert_has(&command().passes(), &["has all that dx needs"]);
    assert!(snapshot(&user.home) == once);
    printed + &log
}

#[track_caller]
fn refuses(user: &User, folder: &str, words: &[&str], parts: &[&str]) {
    let before = snapshot(&user.home);
    user.dx(folder, &[&["init"], words].concat()).fails_with(parts);
    assert!(snapshot(&user.home) == before);
}

/// A manifest from its second table on, with `DX` for the repository.
fn tables(user: &User, file: &str) -> String {
    let text = user.read(file).replace(repository().to_str().unwrap(), "DX");
    text.split_once("edition = '2021'\n").map_or(&*text, |(_, tables)| tables).to_owned()
}

#[test]
fn comments_and_layout_stay() {
    let user = User::new();
    let before = "
[features]   # mine
default = [
    'fast', # why
]
fast    = []

[dependencies]
# Errors.
anyhow =   '1'
serde.version = '1'  # dotted
# later = '2'
";
    let after = r#"
[features]   # mine
default = [
    "cpu",
    'fast', # why
]
fast    = []
cpu = ["dx-runtime/cpu"]
opencl = ["dx-runtime/opencl"]
cuda = ["dx-runtime/cuda"]

[dependencies]
# Errors.
anyhow =   '1'
dx-kernels = { path = "DX/dx-kernels" }
dx-runtime = { path = "DX/dx-runtime", default-features = false }
dx-std = { path = "DX/dx-std" }
serde.version = '1'  # dotted
# later = '2'

[build-dependencies]
dx-build = { path = "DX/dx-build" }

# With no optimisation, kernels on the CPU backend are far too slow.
[profile.dev]
opt-level = 1
"#;
    add_package(&user, "app", before);
    let printed = init(&user, "app/src", &[]);
    assert_eq!(tables(&user, "app/Cargo.toml"), after);
    assert_has(&printed, &["created", "build.rs", "cargo run --features opencl"]);
    assert_has(&user.read("app/build.rs"), &["dx_build::build()"]);
    assert_eq!(user.read("app/src/main.rs"), "fn main() {}\n");

    add_package(&user, "windows", before);
    user.write("windows/Cargo.toml", &user.read("windows/Cargo.toml").replace('\n', "\r\n"));
    init(&user, ".", &["--manifest-path", "windows/Cargo.toml"]);
    assert!(user.read("windows/Cargo.toml").split_inclusive('\n').all(|it| it.ends_with("\r\n")));
}

#[test]
fn the_packages_own_settings_keep_their_meaning() {
    let user = User::new();
    let own = "rust-version = '1.70'\nbuild = false\n\
               [dependencies]\nopencl = { version = '1', optional = true }\n\
               [features]\ncpu = ['other']\ncuda = ['other']\nother = []\n\
               [profile]\ndev = { opt-level = 0 }\n";
    add_package(&user, "app", own);
    let printed = init(&user, "app", &[]);
    assert_has(&printed, &["`rust-version` was 1.70", "keeps its `opt-level = 0`"]);
    let manifest = user.read("app/Cargo.toml");
    let kept = [
        r#"default = ["dx-runtime/cpu"]"#,
        r#"cpu = ['other', "dx-runtime/cpu"]"#,
        r#"cuda = ['other', "dx-runtime/cuda"]"#,
        r#"opencl = ["dep:opencl", "dx-runtime/opencl"]"#,
        "dev = { opt-level = 0 }",
    ];
    assert_has(&manifest, &kept);
    assert!(!manifest.contains("build = false") && !manifest.contains("1.70"), "{manifest}");
}

#[test]
fn dx_that_is_there_already_is_completed_from_its_source() {
    let user = User::new();
    let some = "[target.'cfg(unix)'.dependencies]\n\
                rt = { package = 'dx-runtime', git = 'file:///dx', tag = 'v1' }\n";
    add_package(&user, "app", some);
    refuses(&user, "app", &["--dx-git", "file:///other"], &["takes dx from file:///dx"]);
    init(&user, "app", &["--dx-git", "file:///dx"]);
    let manifest = user.read("app/Cargo.toml");
    assert_has(&manifest, &[r#"dx-std = { git = "file:///dx", tag = "v1" }"#, r#"["rt/cuda"]"#]);
    assert!(!manifest.contains("dx-runtime =") && !manifest.contains("default"), "{manifest}");
}

#[test]
fn a_virtual_workspace_shares_its_dependencies_and_keeps_its_profile() {
    let user = User::new();
    let root = "[workspace]\nresolver = '2'\nmembers = ['crates/*']\n\n\
                [workspace.dependencies]\nserde = '1'\nanyhow = '1'\n";
    user.write("work/Cargo.toml", root);
    for name in ["one", "two", "plain"] {
        add_package(&user, &format!("work/crates/{name}"), "");
    }
    user.write("work/.gitignore", "*.so");
    user.command("git", "work", &["init", "--quiet"]).passes();
    refuses(&user, "work", &[], &["with --package, choose from `one`, `plain`, `two`"]);
    refuses(&user, "work", &["-p", "three"], &["no package `three`"]);

    assert_has(&init(&user, "work", &["-p", "one"]), &["cargo run -p one --features cuda"]);
    init(&user, "work/crates/two", &[]);
    let added = r#"dx-kernels = { path = "DX/dx-kernels" }
dx-runtime = { path = "DX/dx-runtime", default-features = false }
dx-std = { path = "DX/dx-std" }
dx-build = { path = "DX/dx-build" }

# With no optimisation, kernels on the CPU backend are far too slow.
[profile.dev.package]
dx-kernels.opt-level = 1
dx-runtime.opt-level = 1
dx-std.opt-level = 1
one.opt-level = 1
two.opt-level = 1
"#;
    assert_eq!(tables(&user, "work/Cargo.toml"), format!("{root}{added}"));
    let inherited = ["dx-runtime = { workspace = true }", "dx-build = { workspace = true }"];
    assert_has(&user.read("work/crates/two/Cargo.toml"), &inherited);
    assert_eq!(tables(&user, "work/crates/plain/Cargo.toml"), "");
    let files =
        user.command("git", "work", &["ls-files", "--others", "--exclude-standard"]).passes();
    assert_has(&files, &[".cargo/config.toml\n.cargo/cuda/lib64/libcuda.so\n"]);
}

#[test]
fn a_build_script_gets_the_call_first() {
    let user = User::new();
    let watch = r#"println!("cargo:rerun-if-changed=größe");"#;
    for (before, after) in [
        (
            "// dx_build::build()\nfn main() -> Result<(), ()> { // é\n    WATCH\n    Ok(())\n}\n",
            "// dx_build::build()\nfn main() -> Result<(), ()> { // é\n    CALL\n    WATCH\n    Ok(())\n}\n",
        ),
        (
            "#[cfg(unix)]\nfn main() {\n    #![allow(unused)]\n    WATCH\n}\n#[cfg(windows)]\nfn main() {}\n",
            "#[cfg(unix)]\nfn main() {\n    #![allow(unused)]\n    CALL\n    WATCH\n}\n#[cfg(windows)]\nfn main() {\n    CALL\n}\n",
        ),
    ] {
        let fill = |text: &str| text.replace("WATCH", watch).replace("CALL", "dx_build::build();");
        add_package(&user, "app", "build = 'tools/link.rs'\n");
        user.write("app/tools/real.rs", &fill(before));
        drop(symlink("real.rs", user.home.join("app/tools/link.rs")));
        init(&user, "app", &[]);
        assert_eq!(user.read("app/tools/real.rs"), fill(after));
        assert!(!user.has("app/build.rs") && user.home.join("app/tools/link.rs").is_symlink());
    }
}

#[test]
fn a_failure_leaves_every_file_as_it_was() {
    let user = User::new();
    refuses(&user, ".", &[], &["no package to add dx to", "could not find `Cargo.toml`"]);
    for (name, more, script, why) in [
        ("included", "", "include!(\"real.rs\");", "call `dx_build::build()` in it"),
        ("broken", "", "fn main() {", "syntax error"),
        ("off", "build = false\n", "fn main() {}", "remove `build = false`"),
        ("macros", "[lib]\nproc-macro = true\npath = 'src/main.rs'", "", "procedural macro"),
        ("taken", "[dependencies]\ndx-std = { package = 'other', version = '1' }", "", "`dx-std`"),
    ] {
        add_package(&user, name, more);
        user.write(&format!("{name}/build.rs"), script);
        refuses(&user, name, &[], &[why]);
    }

    // These two fail after other files have been written.
    add_package(&user, "locked", "");
    user.write("locked/build.rs", "fn main() {}");
    fs::set_permissions(user.home.join("locked/Cargo.toml"), Permissions::from_mode(0o444))
        .unwrap();
    refuses(&user, "locked", &[], &["nothing was changed", "Cargo.toml is read-only"]);

    add_package(&user, "vendor", "[workspace]\n");
    for name in ["dx-build", "dx-kernels", "dx-runtime", "dx-std"] {
        user.write(&format!("vendor/dx/{name}/Cargo.toml"), "damaged");
    }
    refuses(&user, "vendor", &["--dx-path", "dx"], &["nothing was changed", "cargo refuses"]);
}

const GENERATOR: &str = r#"fn main() {
    let step = std::fs::read_to_string("data/step.txt").unwrap();
    let file = std::env::var("OUT_DIR").unwrap() + "/step.rs";
    std::fs::write(file, format!("const STEP: u32 = {step};")).unwrap();
}
"#;

const PROGRAM_WITH_KERNEL: &str = r#"use dx_runtime::prelude::*;
use dx_std::prelude::*;

include!(concat!(env!("OUT_DIR"), "/step.rs"));

#[cfg(feature = "cpu")]
#[dx_global]
fn steps<T: Pod + From<u32>>(out: Split<T>) {
    for (i, out) in out {
        *out = T::from(i as u32 * STEP);
    }
}

fn main() -> dx_runtime::Result<()> {
    let queue = Device::best()?.queue()?;
    let mut out = queue.zeros::<u64>(3)?;
    queue.launch(Launch::cover(3), steps::<u64>, (&mut out,))?;
    println!("{} {:?} {}", env!("CARGO_PKG_VERSION"), queue.download(&out)?, queue.device());
    Ok(())
}
"#;

#[test]
#[ignore = "it builds all of dx again; `cargo xtask test --long` runs it"]
fn a_program_with_generated_code_gets_a_kernel() {
    if lacks_rust_src() || lacks_opencl() {
        return;
    }
    let user = User::new();
    add_package(&user, "grown", "");
    user.write("grown/build.rs", GENERATOR);
    user.write("grown/data/step.txt", "5");
    init(&user, "grown", &[]);
    user.lock("grown");
    user.write("grown/src/main.rs", PROGRAM_WITH_KERNEL);
    let run = || user.cargo("grown", &["run", "--offline", "--features", "opencl,cuda"]);
    let on = |backend| run().env("DX_BACKEND", backend).passes();
    assert_has(&on("opencl"), &["1.2.3 [0, 5, 10] opencl 0"]);
    // The script named no inputs, and so relied on cargo to rerun it after any edit.
    user.write("grown/data/step.txt", "7");
    assert_has(&on("opencl"), &["1.2.3 [0, 7, 14] opencl 0"]);
    assert_has(&on("cpu"), &["1.2.3 [0, 7, 14] cpu 0"]);

    let summary = user.dx("grown", &["inspect", "steps", "--offline"]).passes();
    assert!(summary.starts_with("grown::steps<u64>,"), "{summary}");
}
