//! Gathering an object's views, from meshes and from recordings.

use crate::belief::Filter;
use crate::evidence::evidence;
use crate::library::Library;
use crate::object::{Object, gaze};
use crate::verify::{Relief, verify};
use crate::view::{FAR, Sitting, View};
use keepsight_core::pose::rotation;
use keepsight_core::{
    Camera, DepthNoise, Frame, Image, LearnedObject, LearnedView, Mesh, Paint, Pose, Vec3, extent, pose,
};
use keepsight_render::{Body, render};
use nalgebra::{Rotation3, UnitQuaternion, Vector3};
use rayon::prelude::*;

/// Directions that a mesh is seen from, about 12 degrees apart.
const DIRECTIONS: usize = 300;
/// The side of those renderings, which are averaged down to portraits.
const RENDERING_PX: usize = 96;
/// A depth camera loses surfaces that slant more than this.
const MIN_FACING: f32 = 0.2;
const MAX_VIEWS: usize = 400;
/// Views of a further source by which it is laid over the first.
const JOINING_VIEWS: usize = 8;

/// Why an object cannot be learned.
#[derive(Debug, thiserror::Error)]
pub enum LearnError {
    /// No view could be used.
    #[error("no source shows a usable view of an object")]
    NoViews,
    /// A further source could not be laid over the first.
    #[error(
        "shares no side with the sources before it, so it cannot be placed in their frame; record one that overlaps"
    )]
    NoOverlap,
}

/// The views of one object so far, all in one model frame.
#[derive(Clone, Debug)]
pub struct Lesson {
    views: Vec<LearnedView>,
    up: Vec3,
    spacing: f32,
}

impl Lesson {
    /// The usual least angle between two views, in radians.
    pub const SPACING: f32 = 0.08;

    /// No views yet, of a model whose z axis is up. A view will be kept if it is `spacing` radians from those before.
    pub fn new(spacing: f32) -> Self {
        Self { views: Vec::new(), up: Vec3::z(), spacing: spacing.max(0.001) }
    }

    /// The views of a mesh from all round. It has colour only if every part has a texture or vertex colours.
    pub fn of_mesh(meshes: &[Mesh], up: Vec3) -> Self {
        let (low, high) = extent(meshes.iter().flat_map(|mesh| mesh.vertices.iter().copied()));
        let (centre, radius) = ((low + high) / 2.0, (high - low).norm() / 2.0);
        let distance = (6.0 * radius).clamp(0.5, 0.9).max(4.0 * radius);
        let camera = Camera::centred(RENDERING_PX, RENDERING_PX, 0.48 * RENDERING_PX as f32 * distance / radius);
        let in_colour = meshes.iter().all(|mesh| !matches!(mesh.paint, Paint::Plain(_)));
        let upright = UnitQuaternion::rotation_between(&up, &Vec3::z()).unwrap_or_default().cast::<f64>();
        let world_from_model = Pose::from_parts((upright * -centre.cast::<f64>()).into(), upright);

        let view = |index: usize| {
            // Fibonacci's spiral spreads points evenly over a sphere.
            let (height, turn) =
                (1.0 - (2 * index + 1) as f64 / DIRECTIONS as f64, index as f64 * 2.399_963_229_728_653);
            let eye =
                Vector3::new(turn.cos(), turn.sin(), 0.0) * (1.0 - height * height).sqrt() + Vector3::z() * height;
            let world_from_camera = pose::world_from_camera_looking(eye * f64::from(distance), Vector3::zeros());
            let camera_from_model = world_from_camera.inv_mul(&world_from_model);
            // The scene is turned so that its light is behind the camera, and every side is lit alike.
            let lit = Pose::from_parts(Default::default(), keepsight_render::world_from_lit_camera());
            let bodies: Vec<_> =
                meshes.iter().map(|mesh| Body { mesh, world_from_mesh: lit * camera_from_model, label: 1 }).collect();
            let seen = render(&bodies, &camera, &lit);
            let mask = Image::from_fn(camera.width, camera.height, |x, y| u16::from(seen.facing[(x, y)] > MIN_FACING));
            let frame = Frame::new(camera, seen.depth.map(|depth| depth.min(FAR)), 0)
                .and_then(|frame| frame.with_odometry(world_from_camera))
                .ok()?;
            let frame = if in_colour { frame.with_colour(seen.colour).ok()? } else { frame };
            Some(learned(View { frame: &frame, mask: &mask, support: None }.sit(0).ok()?, &camera_from_model))
        };
        Self { views: (0..DIRECTIONS).into_par_iter().filter_map(view).collect(), up, spacing: Self::SPACING }
    }

