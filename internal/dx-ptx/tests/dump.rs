//! `DX_DUMP_PASSES`. The test sets that variable, so it has a process of its own.

use std::path::Path;
use std::{env, fs};

use dx_ptx::pipeline::{Context, DUMP_VARIABLE, Pass, Pipeline};
use dx_ptx::{Error, parse};

const KERNEL: &str = ".version 7.0 .target sm_70 .address_size 64
    // dx.kernel path=k entry=k
    .entry k(.param .b64 args) { .reg .b16 %h; neg.s16 %h, %h; ret; }";

fn run_with_folder(folder: &Path) -> Result<(), Error> {
    // SAFETY: this file has one test, so no other thread reads the environment.
    unsafe { env::set_var(DUMP_VARIABLE, folder) };
    let pipeline =
        Pipeline { name: "demo", passes: &[Pass::WidenNegation, Pass::EliminateDeadCode] };
    pipeline.run(&mut parse(KERNEL)?, &mut Context::default())
}

#[test]
fn each_run_gets_a_folder_with_the_ptx_after_each_pass() {
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("dump-passes");
    if root.exists() {
        fs::remove_dir_all(&root).unwrap();
    }
    for folder in ["k.demo.0", "k.demo.1"] {
        run_with_folder(&root).unwrap();
        let read = |name| fs::read_to_string(root.join(folder).join(name)).unwrap();
        assert!(read("00-input.ptx").contains("neg.s16"));
        assert!(read("01-widen-negation.ptx").contains("neg.s32"));
        assert!(!read("02-eliminate-dead-code.ptx").contains("neg."));
    }

    let message = run_with_folder(&root.join("k.demo.0/00-input.ptx")).unwrap_err().to_string();
    assert!(message.contains("cannot write") && message.contains(DUMP_VARIABLE), "{message}");
}
