//! The arrays that one exchange takes.

use dx_runtime::{NdBuffer, NdViewMut, Pod, Result};

/// One field or several: an `NdBuffer`, an `NdViewMut`, a mutable reference to either, or an array or
/// a tuple of up to six of these. The trait is sealed.
///
/// One exchange of several fields waits for the network only once.
pub trait Fields: Sealed {}

pub trait Sealed {
    #[doc(hidden)]
    fn __visit(&mut self, visitor: &mut impl Visitor) -> Result<()>;
}

/// A function of a field of any type.
pub trait Visitor {
    fn visit<T: Pod, const M: usize>(&mut self, field: NdViewMut<'_, T, M>) -> Result<()>;
}

impl<T: Pod, const M: usize> Fields for NdBuffer<T, M> {}

impl<T: Pod, const M: usize> Sealed for NdBuffer<T, M> {
    fn __visit(&mut self, visitor: &mut impl Visitor) -> Result<()> {
        visitor.visit(self.view_mut())
    }
}

impl<T: Pod, const M: usize> Fields for NdViewMut<'_, T, M> {}

impl<T: Pod, const M: usize> Sealed for NdViewMut<'_, T, M> {
    fn __visit(&mut self, visitor: &mut impl Visitor) -> Result<()> {
        visitor.visit(self.view_mut())
    }
}

impl<F: Fields> Fields for &mut F {}

impl<F: Fields> Sealed for &mut F {
    fn __visit(&mut self, visitor: &mut impl Visitor) -> Result<()> {
        (**self).__visit(visitor)
    }
}

impl<F: Fields, const K: usize> Fields for [F; K] {}

impl<F: Fields, const K: usize> Sealed for [F; K] {
    fn __visit(&mut self, visitor: &mut impl Visitor) -> Result<()> {
        self.iter_mut().try_for_each(|field| field.__visit(visitor))
    }
}

macro_rules! tuples {
    ($($($field:ident $index:tt)*;)*) => {$(
        impl<$($field: Fields),*> Fields for ($($field,)*) {}

        impl<$($field: Fields),*> Sealed for ($($field,)*) {
            fn __visit(&mut self, visitor: &mut impl Visitor) -> Result<()> {
                $(self.$index.__visit(visitor)?;)*
                Ok(())
            }
        }
    )*};
}

tuples! {
    A 0 B 1;
    A 0 B 1 C 2;
    A 0 B 1 C 2 D 3;
    A 0 B 1 C 2 D 3 E 4;
    A 0 B 1 C 2 D 3 E 4 F 5;
}