    /// Adds a view if it is usable and from a new direction.
    pub fn add(&mut self, view: &View, camera_from_model: &Pose) {
        self.keep(Vec::from_iter(view.sit(0).map(|sitting| learned(sitting, camera_from_model))));
    }

    fn keep(&mut self, views: Vec<LearnedView>) {
        for view in views {
            let is_apart = |other: &LearnedView| {
                gaze(&rotation(&other.camera_from_model)).angle(&gaze(&rotation(&view.camera_from_model)))
                    > self.spacing
            };
            if self.views.iter().all(is_apart) {
                self.views.push(view);
            }
            // Thinning all of them keeps the sides that come late in a long recording.
            if self.views.len() > MAX_VIEWS {
                self.spacing *= 1.2;
                let all = std::mem::take(&mut self.views);
                self.keep(all);
            }
        }
    }

    /// The number of views.
    pub fn len(&self) -> usize {
        self.views.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.views.is_empty()
    }

    /// Adds the views of another source of the same object, which may have its own frame.
    pub fn join(&mut self, other: Self) -> Result<(), LearnError> {
        let library = Library::of(vec![Object::new(self.clone().finish(String::new())?)]);
        let samples: Vec<&LearnedView> =
            other.views.iter().step_by(other.len().div_ceil(JOINING_VIEWS).max(1)).collect();
        let mut filter = Filter::default();
        for view in &samples {
            let (portrait, world_from_camera) = (view.portrait.clone(), Some(view.camera_from_model.inverse()));
            let (up, noise) = (rotation(&view.camera_from_model) * other.up, DepthNoise::default());
            filter.observe(
                &library,
                &Sitting {
                    portrait,
                    camera_from_portrait: Rotation3::identity(),
                    world_from_camera,
                    up,
                    noise,
                    support: None,
                },
            );
        }
        let last = samples.last().ok_or(LearnError::NoViews)?;
        let found =
            filter.hypotheses.first().map(|best| rotation(&last.camera_from_model).inverse() * best.camera_from_model);

        // Two recordings often share their odometry's frame, which a symmetric object could not show. So that is tried too.
        let fit = |theirs_from_ours: Rotation3<f32>| {
            let matches = samples.iter().filter_map(|view| {
                let relief = Relief::of(&view.portrait, DepthNoise::default(), None)?;
                let found =
                    verify(&relief, &library.objects[0], &(rotation(&view.camera_from_model) * theirs_from_ours))?;
                Some((evidence(&found.mismatch), view.camera_from_model.inv_mul(&found.camera_from_model)))
            });
            let matches: Vec<(f32, Pose)> = matches.collect();
            let best = matches.iter().max_by(|a, b| a.0.total_cmp(&b.0))?.1;
            Some((matches.iter().map(|(nats, _)| nats).sum::<f32>() / matches.len() as f32, best))
        };
        let shared = fit(Rotation3::identity()).map(|(nats, pose)| (nats + 1.0, pose));
        let best = shared.into_iter().chain(found.and_then(fit)).max_by(|a, b| a.0.total_cmp(&b.0));
        let (_, theirs_from_ours) = best.ok_or(LearnError::NoOverlap)?;
        self.keep(
            other
                .views
                .into_iter()
                .map(|view| LearnedView { camera_from_model: view.camera_from_model * theirs_from_ours, ..view })
                .collect(),
        );
        Ok(())
    }

    /// The object, with its descriptors, ready for a library.
    pub fn finish(self, name: String) -> Result<LearnedObject, LearnError> {
        if self.views.is_empty() {
            return Err(LearnError::NoViews);
        }
        Ok(Object::new(LearnedObject { name, up: self.up, views: self.views, recipe: 0, cache: Vec::new() }).learned)
    }
}

fn learned(sitting: Sitting, camera_from_model: &Pose) -> LearnedView {
    LearnedView { camera_from_model: sitting.pose().inv_mul(camera_from_model), portrait: sitting.portrait }
}
