//! Sets of cells that are taken for one thing each, and what their shapes and outlines show.

use super::cells::{AROUND, Cells};
use super::ground::Ground;
use crate::Cluster;
use keepsight_core::{Vec3, colour};
use std::collections::BTreeMap;

/// Cells across which two bodies still count as neighbours: cameras leave a gap at a step.
const GAP_CELLS: usize = 4;
/// Neighbouring surfaces this close are in contact.
const CONTACT: f32 = 0.015;
/// The bulge, either way, that noise does not give.
const SHAPED: f32 = 0.25;
/// Cosine of 25 degrees: nothing rests on a steeper surface.
const LEVEL: f32 = 0.9;

/// What one body's outline shows of a neighbour, in cells.
#[derive(Clone, Copy, Debug, Default)]
pub struct Border {
    pub length: f32,
    pub contact: f32,
    /// In contact, where the neighbour is a level surface under this body.
    seat: f32,
    /// In contact, in the same colour.
    pub same_paint: f32,
    /// The sum, over the contact, of the cosine between the two surfaces' normals.
    pub smoothness: f32,
}

/// A body's outline.
pub struct Survey {
    pub cluster: Cluster,
    pub borders: BTreeMap<usize, Border>,
    /// Its length, in cells, and the share of that at which the body stands before something else.
    pub outline: f32,
    pub own_outline: f32,
}

impl Survey {
    /// Whether it rests on a level surface of another body.
    pub fn is_seated(&self) -> bool {
        self.borders.values().any(|border| border.seat >= 4.0 && border.seat > 0.3 * border.contact)
    }
}

#[derive(Default)]
pub struct Body {
    pub cells: Vec<usize>,
    pub area: f32,
    pub heap: usize,
    /// The area of those of its pieces that are plainly convex or hollow by themselves.
    pub shaped_area: f32,
}

pub struct Bodies<'a> {
    pub cells: &'a Cells<'a>,
    pub ground: &'a Ground<'a>,
    /// Those that have been joined to another are left empty.
    pub list: Vec<Body>,
    /// Each cell's body.
    pub owners: Vec<usize>,
}

impl<'a> Bodies<'a> {
    pub fn new(cells: &'a Cells, ground: &'a Ground, pieces: &[usize]) -> Self {
        let (mut list, mut numbers) = (Vec::<Body>::new(), vec![None; pieces.len()]);
        let mut place = |(cell, &piece): (usize, &usize)| {
            let number = *numbers[piece].get_or_insert(list.len());
            list.resize_with(list.len().max(number + 1), || Body { heap: cells.list[cell].heap, ..Body::default() });
            list[number].cells.push(cell);
            list[number].area += cells.pitch(cell).powi(2);
            number
        };
        let owners = pieces.iter().enumerate().map(&mut place).collect();
        let mut bodies = Self { cells, ground, list, owners };
        for piece in 0..bodies.list.len() {
            bodies.list[piece].shaped_area =
                if bodies.bulge(piece).abs() > SHAPED { bodies.list[piece].area } else { 0.0 };
        }
        bodies
    }

    pub fn join(&mut self, gone: usize, kept: usize) {
        let body = std::mem::take(&mut self.list[gone]);
        body.cells.iter().for_each(|&cell| self.owners[cell] = kept);
        self.list[kept].cells.extend(body.cells);
        self.list[kept].area += body.area;
        self.list[kept].shaped_area += body.shaped_area;
    }

    /// How much of their colour two bodies have in common, from 0 to 1.
    pub fn likeness(&self, a: usize, b: usize) -> f32 {
        let blend =
            |body: usize| colour::Blend::of(self.list[body].cells.iter().map(|&cell| self.cells.list[cell].rgb));
        blend(a).likeness(&blend(b))
    }

    /// The numbers of those that have cells.
    pub fn numbers(&self) -> impl Iterator<Item = usize> {
        (0..self.list.len()).filter(|&body| !self.list[body].cells.is_empty())
    }

    pub fn cluster(&self, body: usize) -> Cluster {
        let (pixels, points) = self.list[body]
            .cells
            .iter()
            .map(|&cell| (self.cells.list[cell].pixel, self.cells.list[cell].point))
            .unzip();
        Cluster { pixels, points }
    }

    /// Twice its area over the length of its outline: the width of a strip.
    pub fn width(&self, body: usize) -> f32 {
        let Body { cells, area, .. } = &self.list[body];
        let is_out = |cell: usize, way| self.cells.along(cell, way, 1).is_none_or(|near| self.owners[near] != body);
        let sides: usize = cells.iter().map(|&cell| AROUND.into_iter().filter(|&way| is_out(cell, way)).count()).sum();
        // Steps along a slanted outline are a quarter longer than it is.
        2.5 * (area * cells.len() as f32).sqrt() / sides as f32
    }

    /// How far most of it bends outwards, in radians. A box bends only at its edges.
    pub fn roundness(&self, body: usize) -> f32 {
        let mut bends = Vec::from_iter(
            self.list[body].cells.iter().map(|&cell| self.cells.list[cell].ridge - self.cells.list[cell].crease),
        );
        let middle = bends.len() / 2;
        *bends.select_nth_unstable_by(middle, f32::total_cmp).1
    }

    /// How far its normals point away from its middle: positive for a solid, 0 for a plane and negative for a hollow.
    pub fn bulge(&self, body: usize) -> f32 {
        let cells = self.list[body].cells.iter().map(|&cell| &self.cells.list[cell]);
        let middle = cells.clone().map(|cell| cell.point).sum::<Vec3>() / cells.len() as f32;
        cells.clone().map(|cell| cell.normal.dot(&(cell.point - middle))).sum::<f32>()
            / cells.map(|cell| (cell.point - middle).norm()).sum::<f32>()
    }

    pub fn survey(&self, body: usize) -> Survey {
        let (cells, up, own) = (self.cells, self.ground.up(), &self.list[body].cells);
        let (mut borders, mut outline, mut in_front) = (BTreeMap::<usize, Border>::new(), f32::EPSILON, 0.0);
        for (cell, way) in own.iter().flat_map(|&cell| AROUND.map(|way| (cell, way))) {
            let next = (1..=GAP_CELLS).find_map(|count| cells.along(cell, way, count));
            let Some(near) = next else {
                (outline, in_front) = (outline + 1.0, in_front + 1.0);
                continue;
            };
            if self.owners[near] == body {
                continue;
            }
            let (here, there) = (&cells.list[cell], &cells.list[near]);
            let touches = (here.point - there.point).norm() < CONTACT + cells.scene.noise.sigma(here.point.z);
            outline += 1.0;
            in_front += f32::from(!touches && here.point.z < there.point.z);
            let border = borders.entry(self.owners[near]).or_default();
            border.length += 1.0;
            if touches {
                // Right at the border, normals and colours are a blend of both sides.
                let inward = |cell: usize, way| {
                    cells.along(cell, way, 3).filter(|&far| self.owners[far] == self.owners[cell]).unwrap_or(cell)
                };
                let (ours, theirs) = (&cells.list[inward(cell, way.map(|step| -step))], &cells.list[inward(near, way)]);
                border.contact += 1.0;
                border.smoothness += ours.normal.dot(&theirs.normal);
                border.seat += f32::from(theirs.normal.dot(&up) > LEVEL && up.dot(&(ours.point - theirs.point)) > 0.0);
                border.same_paint +=
                    f32::from(colour::difference(&colour::levels(ours.rgb), theirs.rgb) < colour::SAME_PAINT / 2.0);
            }
        }
        Survey { cluster: self.cluster(body), borders, own_outline: in_front / outline, outline }
    }
}
