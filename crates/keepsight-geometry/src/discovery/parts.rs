//! Putting pieces back together. A piece is an object only if it could be a solid that stands by itself.

use super::bodies::{Bodies, Border, Survey};
use super::ground::{MAT, heights};

/// A piece with less area or width than this is a scrap of whatever it is next to.
const MIN_AREA: f32 = 0.0008;
const MIN_WIDTH: f32 = 0.011;
/// So is one that is not this many times the depth's noise across.
const MIN_SIGMAS: f32 = 11.0;
/// The bulge below which a piece is hollow, and below which it is flat.
const HOLLOW: f32 = -0.12;
const FLAT: f32 = 0.05;
/// A vessel's inside and outside are seen within this distance of each other, and reach the same height to this much.
const RIM_GAP: f32 = 0.06;
const RIM_HEIGHT: f32 = 0.012;
/// A solid stands before its surroundings along at least this share of its outline.
const MIN_OWN_OUTLINE: f32 = 0.15;
/// The roundness above which a piece is no box.
const ROUND: f32 = 0.18;
/// How smoothly, and in how like a colour, a limb must run into its body.
const CONTINUITY: f32 = 0.93;

/// A body beside its likeliest neighbour.
struct Pair<'a> {
    survey: &'a Survey,
    body: usize,
    other: usize,
    border: &'a Border,
    likeness: f32,
}

