//! Dispatches a call such as `x.sin()` that dx's macros have wrapped: to [`math`] if `x` is an
//! `f32` or an `f64`, and to the receiver's own method if not.
//!
//! The choice is made by method resolution: an inherent method wins over a trait's, but only where
//! its bounds hold. A value of a generic type meets no bound here, so it keeps its trait's method,
//! which may mean something else.

use core::marker::PhantomData;
use core::ops::Deref;

use crate::math::{self, Real};

/// Calls `$method` on `$receiver`, which is a `value` expression or may be a `place` expression.
#[doc(hidden)]
#[macro_export]
macro_rules! __dx_float_method {
    // A `match` keeps the receiver's temporaries alive until the end of the statement.
    (value, $receiver:expr, $method:ident $(, $argument:expr)?) => {
        (match $crate::__private::float_methods::Receiver($receiver) {
            receiver => {
                #[allow(unused_imports)]
                use $crate::__private::float_methods::NotFloat as _;
                receiver.pick_value()
            }
        })
        .$method($($argument)?)
    };
    // No function can forward a place expression so that a method may still move it, borrow it or
    // borrow it mutably. So the call stays as it was written in one arm, beside a second arm for
    // floats. The arm that does not apply starts with a call that cannot return, so it is
    // type-checked, but neither borrow-checked nor compiled.
    (place, $receiver:expr, $method:ident $(, $argument:expr)?) => {
        match $crate::__private::float_methods::Route::unknown() {
            #[allow(unreachable_code)]
            route if !route.is_float() => {
                route.expect_other();
                $receiver.$method($($argument)?)
            }
            #[allow(unreachable_code, static_mut_refs, unused_imports)]
            route => {
                use $crate::__private::float_methods::NotFloatPlace as _;
                route.expect_float();
                (*$crate::__private::float_methods::Receiver(&$receiver).pick_place(route))
                    .$method($($argument)?)
            }
        }
    };
}

/// `f32` or `f64`. Unlike [`Real`], it is never the bound of a user's generic parameter.
pub trait Primitive: Real {}

impl Primitive for f32 {}
impl Primitive for f64 {}

/// A float, or a reference through which a method call reaches one.
pub trait AsFloat {
    type Float: Real;
    fn float(&self) -> Self::Float;
}

// One impl for both widths lets a literal's type stay undecided until type inference ends.
impl<T: Primitive> AsFloat for T {
    type Float = T;
    #[inline(always)]
    fn float(&self) -> T {
        *self
    }
}

macro_rules! references {
    ($($float:ty),*) => {$(
        references!(
            $float: &$float, &mut $float, &&$float, &&mut $float, &mut &$float, &mut &mut $float
        );
    )*};
    ($float:ty: $($reference:ty),*) => {$(
        impl AsFloat for $reference {
            type Float = $float;
            #[inline(always)]
            fn float(&self) -> $float {
                let float: &$float = self;
                *float
            }
        }
    )*};
}

references!(f32, f64);

/// The receiver of a call, or a reference to it if it is a place.
pub struct Receiver<T>(pub T);

impl<T: AsFloat> Receiver<T> {
    #[inline(always)]
    pub fn pick_value(self) -> Methods<T::Float> {
        Methods(self.0.float())
    }
}

impl<T: AsFloat> Receiver<&T> {
    #[inline(always)]
    pub fn pick_place(self, _: Route<Float>) -> Copied<T::Float> {
        Copied(Methods(self.0.float()))
    }
}

/// Gives back a value that is not a float.
pub trait NotFloat<T> {
    fn pick_value(self) -> T;
}

impl<T> NotFloat<T> for Receiver<T> {
    #[inline(always)]
    fn pick_value(self) -> T {
        self.0
    }
}

/// Gives back a place that is not a float, so that the arm for floats still type-checks.
pub trait NotFloatPlace<T> {
    fn pick_place(self, route: Route<Other>) -> T;
}

impl<T> NotFloatPlace<T> for Receiver<T> {
    #[inline(always)]
    fn pick_place(self, _: Route<Other>) -> T {
        self.0
    }
}

/// Which arm a call on a place takes. `K` is inferred from the `pick_place` that is chosen.
#[derive(Clone, Copy)]
pub struct Route<K>(PhantomData<K>);

impl<K: Kind> Route<K> {
    #[inline(always)]
    pub fn unknown() -> Self {
        Self(PhantomData)
    }

    #[inline(always)]
    pub fn is_float(&self) -> bool {
        K::FLOAT.is_some()
    }

    #[inline(always)]
    pub fn expect_float(&self) -> K::IfFloat {
        K::FLOAT.expect("the other arm is taken")
    }

    #[inline(always)]
    pub fn expect_other(&self) -> K::IfOther {
        K::OTHER.expect("the other arm is taken")
    }
}

/// A kind of receiver. Of its two types, the one that does not apply is uninhabited.
pub trait Kind {
    type IfFloat;
    type IfOther;
    const FLOAT: Option<Self::IfFloat> = None;
    const OTHER: Option<Self::IfOther> = None;
}

pub enum Never {}

#[derive(Clone, Copy)]
pub struct Float;

impl Kind for Float {
    type IfFloat = ();
    type IfOther = Never;
    const FLOAT: Option<()> = Some(());
}

#[derive(Clone, Copy)]
pub struct Other;

impl Kind for Other {
    type IfFloat = Never;
    type IfOther = ();
    const OTHER: Option<()> = Some(());
}

/// A float that was read from a place. It can be dereferenced, as any other type's place is.
pub struct Copied<T>(Methods<T>);

impl<T> Deref for Copied<T> {
    type Target = Methods<T>;
    #[inline(always)]
    fn deref(&self) -> &Methods<T> {
        &self.0
    }
}

/// A float whose inexact methods are those of [`math`]. Keep the list in step with `UNARY` and
/// `BINARY` in dx-macros' `floats.rs`.
#[derive(Clone, Copy)]
pub struct Methods<T>(T);

macro_rules! methods {
    ($($name:ident($($argument:ident: $type:ty)?)),* -> $result:ty) => {$(
        #[inline(always)]
        #[must_use]
        pub fn $name(self $(, $argument: $type)?) -> $result {
            math::$name(self.0 $(, $argument)?)
        }
    )*};
}

impl<T: Real> Methods<T> {
    methods!(exp(), exp2(), exp_m1(), ln(), ln_1p(), log2(), log10(), log(base: T) -> T);
    methods!(cbrt(), hypot(other: T), powi(n: i32), powf(n: T) -> T);
    methods!(sin(), cos(), tan(), asin(), acos(), atan(), atan2(other: T) -> T);
    methods!(sinh(), cosh(), tanh(), asinh(), acosh(), atanh() -> T);
    methods!(sin_cos() -> (T, T));
}
