//! One object of a library: its views, and what is derived from them.

use crate::descriptor::{Descriptor, FEATURES, Features};
use crate::published::Gaussians;
use crate::thumbnail::Thumbnail;
use crate::view::{View, as_frame, centroid};
use keepsight_core::random::{self, Rng};
use keepsight_core::{Image, LearnedObject, LearnedView, Portrait, Pose, Vec3, pose};
use nalgebra::{Rotation3, SMatrix};
use rand::RngExt;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// Raise this with any change to [`Index`] or to how it is made. Libraries then derive it again from their views.
const RECIPE: u32 = 1;
/// The most of a view that a practice occluder covers.
const MAX_CUT: f32 = 0.3;

pub(crate) type Scatter = SMatrix<f32, FEATURES, FEATURES>;

/// What is compared of one view before it is verified.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Summary {
    pub features: [f32; FEATURES],
    /// Square roots of the colour ranges, whose Euclidean distance is Hellinger's.
    pub hues: Option<[f32; 8]>,
    pub thumbnail: Thumbnail,
}

impl Summary {
    pub fn of(portrait: &Portrait) -> Self {
        let descriptor = Descriptor::of(portrait);
        let hues = descriptor.colour_ranges.map(|ranges| ranges.map(f32::sqrt));
        Self { features: descriptor.features().into(), hues, thumbnail: Thumbnail::of(portrait) }
    }
}

/// Everything derived from an object's views. It depends on no other object, so adding one redoes nothing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Index {
    pub summaries: Vec<Summary>,
    /// The mean outer product of the errors that a view's features may have.
    scatter: Vec<f32>,
    pub gaussians: Gaussians,
    /// Points of the model that are furthest out, in every direction.
    pub hull: Vec<[f32; 3]>,
}

pub(crate) struct Object {
    pub learned: LearnedObject,
    pub index: Index,
    /// For each view, its rotation from the model's frame.
    pub rotations: Vec<Rotation3<f32>>,
}

impl Object {
    /// Takes the index from the cache, or derives it and renews the cache.
    pub fn new(mut learned: LearnedObject) -> Self {
        let rotation = |view: &LearnedView| pose::rotation(&view.camera_from_model);
        let rotations: Vec<_> = learned.views.iter().map(rotation).collect();
        let cached = postcard::from_bytes::<Index>(&learned.cache).ok().filter(|_| learned.recipe == RECIPE);
        let index = cached.filter(|index| index.describes(learned.views.len())).unwrap_or_else(|| {
            let index = Index::of(&learned.views, &rotations);
            (learned.recipe, learned.cache) = (RECIPE, postcard::to_allocvec(&index).unwrap_or_default());
            index
        });
        Self { learned, index, rotations }
    }

    /// The view whose direction is nearest to that of `camera_from_model`, and the cosine between the two.
    pub fn nearest_view(&self, camera_from_model: &Rotation3<f32>) -> (usize, f32) {
        nearest(self.rotations.iter().enumerate(), &gaze(camera_from_model)).unwrap_or((0, -1.0))
    }

    /// The view that looks most nearly along `gaze`.
    pub fn nearest_gaze(&self, gaze: &Vec3) -> usize {
        nearest(self.rotations.iter().enumerate(), gaze).map_or(0, |(view, _)| view)
    }

    pub fn scatter(&self) -> Scatter {
        Scatter::from_column_slice(&self.index.scatter)
    }
}

/// The direction in which a camera looks, in the model's frame.
pub(crate) fn gaze(camera_from_model: &Rotation3<f32>) -> Vec3 {
    Vec3::new(camera_from_model[(2, 0)], camera_from_model[(2, 1)], camera_from_model[(2, 2)])
}

fn nearest<'a>(rotations: impl Iterator<Item = (usize, &'a Rotation3<f32>)>, to: &Vec3) -> Option<(usize, f32)> {
    rotations.map(|(index, rotation)| (index, gaze(rotation).dot(to))).max_by(|a, b| a.1.total_cmp(&b.1))
}

