//! Checks the notes in `tests/passes`.
//!
//! `// gives: a b` lists all the instructions that its line becomes, branches aside.
//! `// branches: n` counts the conditional branches that are left in all.
//! `// refused: a | b` says that the error points at its line and holds each of those phrases.

use std::collections::HashMap;

use crate::fixture::{Fixture, folder};

/// The names of the instructions that came from each line of the fixture.
fn by_line(ptx: &str) -> HashMap<u32, Vec<&str>> {
    let (mut found, mut line) = (HashMap::<_, Vec<_>>::new(), 0);
    for statement in ptx.lines().filter_map(|text| text.strip_prefix('\t')) {
        let mut words = statement.split([' ', ';']);
        match words.next().unwrap() {
            ".loc" => line = words.nth(1).unwrap().parse().unwrap(),
            "bra.uni" | "ret" | "exit" => {}
            word if word.starts_with(['.', '@']) => {}
            word => found.entry(line).or_default().push(word),
        }
    }
    found
}

#[test]
fn each_line_gives_what_its_note_says() {
    let mut wrong = Vec::new();
    for fixture in Fixture::all("passes").iter().filter(|f| f.notes("refused").count() == 0) {
        let name = &fixture.name;
        assert_ne!(fixture.notes("gives").count(), 0, "{name} expects nothing");
        let ptx = fixture.compile().unwrap_or_else(|error| panic!("{name}: {error}")).to_ptx();
        let ptx = fixture.loaded(ptx);
        let branches = ptx.matches("\t@").count().to_string();
        for (line, wanted) in fixture.notes("branches").filter(|note| note.1 != branches) {
            wrong.push(format!("{name}:{line}: wanted {wanted} branches, found {branches}"));
        }
        let mut found = by_line(&ptx);
        for (line, wanted) in fixture.notes("gives") {
            let given = found.remove(&line).unwrap_or_default().join(" ");
            if given != wanted {
                wrong.push(format!("{name}:{line}: wanted `{wanted}`, found `{given}`"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn refusals_name_the_kernel_the_place_and_the_cause() {
    for fixture in Fixture::all("passes") {
        for (line, phrases) in fixture.notes("refused") {
            let place = format!("at {}:{line}:", fixture.name);
            let Err(error) = fixture.compile() else { panic!("no refusal {place}") };
            let message = error.to_string();
            for phrase in phrases.split(" | ").chain(["kernel `demo::kernel`", &place]) {
                assert!(message.contains(phrase), "no {phrase:?} in: {message}");
            }
        }
    }
}

#[test]
fn a_mutable_static_is_refused() {
    let fixture = Fixture::read(&folder("passes").join("spaces_constant.ptx"));
    let mut facts = fixture.facts();
    facts.mutable_statics.push("TABLE".to_owned());
    let message = dx_ptx::compile(&fixture.ptx(), &facts).err().unwrap().to_string();
    assert!(message.contains("the mutable static `TABLE`"), "{message}");
}

#[test]
fn shared_memory_is_refused_one_byte_past_its_limit() {
    let sized = |bytes: usize| {
        let mut fixture = Fixture::read(&folder("passes").join("spaces_shared.ptx"));
        fixture.text = fixture.text.replace("1024", &bytes.to_string());
        fixture.compile().map(|compiled| compiled.kernels().next().unwrap().shared_bytes)
    };
    assert_eq!(sized(48 << 10), Ok(48 << 10));
    let message = sized((48 << 10) + 1).unwrap_err().to_string();
    assert!(message.contains("shared memory, and the limit is 48 KiB"), "{message}");
}

#[test]
fn large_shared_arrays_do_not_overlap_in_the_dynamic_segment() {
    let sized = |bytes: usize| {
        let mut fixture = Fixture::read(&folder("passes").join("large_shared.ptx"));
        fixture.text = fixture.text.replace("65536", &bytes.to_string());
        fixture.compile()
    };
    let totals = |bytes| {
        let kernel = sized(bytes).unwrap().kernels().next().unwrap().clone();
        (kernel.shared_bytes, kernel.launch_shared_base)
    };
    // The small array takes 32 bytes, and the launch-sized one starts on a multiple of 64.
    assert_eq!(totals((48 << 10) - 256), ((48 << 10) - 224, 0));
    assert_eq!(totals(48 << 10), ((48 << 10) + 64, (48 << 10) + 64));
    let message = sized(256 << 10).err().unwrap().to_string();
    assert!(message.contains("shared memory, and the limit is 256 KiB"), "{message}");

    let ptx = sized(65536).unwrap().to_ptx();
    let declared: Vec<_> = ptx.lines().filter(|line| line.contains(".shared ")).collect();
    assert!(
        matches!(declared[..], [one] if one.starts_with(".extern .shared .align 256")),
        "{ptx}"
    );
    let sums = ptx.lines().filter(|line| line.starts_with("\tadd.s64"));
    let offsets: Vec<_> = sums.filter_map(|line| line.rsplit(' ').next()).collect();
    assert_eq!(offsets, ["65536;", "0;", "65600;"], "{ptx}");
}

#[test]
fn a_record_of_an_entry_with_no_body_is_an_error() {
    let text = ".extern .entry kernel(.param .align 8 .b8 args[104]);".to_owned();
    let outcome = Fixture { name: "declared.ptx".to_owned(), text }.compile();
    assert!(matches!(outcome, Err(dx_ptx::Error::Unexpected(_))));
}

#[test]
fn a_directive_that_rustc_does_not_emit_is_an_error() {
    let text = ".entry kernel(.param .align 8 .b8 args[104]) .novel 2\n{\nret;\n}".to_owned();
    let error = Fixture { name: "directive.ptx".to_owned(), text }.compile().err().unwrap();
    assert!(error.to_string().contains("`kernel` has the directive `.novel`"), "{error}");
}
