//! `dx_std::math` beside references that owe nothing to it.

mod accuracy;
mod exact;
mod fast;
mod float;
mod methods;
mod reference;
mod special;
