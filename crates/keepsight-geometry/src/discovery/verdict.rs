//! Which bodies are objects.

use super::bodies::{Bodies, Body, Border, Survey};
use super::cells::{AROUND, Way};
use super::ground::{MAT, heights};
use super::{Flaw, Thing};
use crate::Cluster;
use std::collections::BTreeMap;

/// Square metres, up to which a body may be a scrap of something larger.
const SCRAP_AREA: f32 = 0.0025;

/// So may one with no depth beyond this share of its outline, as far as a projector's shadow reaches.
const MAX_BLIND_OUTLINE: f32 = 0.25;
const SHADOW: f32 = 0.02;
/// The least bulge of a solid that shows two sides, and the most of a bowl's inside.
const SOLID: f32 = 0.1;
const VESSEL: f32 = -0.25;

impl Bodies<'_> {
    fn blind_outline(&self, body: usize) -> f32 {
        let (cells, frame) = (self.cells, self.cells.scene.frame);
        let sides = self.list[body].cells.iter().flat_map(|&cell| AROUND.map(|way| (cell, way)));
        let outline = Vec::from_iter(sides.filter(|&(cell, way)| cells.along(cell, way, 1).is_none()));
        let is_blind = |&&(cell, [right, down]): &&(usize, Way)| {
            let ((x, y), reach) =
                (cells.list[cell].pixel, (SHADOW / frame.camera().footprint(cells.list[cell].point.z)) as isize);
            let beyond = (reach / 2..=reach)
                .map(|count| (x.wrapping_add_signed(right * count), y.wrapping_add_signed(down * count)));
            beyond.filter(|&pixel| frame.camera().rect().contains(pixel)).all(|pixel| frame.depth()[pixel] == 0.0)
        };
        outline.iter().filter(is_blind).count() as f32 / outline.len().max(1) as f32
    }

    /// Each body, with what keeps it from being an object.
    pub fn into_things(self) -> Vec<Thing> {
        let ground = self.ground;
        let surveys: BTreeMap<usize, Survey> = self.numbers().map(|body| (body, self.survey(body))).collect();
        let flaw_of_shape = |cluster: &Cluster| {
            ground.flaw_of_size(cluster).or_else(|| ground.flaw_of_height(cluster, ground.floor_of(cluster)?))
        };
        let flaws: BTreeMap<usize, Option<Flaw>> =
            surveys.iter().map(|(&body, survey)| (body, flaw_of_shape(&survey.cluster))).collect();
        let is_background = |body: &usize| matches!(flaws[body], Some(Flaw::LeavesView | Flaw::TooLarge));
        let stands = |body: usize, survey: &Survey| {
            let (Survey { cluster, borders, .. }, Body { heap, area, shaped_area, .. }) = (survey, &self.list[body]);
            let joins_background = borders.iter().any(|(other, border)| border.contact > 0.0 && is_background(other));
            let Some(floor) = ground.floor_of(cluster) else { return !joins_background };
            let is_in_background = flaws.keys().any(|other| is_background(other) && self.list[*other].heap == *heap);
            // Dark and shiny furniture is measured in scraps, which neither bulge as a solid does nor hold as a bowl does.
            let is_patchwork = self.cells.heaps[*heap].pixels.len() < cluster.pixels.len();
            let is_suspect = is_in_background || is_patchwork || self.blind_outline(body) > MAX_BLIND_OUTLINE;
            let is_solid = !(VESSEL..if is_suspect { 2.0 * SOLID } else { SOLID }).contains(&self.bulge(body))
                || *area > SCRAP_AREA && (!is_suspect || *shaped_area > 0.55 * area);
            let low = heights(cluster, floor).0;
            let is_on = |(other, border): (&usize, &Border)| {
                border.length > 0.1 * survey.outline && (low - heights(&surveys[other].cluster, floor).1).abs() < MAT
            };
            let is_borne = if low >= MAT && (survey.is_seated() || is_solid && borders.iter().any(is_on)) {
                !joins_background
            } else {
                low > -MAT && is_solid && (low < MAT || !is_in_background) && !ground.floats(cluster, floor)
            };
            is_borne
                && (ground.surrounds(cluster, floor, is_in_background)
                    || !is_in_background && ground.surrounds(&self.cells.heaps[*heap], floor, false))
        };
        let thing = |(&body, survey): (&usize, &Survey)| Thing {
            flaw: flaws[&body].or_else(|| (!stands(body, survey)).then_some(Flaw::Floats)),
            sparse: survey.cluster.clone(),
            stride: self.cells.stride,
            heap: self.list[body].heap,
        };
        surveys.iter().map(thing).collect()
    }
}
