//! Particular texts that the parser must refuse, or accept without exhausting the stack or memory.

use dx_ptx::{Error, parse};

use crate::fixture::HEADER;

/// The statements start on line 5.
fn function(statements: &str) -> String {
    format!("{HEADER}.func f() {{ .reg .pred %p<2>; .reg .b64 %rd<2>;\n{statements}\n}}\n")
}

#[test]
fn errors_give_the_line_and_the_cause() {
    for (text, wanted, phrase) in [
        (String::new(), 1, "expected `.version`"),
        (format!("{HEADER}.func f() {{\n"), 4, "found the end"),
        (function("ret;\nbra $nowhere;"), 6, "no label `$nowhere`"),
        (function("$a:\n$a: ret;"), 6, "defined twice"),
        (function("mov.b64 %rd0, é;"), 5, "'é'"),
        (function(".local .align 3 .b8 a[4];"), 5, "power of two"),
        (function(".local .b64 a[4294967296][4294967296];"), 5, "too large"),
        // Printing names registers afresh, and would make this one of them.
        (function("bfind.u64 %rd1, %r0;"), 5, "`%r0` is not declared"),
        (function("dx.launch_shared %rd0, 0;"), 5, "malformed"),
        (format!("{HEADER}.global .b8 $param0[1];"), 4, "keeps the name `$param0`"),
        (format!("{HEADER}.global .b8 a[1] = {{1, 2}};"), 4, "more values"),
    ] {
        let Err(Error::Syntax { line, message, .. }) = parse(&text) else { panic!("{text}") };
        assert!(line == wanted && message.contains(phrase), "{line}: {message}, for\n{text}");
    }
}

#[test]
fn deep_nesting_does_not_use_the_stack() {
    let nested = |open: &str, close: &str, depth| open.repeat(depth) + &close.repeat(depth);
    assert!(parse(&function(&nested("{", "}", 32))).is_ok());
    let message = parse(&function(&nested("{", "}", 100_000))).unwrap_err().to_string();
    assert!(message.contains("line 5") && message.contains("nest more than"), "{message}");

    for (open, close) in [("{", "}"), ("(", ")"), ("[", "]"), ("-", ""), ("generic(", ")")] {
        let deep = nested(open, close, 100_000);
        crate::damage::check_syntax(&function(&format!("mov.b64 %rd0, {deep};")));
        crate::damage::check_syntax(&format!("{HEADER}.global .u64 a[1] = {deep};"));
    }
}

#[test]
fn huge_counts_take_no_memory() {
    let text = function(".reg .b32 %r<9223372036854775807>; mov.b32 %r9223372036854775806, 1;");
    let printed = parse(&(text + ".global .b8 a[1099511627776] = {1};")).unwrap().to_string();
    assert!(printed.contains("%r<1>;") && printed.contains("a[1099511627776] = {1};"), "{printed}");
}
