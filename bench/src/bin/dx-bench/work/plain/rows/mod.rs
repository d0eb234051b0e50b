//! The sizes, data, launch shape and tolerance of each row.
//!
//! A row is a function with the name of its kernel and its twin, listed at the top of its file.
//! Filters match parts of names, so no name may hold another. The exception is an array form, which
//! adds `_nd` to its flat form's name, so that one filter chooses both.

mod arrays;
mod assorted;
mod dense;
mod diverse;
mod finance;
mod fresh;
mod further;
mod graphs;
mod images;
mod integers;
mod latest;
mod learning;
mod medley;
mod miscellany;
mod mixed;
mod motley;
mod physics;
mod stencils;
mod sundry;
mod unseen;
mod varied;

// These files are compiled twice, once for each build of the kernels.
use super::kernels;
use crate::work::plain::Race;

pub const ALL: &[&[(&str, Race)]] = &[
    dense::ROWS,
    stencils::ROWS,
    images::ROWS,
    learning::ROWS,
    graphs::ROWS,
    physics::ROWS,
    finance::ROWS,
    integers::ROWS,
    assorted::ROWS,
    varied::ROWS,
    unseen::ROWS,
    fresh::ROWS,
    further::ROWS,
    latest::ROWS,
    mixed::ROWS,
    sundry::ROWS,
    diverse::ROWS,
    motley::ROWS,
    miscellany::ROWS,
    medley::ROWS,
    arrays::ROWS,
];
