//! The rows as Markdown, padded to read well in a terminal too.

use std::iter;

use super::{Group, Row, geometric_mean, goals, grouped};

/// A table for each group, with a column for each device.
pub fn tables(rows: &[Row]) -> String {
    let devices =
        Vec::from_iter(grouped(rows, Row::device_label).into_iter().map(|(device, _)| device));
    let mut text =
        String::from("\ndx's time over the peer's, and dx's time. Bold misses its target.\n\n");
    for (number, device) in (1..).zip(&devices) {
        text += &format!("{number}. {device}\n");
    }
    let mut groups = grouped(rows, |row| row.group);
    groups.sort_by_key(|(group, _)| *group);
    for (group, rows) in groups {
        let lines = lines(group, &rows, &devices);
        let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max();
        let widths = Vec::from_iter((0..lines[0].len()).filter_map(width));
        let rule = Vec::from_iter(widths.iter().map(|&width| "-".repeat(width)));
        text += "\n";
        for line in [&lines[0], &rule].into_iter().chain(&lines[1..]) {
            text.extend(line.iter().zip(&widths).map(|(cell, width)| format!("| {cell:width$} ")));
            text += "|\n";
        }
    }
    text
}

/// The cells of one group's table, starting with its header.
fn lines(group: Group, rows: &[&Row], devices: &[String]) -> Vec<Vec<String>> {
    let columns = grouped(rows.iter().copied(), Row::device_label);
    let line = |title: &str, cell: &dyn Fn(&[&Row]) -> String| {
        iter::once(title.to_owned()).chain(columns.iter().map(|(_, rows)| cell(rows))).collect()
    };
    let mut lines = vec![line(group.name(), &|rows| {
        let number =
            1 + devices.iter().take_while(|&device| *device != rows[0].device_label()).count();
        let peers = grouped(rows.iter().copied(), |row| row.peer);
        let peers = Vec::from_iter(peers.iter().map(|(peer, _)| peer.name()));
        format!("{number}. {}: {}", rows[0].backend, peers.join(", "))
    })];
    for (name, _) in grouped(rows.iter().copied(), |row| row.name.clone()) {
        lines.push(line(&name, &|rows| {
            let row = rows.iter().find(|row| row.name == name);
            row.map_or_else(String::new, |row| format!("{} ({})", judged(row), time(row.dx_ms)))
        }));
    }
    if matches!(group, Group::Kernel | Group::Plain | Group::Fast) {
        lines.push(line("geometric mean", &|rows| {
            marked(geometric_mean(rows), Some(goals::of_mean(rows[0])))
        }));
        lines.push(line("worst", &|rows| {
            let worst = rows.iter().max_by(|a, b| a.ratio().total_cmp(&b.ratio()));
            worst.map_or_else(String::new, |row| format!("{} ({})", judged(row), row.name))
        }));
    }
    if group == Group::Plain {
        lines.push(line("median first launch", &median_first_launch));
    }
    lines
}

fn median_first_launch(rows: &[&Row]) -> String {
    let mut times = Vec::from_iter(rows.iter().filter_map(|row| row.first_launch_ms));
    times.sort_by(f64::total_cmp);
    times.get(times.len() / 2).map_or_else(String::new, |&ms| time(ms))
}

/// The row's ratio, in bold if it misses its target.
fn judged(row: &Row) -> String {
    marked(row.ratio(), goals::of(row))
}

fn marked(ratio: f64, goal: Option<f64>) -> String {
    let mark = if goal.is_some_and(|goal| ratio > goal) { "**" } else { "" };
    format!("{mark}{ratio:.3}{mark}")
}

/// Formats a time with a suitable unit and at least three digits.
fn time(ms: f64) -> String {
    let (number, unit) = match ms {
        ..0.001 => (ms * 1e6, "ns"),
        0.001..1.0 => (ms * 1e3, "µs"),
        _ => (ms, "ms"),
    };
    let decimals = usize::from(number < 100.0) + usize::from(number < 10.0);
    format!("{number:.decimals$} {unit}")
}
