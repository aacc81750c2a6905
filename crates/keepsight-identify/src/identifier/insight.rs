//! What an identifier can show of its latest view.

use super::{Estimator, Identifier, IdentifyMethod};
use crate::descriptor::Descriptor;
use crate::heat::{Graph, Kernel};
use crate::published;
use crate::view::centroid;
use keepsight_core::{Bearing, Image, Insight, Portrait, Rigid, Study, Vec3, pose};
use nalgebra::Rotation3;

impl Identifier {
    /// `None` if the latest view could not be used. It costs about as much as a step.
    pub fn insight(&self) -> Option<Insight> {
        let sitting = self.latest.as_ref()?;
        // Each guess is an object, a direction of gaze in its frame, and a weight among the guesses of that object.
        let guesses: Vec<(usize, Vec3, f32)> = match &self.estimator {
            Estimator::Verified(filter) => filter.guesses(),
            Estimator::Published(sir) => sir.guesses(),
        };
        let mut totals = vec![f32::MIN_POSITIVE; self.library.objects.len()];
        guesses.iter().for_each(|&(object, _, weight)| totals[object] += weight);
        let probability = |&(object, _, weight): &(usize, Vec3, f32)| {
            self.probabilities.get(&object).unwrap_or(&0.0) * weight / totals[object]
        };
        let bearing = |guess: &(usize, Vec3, f32)| {
            let learned = &self.library.objects[guess.0].learned;
            (learned.name.clone(), Bearing::of(&guess.1, &learned.up), probability(guess))
        };
        let of_best = guesses.iter().filter(|guess| Some(guess.0) == self.best());
        let stored = of_best.rev().max_by(|a, b| a.2.total_cmp(&b.2)).map(|&(object, gaze, _)| {
            let object = &self.library.objects[object];
            &object.learned.views[object.nearest_gaze(&gaze)].portrait
        });
        let upright = Rotation3::rotation_between(&Vec3::z(), &sitting.up).unwrap_or_default();
        let portrait_from_spot = pose::precise(&Rigid::from_parts(centroid(&sitting.portrait).into(), upright));
        Some(Insight {
            seen: study(&sitting.portrait, self.settings.method),
            stored: stored.map(|portrait| study(portrait, self.settings.method)),
            bearings: guesses.iter().map(bearing).collect(),
            world_from_spot: sitting.world_from_camera.unwrap_or_default() * sitting.pose() * portrait_from_spot,
        })
    }
}

fn study(portrait: &Portrait, method: IdentifyMethod) -> Study {
    let (graph, profile) = match method {
        IdentifyMethod::Verified => (Graph::of(portrait), Descriptor::of(portrait).profile.map(f32::exp)),
        IdentifyMethod::Pvhk => (Graph::published(portrait), published::pvhk(portrait)),
    };
    let temperatures = Kernel::of(&graph).temperatures(graph.vertices.len(), 1.0);
    // The graph is coarser than the picture, so each pixel blends the vertices near it.
    let blend = |point: Vec3| {
        let weights =
            graph.vertices.iter().map(|vertex| f64::from((vertex.point - point).norm_squared() + 4e-6).powi(-3));
        (weights.clone().zip(&temperatures).map(|(weight, heat)| weight * heat).sum::<f64>() / weights.sum::<f64>())
            as f32
    };
    let heat = Image::from_fn(portrait.camera.width, portrait.camera.height, |x, y| {
        portrait.point((x, y)).map_or(f32::NAN, blend)
    });
    Study { portrait: portrait.clone(), heat, profile: profile.into() }
}
