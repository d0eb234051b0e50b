//! The ratios as bars, with their targets.

use std::path::Path;

use anyhow::{Context, Result, bail};
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::{Group, Row, goals, grouped};

const PANEL_WIDTH: u32 = 460;
const BAR_PITCH: u32 = 18;
/// The height of a panel's title and axis.
const FRAME: u32 = 76;
const MET: RGBColor = RGBColor(0x4c, 0x78, 0xa8);
const MISSED: RGBColor = RGBColor(0xf5, 0x85, 0x18);
const FONT: &str = "sans-serif";

/// Draws a panel for each device, of the rows that have a target.
pub fn draw(rows: &[Row], file: &Path) -> Result<()> {
    let drawn = || rows.iter().filter(|row| row.group != Group::Other);
    // plotters would look for the ticks of an infinite axis for ever.
    if let Some(row) = drawn().find(|row| !row.ratio().is_finite()) {
        bail!("cannot draw {}, whose peer took {} ms; time it again", row.name, row.peer_ms);
    }
    let mut panels = grouped(drawn(), Row::device_label);
    panels.iter_mut().for_each(|(_, rows)| rows.sort_by_key(|row| row.group));
    let bars = panels.iter().map(|(_, rows)| rows.len()).max();
    let bars = bars.context("no row has a target, so there is nothing to draw")?;
    let (down, across) = (panels.len().div_ceil(2), panels.len().min(2));
    let height = 30 + down as u32 * (FRAME + bars as u32 * BAR_PITCH);

    let picture = SVGBackend::new(file, (2 * PANEL_WIDTH, height)).into_drawing_area();
    picture.fill(&WHITE)?;
    let title = "dx's time over its peer's: shorter is better, and a black tick is the target";
    let areas = picture.titled(title, (FONT, 20))?.split_evenly((down, across));
    for (area, (device, rows)) in areas.iter().zip(&panels) {
        panel(area, device, rows)?;
    }
    picture.present().with_context(|| format!("cannot write {}", file.display()))
}

fn panel(area: &DrawingArea<SVGBackend, Shift>, device: &str, rows: &[&Row]) -> Result<()> {
    let values = rows.iter().flat_map(|row| goals::of(row).into_iter().chain([row.ratio()]));
    let (max, count) = (values.fold(1.0, f64::max), rows.len() as f64);
    let mut chart = ChartBuilder::on(area)
        .caption(device, (FONT, 15))
        .margin(10)
        .margin_left(110)
        .margin_right(44)
        .x_label_area_size(24)
        .build_cartesian_2d(0.0..1.03 * max, 0.0..count)?;
    (chart.configure_mesh().disable_y_mesh().disable_y_axis())
        .x_labels(7)
        .max_light_lines(0)
        .label_style((FONT, 14))
        .draw()?;

    let label = |text: String, at, shift, side| {
        let style = TextStyle::from((FONT, 14)).pos(Pos::new(side, VPos::Center));
        EmptyElement::at(at) + Text::new(text, (shift, 0), style)
    };
    let plot = chart.plotting_area();
    for (i, row) in rows.iter().enumerate() {
        let (y, ratio) = (count - i as f64 - 0.5, row.ratio());
        let goal = goals::of(row).context("the row has no target")?;
        let colour = if ratio > goal { MISSED } else { MET };
        plot.draw(&Rectangle::new([(0.0, y - 0.35), (ratio, y + 0.35)], colour.filled()))?;
        plot.draw(&PathElement::new([(goal, y - 0.5), (goal, y + 0.5)], BLACK.stroke_width(2)))?;
        let plot = plot.strip_coord_spec();
        let (_, y) = chart.backend_coord(&(0.0, y));
        let (y, width) = (y - plot.get_base_pixel().1, plot.dim_in_pixel().0 as i32);
        plot.draw(&label(row.name.clone(), (0, y), -6, HPos::Right))?;
        plot.draw(&label(format!("{ratio:.2}"), (width, y), 6, HPos::Left))?;
    }
    Ok(())
}
