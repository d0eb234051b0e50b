//! Each way to panic, with its source location and message.

use core::cell::RefCell;

use dx_std::prelude::*;

/// Zero, an index past the end, and the largest value.
const OPERANDS: [u32; 3] = [0, 9, u32::MAX];

#[inline(never)]
fn look_up(table: &[u32], index: usize) -> u32 {
    table[index]
}

#[track_caller]
#[inline(never)]
fn require(holds: bool) {
    assert!(holds, "the caller is to blame");
}

#[track_caller]
fn require_zero(value: u32) -> u32 {
    require(value == 0);
    value
}

macro_rules! causes {
    ($($cause:ident),*) => {
        #[derive(Clone, Copy)]
        enum Cause { $($cause),* }
        const CAUSES: &[Cause] = &[$(Cause::$cause),*];
    };
}

causes!(
    Index,
    Store,
    Literal,
    Formatted,
    Assert,
    AssertMessage,
    AssertEq,
    DebugAssert,
    Unreachable,
    UnwrapNone,
    UnwrapErr,
    Expect,
    Range,
    Boundary,
    Lengths,
    Borrow,
    Divide,
    Remainder,
    DivideMin,
    Add,
    Multiply,
    Negate,
    Shift,
    Helper,
    TrackCaller,
    LongMessage
);

/// Panics by `cause`. Those that need debug assertions return a result without them.
fn provoke(cause: Cause, x: &[u32], out: &[DxCell<u32>]) -> u32 {
    let (zero, nine, max) = (x[0], x[1], x[2]);
    let (far, min) = (nine as usize, (max << 31) as i32);
    match cause {
        Cause::Index => return x[far],
        Cause::Store => out[far * 100].set(1),
        Cause::Literal => panic!("a \"literal\" with ünïcode\nand two lines"),
        Cause::Formatted => panic!("the value is {nine}"),
        Cause::Assert => assert!(nine < zero),
        Cause::AssertMessage => assert!(nine == zero, "nine is not zero"),
        Cause::AssertEq => assert_eq!(nine, zero),
        Cause::DebugAssert => debug_assert!(max < nine),
        Cause::Unreachable => unreachable!(),
        Cause::UnwrapNone => return zero.checked_sub(nine).unwrap(),
        Cause::UnwrapErr => return u8::try_from(max).unwrap().into(),
        Cause::Expect => return max.checked_add(nine).expect("it fits"),
        Cause::Range => return x[1..far].len() as u32,
        Cause::Boundary => return "ééééé"[far..].len() as u32,
        Cause::Lengths => [0; 4].copy_from_slice(x),
        Cause::Borrow => {
            let cell = RefCell::new(zero);
            let _reader = (nine > zero).then(|| cell.borrow());
            *cell.borrow_mut() = 1;
        }
        Cause::Divide => return nine / zero,
        Cause::Remainder => return nine % zero,
        Cause::DivideMin => return (min / max as i32) as u32,
        Cause::Add => return max + nine,
        Cause::Multiply => return max * nine,
        Cause::Negate => return (-min).cast_unsigned(),
        Cause::Shift => return nine << max,
        Cause::Helper => return look_up(x, far),
        Cause::TrackCaller => return require_zero(nine),
        Cause::LongMessage => panic!(
            "This message is longer than the record that a GPU thread fills, so it is cut short \
             there. What is left of it must still be its start, and nothing may be written past \
             the end of the record, however much more the author of the kernel had to say about \
             what went wrong, and why, and what to do about it."
        ),
    }
    0
}