impl Index {
    fn of(views: &[LearnedView], rotations: &[Rotation3<f32>]) -> Self {
        let summaries: Vec<Summary> = views.par_iter().map(|view| Summary::of(&view.portrait)).collect();
        let neighbour = |view: usize| {
            nearest(rotations.iter().enumerate().filter(|(other, _)| *other != view), &gaze(&rotations[view]))
        };
        let neighbours: Vec<usize> =
            (0..views.len()).map(|view| neighbour(view).map_or(view, |(other, _)| other)).collect();
        // A query is taken from between the stored directions, and may be partly covered. So each view's error is
        // that of a spoiled copy of its neighbour.
        let error = |view: usize| {
            let spoiled = spoiled(&views[neighbours[view]].portrait, &mut random::stream(0, 0, view as u64))?;
            Some(Descriptor::of(&spoiled).features() - Features::from(summaries[view].features))
        };
        let errors: Vec<Features> = (0..views.len()).into_par_iter().step_by(2).filter_map(error).collect();
        let scatter =
            errors.iter().map(|error| error * error.transpose()).sum::<Scatter>() / errors.len().max(1) as f32;
        Self {
            summaries,
            scatter: scatter.as_slice().to_vec(),
            gaussians: Gaussians::learn(views, &neighbours),
            hull: hull(views),
        }
    }

    fn describes(&self, views: usize) -> bool {
        self.summaries.len() == views && self.scatter.len() == FEATURES * FEATURES && self.gaussians.describes(views)
    }
}

/// For each of 26 directions, the point that only a hundredth of all points lie beyond. Recordings have strays.
fn hull(views: &[LearnedView]) -> Vec<[f32; 3]> {
    let in_model = |view: &'_ LearnedView| {
        let model_from_camera = pose::rigid(&view.camera_from_model.inverse());
        Vec::from_iter(view.portrait.points().step_by(11).map(|(_, point)| pose::apply(&model_from_camera, &point)))
    };
    let mut points: Vec<Vec3> = views.iter().flat_map(in_model).collect();
    let directions =
        (0..27).filter(|&n| n != 13).map(|n| Vec3::from([n % 3, n / 3 % 3, n / 9].map(|side| side as f32 - 1.0)));
    let beyond = points.len() / 100;
    let furthest = |direction: Vec3| {
        (!points.is_empty()).then(|| {
            (*points.select_nth_unstable_by(beyond, |a, b| b.dot(&direction).total_cmp(&a.dot(&direction))).1).into()
        })
    };
    directions.filter_map(furthest).collect()
}

/// The portrait taken again by a rolled camera, with one side perhaps cut off.
fn spoiled(portrait: &Portrait, rng: &mut Rng) -> Option<Portrait> {
    let (roll, middle) = (Rotation3::new(Vec3::z() * rng.random_range(-3.2..3.2)), centroid(portrait));
    let along = |point: Vec3| (roll * (point - middle)).x;
    let mut places: Vec<f32> = portrait.points().map(|(_, point)| along(point)).collect();
    places.first()?;
    let cut = (places.len() as f32 * rng.random_range(-MAX_CUT..MAX_CUT)) as usize;
    let limit = *places.select_nth_unstable_by(cut, f32::total_cmp).1;
    let (width, height) = (portrait.camera.width, portrait.camera.height);
    let mask = Image::from_fn(width, height, |x, y| {
        u16::from(portrait.point((x, y)).is_some_and(|point| along(point) >= limit))
    });
    let frame = as_frame(portrait)?
        .with_odometry(Pose::rotation(nalgebra::Vector3::new(1.2, rng.random_range(-1.0..1.0), 0.0)))
        .ok()?;
    Some(View::new(&frame, &mask).sit(0).ok()?.portrait)
}
