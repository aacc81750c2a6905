//! Joining the two ends of an object that something stands in front of.

use super::bodies::Bodies;
use super::cells::{ONWARD, Way};
use std::collections::BTreeMap;

/// The longest hidden stretch that is bridged.
const MAX_SPAN: f32 = 0.2;
/// Cells back from the occluder at which a surface is measured, clear of the smear.
const SETBACK: usize = 3;
/// How well the two ends must continue each other: the cosine between their normals, and the sine of their offset.
const SAME_WAY: f32 = 0.9;
const IN_LINE: f32 = 0.15;
/// They must do so along this width, and have this much of their colour in common.
const MIN_WIDTH: f32 = 0.015;
const MIN_LIKENESS: f32 = 0.3;

impl Bodies<'_> {
    pub fn join_occluded(&mut self) {
        let cells = self.cells;
        // For each pair, the width along which they continue each other, and along which they do not.
        let mut votes = BTreeMap::<(usize, usize), (f32, f32)>::new();
        for (cell, way) in (0..cells.list.len()).flat_map(|cell| ONWARD.map(|way| (cell, way))) {
            let Some(far) = self.beyond_occluder(cell, way) else { continue };
            let set_back = |cell: usize, way: Way| {
                cells.along(cell, way, SETBACK).filter(|&back| self.owners[back] == self.owners[cell])
            };
            let Some((a, b)) = set_back(cell, way.map(|step| -step)).zip(set_back(far, way)) else { continue };
            let (one, other) = (&cells.list[a], &cells.list[b]);
            let across = (other.point - one.point).normalize();
            let continues = one.normal.dot(&other.normal) > SAME_WAY
                && across.dot(&(one.normal + other.normal)).abs() < 2.0 * IN_LINE;
            let vote =
                votes.entry((self.owners[a].min(self.owners[b]), self.owners[a].max(self.owners[b]))).or_default();
            *if continues { &mut vote.0 } else { &mut vote.1 } += cells.pitch(cell);
        }
        let firsts = Vec::from_iter(self.list.iter().map(|body| body.cells[0]));
        for ((a, b), (width, against)) in votes {
            let (a, b) = (self.owners[firsts[a]], self.owners[firsts[b]]);
            if a != b && width > MIN_WIDTH.max(against) && self.likeness(a, b) > MIN_LIKENESS {
                self.join(b, a);
            }
        }
    }

    /// Where `cell` is the last of its body that way, the first cell past whatever stands before both.
    fn beyond_occluder(&self, cell: usize, way: Way) -> Option<usize> {
        let (cells, here) = (self.cells, &self.cells.list[cell]);
        if cells.along(cell, way, 1).is_some_and(|next| self.owners[next] == self.owners[cell]) {
            return None;
        }
        let mut nearest = here.point.z;
        for count in 1..(MAX_SPAN / cells.pitch(cell)) as usize {
            let [x, y] = [(here.pixel.0, way[0]), (here.pixel.1, way[1])]
                .map(|(at, step)| at + step as usize * count * cells.stride);
            let Some(point) = Some((x, y))
                .filter(|&pixel| cells.scene.frame.camera().rect().contains(pixel))
                .map(|pixel| cells.scene.frame.point(pixel))?
            else {
                continue;
            };
            let rise = 0.01 + cells.scene.tolerance(point.z);
            match cells.along(cell, way, count) {
                Some(far) if self.owners[far] == self.owners[cell] => return None,
                Some(far) if nearest + rise < here.point.z.min(point.z) && self.is_new_start(far, way) => {
                    return Some(far);
                }
                None if cells.scene.on_support(&point) => return None,
                _ => nearest = nearest.min(point.z),
            }
        }
        None
    }

    /// Whether a body of some size begins at this cell, coming from the other way.
    fn is_new_start(&self, cell: usize, way: Way) -> bool {
        let owner_at = |way: Way, count: usize| self.cells.along(cell, way, count).map(|near| self.owners[near]);
        owner_at(way.map(|step| -step), 1) != Some(self.owners[cell])
            && owner_at(way, SETBACK) == Some(self.owners[cell])
    }
}