/// Each thread stores its index, but the culprit provokes a panic first.
#[dx_global(block = 64)]
fn panic_by(cause: usize, culprit: usize, x: &[u32], out: &[DxCell<u32>]) {
    let i = dx_global_idx_x!();
    out[i].set(if i == culprit { provoke(CAUSES[cause], x, out) } else { i as u32 });
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![
        index,
        literal_messages,
        formatted_message,
        long_message,
        assertions,
        debug_assertion,
        unwrap_and_expect,
        slicing,
        ref_cell,
        division,
        overflow,
        in_a_helper,
        track_caller,
    ];

    const CULPRIT: usize = 2 * 64 + 37;

    fn launch(queue: &Queue, cause: Cause) -> Check<Buffer<u32>> {
        let mut out = queue.upload(&[UNTOUCHED; 256])?;
        let args = (cause as usize, CULPRIT, &queue.upload(&OPERANDS)?, &mut out);
        queue.launch(Launch::new(4, 64), panic_by, args)?;
        Ok(out)
    }

    fn results(culprits: u32) -> impl Iterator<Item = u32> {
        (0..256).map(move |i| if i == CULPRIT { culprits } else { i as u32 })
    }

    /// Checks all of the report but the message, which it returns.
    fn message(queue: &Queue, cause: Cause, code: &str) -> Check<String> {
        let out = launch(queue, cause)?;
        let panic = panic_of(queue);
        source!("causes.rs").assert_at(&panic, code);
        assert_eq!(panic.kernel, "dx_conformance::panics::causes::panic_by");
        assert_eq!((panic.block, panic.thread), (Dim3::new(2, 0, 0), Dim3::new(37, 0, 0)));
        same(&queue.download(&out)?, results(UNTOUCHED));
        Ok(panic.message.unwrap_or_default())
    }

    fn literal(queue: &Queue, cause: Cause, code: &str, want: &str) -> Check {
        assert_eq!(message(queue, cause, code)?, want);
        Ok(())
    }

    /// A GPU formats nothing, so there the message need only hold `gist`, which may be empty.
    fn formatted(queue: &Queue, cause: Cause, code: &str, gist: &str, on_cpu: &str) -> Check {
        let got = message(queue, cause, code)?;
        let want = if queue.device().backend() == Backend::Cpu { on_cpu } else { gist };
        assert!(got.contains(want), "`{want}` is not in `{got}`");
        Ok(())
    }

    /// It panics with debug assertions, and gives `unchecked` without.
    fn by_profile(queue: &Queue, cause: Cause, code: &str, want: &str, unchecked: u32) -> Check {
        if cfg!(debug_assertions) {
            return literal(queue, cause, code, want);
        }
        same(&queue.download(&launch(queue, cause)?)?, results(unchecked));
        Ok(())
    }

    const OUT_OF_BOUNDS: &str = "index out of bounds";

    fn index(queue: &Queue) -> Check {
        let got = message(queue, Cause::Index, "x[far]")?;
        let whole = "index out of bounds: the len is 3 but the index is 9";
        assert!(got.starts_with(OUT_OF_BOUNDS) && whole.starts_with(&got), "{got}");
        formatted(queue, Cause::Store, "out[far * 100]", OUT_OF_BOUNDS, "the index is 900")
    }

    fn literal_messages(queue: &Queue) -> Check {
        literal(queue, Cause::Literal, "panic!(\"a ", "a \"literal\" with ünïcode\nand two lines")?;
        literal(
            queue,
            Cause::Unreachable,
            "unreachable!",
            "internal error: entered unreachable code",
        )
    }

    fn formatted_message(queue: &Queue) -> Check {
        formatted(queue, Cause::Formatted, "panic!(\"the value", "", "the value is 9")
    }

    fn long_message(queue: &Queue) -> Check {
        launch(queue, Cause::LongMessage)?;
        let got = panic_of(queue).message.unwrap_or_default();
        assert!(
            got.starts_with("This message is") && got.contains("author of the kernel"),
            "{got}"
        );
        assert_eq!(got.len() > 256, queue.device().backend() == Backend::Cpu, "{got}");
        Ok(())
    }

    fn assertions(queue: &Queue) -> Check {
        literal(queue, Cause::Assert, "assert!(nine <", "assertion failed: nine < zero")?;
        literal(queue, Cause::AssertMessage, "assert!(nine ==", "nine is not zero")?;
        formatted(queue, Cause::AssertEq, "assert_eq!(nine", "assertion", "left: 9")
    }

    fn debug_assertion(queue: &Queue) -> Check {
        by_profile(queue, Cause::DebugAssert, "debug_assert!", "assertion failed: max < nine", 0)
    }

    fn unwrap_and_expect(queue: &Queue) -> Check {
        formatted(queue, Cause::UnwrapNone, "unwrap(),", "unwrap", "on a `None` value")?;
        formatted(queue, Cause::UnwrapErr, "unwrap().into()", "unwrap", "on an `Err` value")?;
        let got = message(queue, Cause::Expect, "expect(")?;
        assert!(got == "it fits" || got.contains("`expect`"), "{got}");
        Ok(())
    }

    fn slicing(queue: &Queue) -> Check {
        formatted(queue, Cause::Range, "[1..far]", "range", "range end index 9")?;
        formatted(queue, Cause::Boundary, "[far..]", "", "not a char boundary")?;
        formatted(queue, Cause::Lengths, "copy_from_slice", "", "does not match")
    }

    fn ref_cell(queue: &Queue) -> Check {
        formatted(queue, Cause::Borrow, "borrow_mut", "", "already borrowed")
    }

    fn division(queue: &Queue) -> Check {
        literal(queue, Cause::Divide, "nine / zero", "attempt to divide by zero")?;
        let by_zero = "attempt to calculate the remainder with a divisor of zero";
        literal(queue, Cause::Remainder, "nine % zero", by_zero)?;
        literal(queue, Cause::DivideMin, "(min / max", "attempt to divide with overflow")
    }

    fn overflow(queue: &Queue) -> Check {
        let cases = [
            (Cause::Add, "max + nine", "add", 8),
            (Cause::Multiply, "max * nine", "multiply", u32::MAX - 8),
            (Cause::Negate, "(-min)", "negate", 1 << 31),
            (Cause::Shift, "nine << max", "shift left", 1 << 31),
        ];
        cases.into_iter().try_for_each(|(cause, code, verb, wrapped)| {
            by_profile(queue, cause, code, &format!("attempt to {verb} with overflow"), wrapped)
        })
    }

    fn in_a_helper(queue: &Queue) -> Check {
        formatted(queue, Cause::Helper, "table[index]", OUT_OF_BOUNDS, "the index is 9")
    }

    fn track_caller(queue: &Queue) -> Check {
        literal(queue, Cause::TrackCaller, "require_zero(nine)", "the caller is to blame")
    }
}
