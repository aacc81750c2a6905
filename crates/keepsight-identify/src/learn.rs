//! Gathering an object's views, from meshes and from recordings.

use crate::belief::Filter;
use crate::evidence::evidence;
use crate::library::Library;
use crate::object::{Object, gaze};
use crate::studio;
use crate::verify::{Relief, verify};
use crate::view::{Sitting, View};
use keepsight_core::pose::rotation;
use keepsight_core::{DepthNoise, LearnedObject, LearnedView, Mesh, Model, Pose, Vec3};
use nalgebra::Rotation3;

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
        Self { views: studio::views_of_mesh(meshes, up), up, spacing: Self::SPACING }
    }

    /// The views of a tracker's model, from the directions in which it was seen.
    pub fn of_model(model: &Model) -> Self {
        Self { views: studio::views_of_model(model), ..Self::new(Self::SPACING) }
    }

    /// Adds a view if it is usable and from a new direction.
    pub fn add(&mut self, view: &View, camera_from_model: &Pose) {
        self.keep(Vec::from_iter(view.sit(0).map(|sitting| sitting.learned(camera_from_model))));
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
