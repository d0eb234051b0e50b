//! The arrays of one call, and the views that its closure gets for them.

use dx_runtime::{NdView, NdViewMut, Queue, Result, View, ViewMut};

use crate::loan::{Form, Loan, Loans};
use crate::{AnyArray, Element, FlatInput, FlatOutput, Input, Output};

/// What [`run`](crate::run()) takes: a reference to an argument, an `Option` of one, or a tuple of
/// up to 12 of those. The trait is sealed.
///
/// | Given | Lent as |
/// |---|---|
/// | `&Input<T, N>` | `NdView<T, N>` |
/// | `&mut Output<T, N>` | `NdViewMut<T, N>` |
/// | `&FlatInput<T>` | `View<T>` |
/// | `&mut FlatOutput<T>` | `ViewMut<T>` |
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a set of arrays from Python",
    note = "pass `&input` and `&mut output`, in a tuple if there are several",
    note = "the closure captures any other value"
)]
pub trait Arrays: Sealed {
    /// The views that the closure gets.
    type Views<'a>;

    #[doc(hidden)]
    fn __views<'a>(loans: &'a mut Self::Loans) -> Result<Self::Views<'a>>;
}

pub trait Sealed {
    type Loans: Loans;

    /// Adds its arrays to the list.
    fn list<'a>(&'a self, list: &mut Vec<&'a AnyArray<'a>>);

    /// A [`Loan`] for each of its arrays. `outputs` are the arrays of the whole call that are
    /// written.
    fn loans(&self, outputs: &[&AnyArray<'_>]) -> Self::Loans;
}

macro_rules! single {
    ($([$($generics:tt)*] $type:ty, $form:ident => $view:ty, $method:ident;)*) => {$(
        impl<T: Element, $($generics)*> Arrays for $type {
            type Views<'a> = $view;

            fn __views<'a>(loan: &'a mut Loan<T>) -> Result<$view> {
                loan.$method()
            }
        }

        impl<T: Element, $($generics)*> Sealed for $type {
            type Loans = Loan<T>;

            fn list<'a>(&'a self, list: &mut Vec<&'a AnyArray<'a>>) {
                list.push(self);
            }

            fn loans(&self, outputs: &[&AnyArray<'_>]) -> Loan<T> {
                Loan::new(self, Form::$form, outputs)
            }
        }
    )*};
}

single! {
    [const N: usize] &Input<'_, T, N>, Strided => NdView<'a, T, N>, array;
    [const N: usize] &mut Output<'_, T, N>, Strided => NdViewMut<'a, T, N>, array_mut;
    [] &FlatInput<'_, T>, Flat => View<'a, T>, flat;
    [] &mut FlatOutput<'_, T>, Flat => ViewMut<'a, T>, flat_mut;
}

impl<A: Arrays> Arrays for Option<A> {
    type Views<'a> = Option<A::Views<'a>>;

    fn __views<'a>(loans: &'a mut Self::Loans) -> Result<Self::Views<'a>> {
        loans.as_mut().map(A::__views).transpose()
    }
}

impl<A: Arrays> Sealed for Option<A> {
    type Loans = Option<A::Loans>;

    fn list<'a>(&'a self, list: &mut Vec<&'a AnyArray<'a>>) {
        if let Some(arrays) = self {
            arrays.list(list);
        }
    }

    fn loans(&self, outputs: &[&AnyArray<'_>]) -> Self::Loans {
        self.as_ref().map(|arrays| arrays.loans(outputs))
    }
}

impl<L: Loans> Loans for Option<L> {
    fn begin(&mut self, queue: &Queue) -> Result<()> {
        self.as_mut().map_or(Ok(()), |loans| loans.begin(queue))
    }

    fn write_back(&mut self, queue: &Queue) -> Result<()> {
        self.as_mut().map_or(Ok(()), |loans| loans.write_back(queue))
    }

    unsafe fn hand_back(self, queue: &Queue) {
        if let Some(loans) = self {
            // SAFETY: passed on from the caller.
            unsafe { loans.hand_back(queue) };
        }
    }
}

/// Implements the traits for a tuple of these types, and for each shorter one.
macro_rules! tuples {
    ([$($done:tt)*]) => {};
    ([$($done:tt)*] $type:ident $index:tt $($rest:tt)*) => {
        tuple!($($done)* $type $index);
        tuples!([$($done)* $type $index] $($rest)*);
    };
}

macro_rules! tuple {
    ($($type:ident $index:tt)*) => {
        impl<$($type: Arrays),*> Arrays for ($($type,)*) {
            type Views<'a> = ($($type::Views<'a>,)*);

            fn __views<'a>(loans: &'a mut Self::Loans) -> Result<Self::Views<'a>> {
                Ok(($($type::__views(&mut loans.$index)?,)*))
            }
        }

        impl<$($type: Arrays),*> Sealed for ($($type,)*) {
            type Loans = ($($type::Loans,)*);

            fn list<'a>(&'a self, list: &mut Vec<&'a AnyArray<'a>>) {
                $(self.$index.list(list);)*
            }

            fn loans(&self, outputs: &[&AnyArray<'_>]) -> Self::Loans {
                ($(self.$index.loans(outputs),)*)
            }
        }

        impl<$($type: Loans),*> Loans for ($($type,)*) {
            fn begin(&mut self, queue: &Queue) -> Result<()> {
                $(self.$index.begin(queue)?;)*
                Ok(())
            }

            fn write_back(&mut self, queue: &Queue) -> Result<()> {
                $(self.$index.write_back(queue)?;)*
                Ok(())
            }

            unsafe fn hand_back(self, queue: &Queue) {
                // SAFETY: passed on from the caller.
                unsafe { $(self.$index.hand_back(queue);)* }
            }
        }
    };
}

tuples!([] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);
