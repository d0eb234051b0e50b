//! Stands in for what the final crate of a Rust program provides: the panic handler and the
//! allocator.

use dx_abi::Cause;

use crate::llvm::{Attribute, Builder, Function, Linkage, Module, TypeKind};
use crate::passes::Unit;
use crate::{Result, support};

/// The functions of `core` that panic with a formatted message. A GPU thread cannot format, so it
/// reports a cause in place of the message.
const FORMATTING_PANICS: &[(&str, Cause)] = &[
    ("core::panicking::panic_bounds_check", Cause::Index),
    ("core::slice::index::slice_index_fail", Cause::Range),
    ("core::str::slice_error_fail", Cause::Range),
    ("core::slice::copy_from_slice_impl::len_mismatch_fail", Cause::Range),
    ("core::panicking::assert_failed_inner", Cause::Comparison),
    ("core::result::unwrap_failed", Cause::Unwrap),
    ("core::option::expect_failed", Cause::Unwrap),
];

/// What `std`'s `panic!` and `assert!` call before edition 2021, and what `panic_any` calls.
const BEGIN_PANIC: &str = "std::panicking::begin_panic";

/// Sends every panic to dx-std's reporting.
pub fn report_panics(unit: &mut Unit<'_>) -> Result<()> {
    let module = &unit.module;
    for function in module.functions().collect::<Vec<_>>() {
        if !function.has(Attribute::NoReturn) {
            continue;
        }
        let symbol = function.name();
        if support::runtime_name(&symbol).as_deref() == Some(support::PANIC_HANDLER) {
            function.replace_uses_with(support::function(module, "panic")?.value());
        }
        let path = dx_ptx::demangle(&symbol);
        if let Some(&(_, cause)) = FORMATTING_PANICS.iter().find(|(name, _)| *name == path) {
            report_at_once(module, function, cause)?;
        } else if path == format!("{BEGIN_PANIC}::<&str>") {
            report_literal(module, function)?;
        } else if path.starts_with(&format!("{BEGIN_PANIC}::<")) {
            report_at_once(module, function, Cause::Other)?;
        }
    }
    Ok(())
}

/// Replaces the calls of a function that takes a message's address and length, and the location.
fn report_literal<'m>(module: &'m Module<'_>, old: Function<'m>) -> Result<()> {
    let fail = support::function(module, "fail")?;
    for call in old.calls() {
        if let [message, len, location, _callee] = call.operands()[..] {
            let cause = len.ty().constant(Cause::Other as u64);
            module
                .replace(call, Builder::before(call).call(fail, &[cause, location, message, len]));
        }
    }
    Ok(())
}

/// Replaces the calls of a panicking function with calls of one that takes just the location. The
/// other arguments are then dead, so a bounds check keeps no index alive and needs no stack.
fn report_at_once<'m>(module: &'m Module<'_>, old: Function<'m>, cause: Cause) -> Result<()> {
    // `#[track_caller]` makes the location the last parameter.
    let last = old.parameters().pop().map(|last| last.ty());
    let Some(pointer) = last.filter(|ty| ty.kind() == TypeKind::Pointer) else { return Ok(()) };
    let fail = support::function(module, "fail")?;
    let nothing = fail.value_type().result().expect("it is a function");

    // It takes over the symbol, so that dumps and profilers name the check.
    let symbol = old.name();
    old.set_name("");
    let new = module.add_function(&symbol, nothing.returned_by_function(&[pointer]));
    for attribute in
        [Attribute::Cold, Attribute::NoInline, Attribute::NoReturn, Attribute::NoUnwind]
    {
        new.add(attribute);
    }
    let (body, number) = (Builder::define(new), pointer.sibling_integer(64));
    body.call(
        fail,
        &[number.constant(cause as u64), new.parameters()[0], pointer.zero(), number.zero()],
    );
    body.unreachable();

    for call in old.calls() {
        let location = call.operands()[old.parameters().len() - 1];
        module.replace(call, Builder::before(call).call(new, &[location]));
    }
    Ok(())
}

/// Lets a kernel drop an empty `Vec`. Allocating stays undefined, and is refused if it is reached.
pub fn stub_deallocation(unit: &mut Unit<'_>) -> Result<()> {
    for function in unit.module.functions().filter(|function| !function.is_defined()) {
        let Some(name) = support::runtime_name(&function.name()) else { continue };
        if name == "__rust_dealloc" || name.starts_with("__rust_no_alloc_shim_is_unstable") {
            Builder::define(function).return_nothing();
            function.set_linkage(Linkage::Internal);
        }
    }
    Ok(())
}