impl Bodies<'_> {
    /// Joins each body that is only a part to its whole, the smallest first.
    pub fn attach_parts(&mut self) {
        let mut waiting = Vec::from_iter(self.numbers());
        waiting.sort_by(|&a, &b| self.list[b].area.total_cmp(&self.list[a].area));
        while let Some(body) = waiting.pop() {
            let Some(whole) = self.whole_of(body) else { continue };
            self.join(body, whole);
            waiting.retain(|&other| other != whole);
            waiting.insert(waiting.partition_point(|&other| self.list[other].area > self.list[whole].area), whole);
        }
    }

    fn whole_of(&self, body: usize) -> Option<usize> {
        let survey = &self.survey(body);
        let near = survey
            .borders
            .iter()
            .filter(|(other, border)| self.list[**other].heap == self.list[body].heap || border.contact > 0.0);
        let pairs = Vec::from_iter(near.map(|(&other, border)| Pair {
            survey,
            body,
            other,
            border,
            likeness: self.likeness(body, other),
        }));
        let tie = |pair: &&Pair| {
            (pair.border.contact + pair.border.same_paint + 0.1 * pair.border.length) * (0.3 + pair.likeness)
        };
        let best = pairs.iter().max_by(|a, b| tie(a).total_cmp(&tie(b)));
        let noise = self.cells.scene.noise.sigma(survey.cluster.centroid().z);
        if self.list[body].area < MIN_AREA.max((MIN_SIGMAS * noise).powi(2)) || self.width(body) < MIN_WIDTH {
            let in_heap = self.cells.of_heap(self.list[body].heap);
            return best.map(|pair| pair.other).or_else(|| Some(self.nearest(body, in_heap).first()?.1));
        }
        let is_part = |pair: &&Pair| survey.own_outline < MIN_OWN_OUTLINE || self.hangs(pair) || self.is_face(pair);
        let joined = best.filter(is_part).or_else(|| pairs.iter().find(|pair| self.runs_into(pair)));
        joined.map(|pair| pair.other).or_else(|| self.outside_of(body))
    }

    /// A handle or a cap: it is small and in the colour of what it touches; or it stands on nothing, and is small or
    /// over the air.
    fn hangs(&self, &Pair { survey, body, other, border, likeness }: &Pair) -> bool {
        let floor = self.ground.floor_of(&survey.cluster);
        let is_borne = survey.is_seated() || floor.is_some_and(|floor| heights(&survey.cluster, floor).0 < MAT);
        let is_stuck_on = border.contact > 0.3 * survey.borders.values().map(|border| border.length).sum::<f32>()
            || likeness > 0.5 && border.length > 0.3 * survey.outline && self.bulge(body) < FLAT;
        let is_over_air =
            || border.contact > 0.0 && floor.is_some_and(|floor| self.ground.floats(&survey.cluster, floor));
        let is_small = self.list[body].area < 0.3 * self.list[other].area;
        is_small && border.contact > 0.0 && likeness > 0.9 || !is_borne && (is_small && is_stuck_on || is_over_air())
    }

    /// A sunken lid or a dent: flat, in its neighbour's colours, and framed by it.
    fn is_face(&self, &Pair { survey, body, border, likeness, .. }: &Pair) -> bool {
        border.contact > 0.0
            && border.length > 0.25 * survey.outline
            && likeness > 0.6
            && !survey.is_seated()
            && self.bulge(body) < FLAT
    }

    /// A drill's grip: two round solids that only touch leave a deep groove, but a limb runs into its body all across.
    fn runs_into(&self, &Pair { body, other, border, likeness, .. }: &Pair) -> bool {
        let [same_paint, smoothness] = [border.same_paint, border.smoothness].map(|sum| sum / border.contact);
        let is_full_contact = border.contact > 0.6 * border.length;
        let is_round = || self.roundness(body).max(self.roundness(other)) > ROUND;
        let is_limb =
            is_full_contact && likeness > 0.35 && smoothness + 0.35 * same_paint + 0.25 * likeness > CONTINUITY;
        let is_one_paint = likeness > 0.8 && smoothness > 0.5;
        let is_one_face = likeness > 0.8 && smoothness + 0.35 * same_paint > 0.95;
        // Motion mends a wrong join sooner than a wrong cut, so a narrow neck counts too if nothing speaks against it.
        let is_neck = || {
            let [own, theirs] = [body, other].map(|piece| self.roundness(piece));
            border.contact >= 4.0
                && likeness > 0.45
                && smoothness + 0.35 * same_paint > 0.6
                && own.min(theirs) > ROUND
                && own.max(theirs) > 2.5 * ROUND
        };
        let is_lining = || {
            is_full_contact
                && likeness > 0.45
                && smoothness > 0.65
                && self.bulge(body) < HOLLOW
                && self.list[body].area < self.list[other].area / 2.0
        };
        border.contact * self.cells.pitch(self.list[body].cells[0]) > 1.3 * self.width(body)
            && (is_one_face || (is_limb || is_one_paint) && is_round() || is_lining())
            || is_neck()
    }

    /// If a body is the inside of a vessel, the outside: it is nearer to the camera, and has the same rim or colour.
    fn outside_of(&self, body: usize) -> Option<usize> {
        if self.bulge(body) > HOLLOW {
            return None;
        }
        let (inside, up) = (self.cluster(body), self.ground.up());
        let rim = |cluster: &crate::Cluster| cluster.points.iter().map(|point| up.dot(point)).fold(f32::MIN, f32::max);
        let is_outside = |other: &usize| {
            let (outside, likeness) = (self.cluster(*other), self.likeness(body, *other));
            let across = (outside.centroid() - inside.centroid()).dot(&up.cross(&inside.centroid()).normalize()).abs();
            let is_in_front = outside.centroid().norm() < inside.centroid().norm() && across < 0.4 * inside.radius();
            let has_its_rim = (rim(&outside) - rim(&inside)).abs() < RIM_HEIGHT;
            has_its_rim && (is_in_front || likeness > 0.85)
                || likeness > 0.75
                    && (outside.centroid() - inside.centroid()).norm() < inside.radius().max(outside.radius())
        };
        let near =
            self.nearest(body, 0..self.cells.list.len()).into_iter().take_while(|(distance, _)| *distance < RIM_GAP);
        near.map(|(_, other)| other).find(is_outside)
    }

    /// The other bodies that have some of these cells, each with about its distance, the nearest first.
    fn nearest(&self, body: usize, among: std::ops::Range<usize>) -> Vec<(f32, usize)> {
        let (own, list) = (&self.list[body].cells, &self.cells.list);
        let some = Vec::from_iter(own.iter().step_by(own.len() / 32 + 1).map(|&cell| list[cell].point));
        let mut squares = std::collections::BTreeMap::<usize, f32>::new();
        for cell in among.clone().step_by(among.len() / 1000 + 1).filter(|&cell| self.owners[cell] != body) {
            let least = squares.entry(self.owners[cell]).or_insert(f32::MAX);
            *least = some.iter().map(|point| (list[cell].point - point).norm_squared()).fold(*least, f32::min);
        }
        let mut nearest = Vec::from_iter(squares.into_iter().map(|(other, square)| (square.sqrt(), other)));
        nearest.sort_by(|a, b| a.0.total_cmp(&b.0));
        nearest
    }
}
