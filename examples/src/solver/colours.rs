//! Greedy graph colouring of the rows, so that those of one colour can be solved in parallel.

use std::collections::HashMap;
use std::ops::Range;
use std::vec::Vec;

use super::{Row, WORLD};

/// Rows in the order in which a sweep takes them.
#[derive(Clone, Debug)]
pub struct Coloured<T> {
    /// The rows, whose `normal`s count in this order too.
    pub rows: Vec<Row<T>>,
    /// The rows of each colour. No body may appear twice in one.
    pub colours: Vec<Range<usize>>,
    /// For each of the given rows, its index in `rows`.
    pub positions: Vec<usize>,
}

impl<T: Copy> Coloured<T> {
    /// Gives each row the first colour that neither of its bodies has yet. Friction reads its
    /// normal row's force, so it counts as having that row's first body too.
    pub fn new(given: &[Row<T>]) -> Self {
        // For each body, which colours it has.
        let (mut taken, mut members) = (HashMap::<u32, Vec<bool>>::new(), Vec::<Vec<usize>>::new());
        for (number, row) in given.iter().enumerate() {
            let [p, q] = row.bodies;
            let bodies = [p, q, given.get(row.normal as usize).map_or(WORLD, |it| it.bodies[0])];
            let lists = bodies.map(|body| taken.get(&body).map_or(&[][..], Vec::as_slice));
            let is_free =
                |&colour: &usize| lists.iter().all(|list| list.get(colour) != Some(&true));
            let colour = (0..members.len()).find(is_free).unwrap_or(members.len());
            members.resize(members.len().max(colour + 1), Vec::new());
            for body in bodies.into_iter().filter(|&body| body != WORLD) {
                let list = taken.entry(body).or_default();
                list.resize(members.len(), false);
                list[colour] = true;
            }
            members[colour].push(number);
        }

        let (mut rows, mut colours) = (Vec::new(), Vec::new());
        let mut positions = std::vec![0; given.len()];
        for numbers in members {
            colours.push(rows.len()..rows.len() + numbers.len());
            for number in numbers {
                positions[number] = rows.len();
                rows.push(given[number]);
            }
        }
        for row in &mut rows {
            // A number that is no row's stays as it is, for the kernel to report.
            row.normal =
                positions.get(row.normal as usize).map_or(row.normal, |&position| position as u32);
        }
        Self { rows, colours, positions }
    }
}
