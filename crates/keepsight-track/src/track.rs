//! One object: its model, its motion, and what the latest frame showed of it.

use crate::jcsd::{Grid, Points};
use crate::labels::{Claims, Keyframes, Palette, Segment};
use crate::motion::{Motion, Rest};
use crate::particles::Particle;
use crate::tracker::Moment;
use keepsight_core::{Id, Model, ModelPoint, ObjectResult, Pose, Rigid, State, Vec3, colour, pose};
use keepsight_geometry::{Cluster, Fit, Prior, Resting, Scene, Sightings, SurfaceModel, align};
use nalgebra::Rotation3;

/// How far a prediction is off after one second, in metres and radians; it shrinks with the root of the time.
const SHIFT_SIGMA: f32 = 0.022;
const TURN_SIGMA: f32 = 0.16;
/// The second shrinks by this factor for an object that has been lying still.
const AT_REST: f32 = 0.3;
/// A pose needs this many surfels behind it.
const MIN_MATCHED: u32 = 10;
/// The least quality and visible fraction at which an object stays tracked.
const KEEP: (f32, f32) = (0.5, 0.08);
/// The same for taking it up again, when a confident mistake is likelier.
const REGAIN: (f32, f32) = (0.85, 0.3);
/// The least quality at which a frame may change the model.
const LEARN_QUALITY: f32 = 0.75;
/// Seconds over which an object's usual quality is averaged.
const QUALITY_MEMORY: f32 = 0.3;

pub struct Track {
    pub id: Id,
    pub state: State,
    pub motion: Motion,
    pub rest: Rest,
    pub resting: Option<Resting>,
    pub model: SurfaceModel,
    pub keyframes: Keyframes,
    pub palette: Palette,
    /// The descriptor, and the revision of the model that it describes.
    pub descriptor: Option<(Grid, u32)>,
    /// Kept from frame to frame by the paper's method only.
    pub particles: Vec<Particle>,
    /// The fit in the last frame in which it was tracked, and the running mean of that fit's quality.
    pub last_fit: Fit,
    pub usual_quality: f32,
    /// Seconds since it was last tracked.
    pub unseen: f64,

    pub camera_from_object: Rigid,
    pub sightings: Sightings,
    pub claims: Claims,
    pub segment: Segment,
}

impl Track {
    /// Starts a track on a cluster, or returns `None` if it has too little surface to follow.
    pub fn new(id: Id, moment: &Moment, cluster: &Cluster) -> Option<Self> {
        let (scene, centroid) = (&moment.scene, cluster.centroid());
        let support = scene.support_under(&centroid);
        let axes = support.map_or_else(Rotation3::identity, |support| upright_axes(&support.up));
        let camera_from_object = Rigid::from_parts(centroid.into(), axes);
        let mut track = Self {
            id,
            state: State::Tracked,
            motion: Motion::at_rest(moment.world_from(&camera_from_object)),
            rest: Rest::at(moment.world_from(&camera_from_object)),
            resting: support.map(|support| Resting::on(support, &camera_from_object)),
            model: SurfaceModel::default(),
            keyframes: Keyframes::default(),
            palette: Palette::default(),
            descriptor: None,
            particles: Vec::new(),
            last_fit: Fit::default(),
            usual_quality: 1.0,
            unseen: 0.0,
            camera_from_object,
            sightings: Sightings::default(),
            claims: Claims::default(),
            segment: Segment::default(),
        };
        track.claims.by_cluster(scene, cluster);
        track.segment.settle(scene, &track.claims, std::iter::empty(), None);
        track.grow(scene);
        track.observe(scene);
        track.last_fit = track.sightings.fit;
        track.refine(scene);
        (track.last_fit.matched >= MIN_MATCHED).then_some(track)
    }

    /// Moves the pose on to where the object should be now.
    pub fn predict(&mut self, moment: &Moment) {
        self.camera_from_object = moment.camera_from(&self.motion.predict(moment.elapsed));
    }

    /// The pose near `start` at which the model fits best.
    pub fn aligned_from(&self, moment: &Moment, start: &Rigid) -> Rigid {
        let root_time = (moment.elapsed as f32).clamp(0.01, 1.0).sqrt();
        let shift_sigma = SHIFT_SIGMA * root_time;
        let turn_sigma = TURN_SIGMA * root_time * if self.rest.holds() { AT_REST } else { 1.0 };
        // The prior is that it has not turned. Were it the prediction, a plain cup's spin would feed on its own noise.
        let camera_from_object =
            Rigid::from_parts(start.translation, moment.camera_from(&self.motion.world_from_object).rotation);
        let prior = Prior { camera_from_object, shift_sigma, turn_sigma, resting: self.resting };
        align(&self.model, &moment.scene, start, &prior)
    }

    /// Holds the model against the frame at the current pose.
    pub fn observe(&mut self, scene: &Scene) {
        self.sightings.observe(&self.model, scene, &self.camera_from_object);
    }

    /// Up to `count` points within `reach` of the model's box that are neither a support's nor another object's.
    pub fn points_near(&self, moment: &Moment, reach: f32, count: usize) -> Points {
        let (scene, bounds) = (&moment.scene, self.model.bounds().grown(reach));
        let (rect, is_near) =
            (bounds.rect(scene.frame.camera(), &self.camera_from_object), bounds.container(&self.camera_from_object));
        // An object fills a small part of the block round its box.
        let near: Vec<_> = (rect.pixels(rect.stride_for(12 * count)))
            .filter_map(|pixel| Some((pixel, scene.frame.point(pixel)?)))
            .filter(|(pixel, point)| {
                is_near(point) && !scene.on_support(point) && !moment.was_anothers(*pixel, self.id)
            })
            .collect();
        let count = count.min(near.len());
        (0..count)
            .map(|index| near[index * near.len() / count])
            .map(|(pixel, point)| (point, scene.rgb(pixel)))
            .collect()
    }

    /// Brings the descriptor up to date with the model.
    pub fn refresh_descriptor(&mut self) {
        let revision = self.model.revision();
        if self.descriptor.as_ref().is_none_or(|(_, described)| *described != revision) {
            self.descriptor = Some((Grid::of(&self.model), revision));
        }
    }

    /// Whether `sightings` are good enough to call the object tracked.
    pub fn accepts(&self, sightings: &Sightings, scene: &Scene) -> bool {
        let (fit, was_tracked) = (&sightings.fit, self.state == State::Tracked);
        let (quality, visible) = if was_tracked { KEEP } else { REGAIN };
        fit.matched >= MIN_MATCHED
            && fit.quality() > quality * self.usual_quality.max(0.85)
            && fit.visible_fraction() > visible
            && (was_tracked || !sightings.is_embedded(scene))
    }

    /// Takes the current pose as measured, or goes back to the last one that was.
    pub fn conclude(&mut self, moment: &Moment, measured: bool) {
        let fit = self.sightings.fit;
        if measured {
            let world_from_object = moment.world_from(&self.camera_from_object);
            self.motion.advance(world_from_object, if self.state == State::Tracked { moment.elapsed } else { 0.0 });
            self.rest.advance(world_from_object, moment.elapsed);
            self.usual_quality +=
                (fit.quality() - self.usual_quality) * (moment.elapsed as f32 / QUALITY_MEMORY).min(1.0);
            (self.state, self.last_fit, self.unseen) = (State::Tracked, fit, 0.0);
            return;
        }
        self.motion = Motion::at_rest(self.motion.world_from_object);
        self.predict(moment);
        self.observe(&moment.scene);
        let fit = self.sightings.fit;
        let is_covered = 4 * fit.hidden > fit.facing && 3 * fit.contradicted < fit.hidden + fit.matched;
        self.state = if is_covered { State::Occluded } else { State::Lost };
        self.unseen += moment.elapsed;
        self.claims.clear(&moment.scene);
    }

    /// Whether the pose is sure enough for the frame to change the model.
    pub fn may_learn(&self) -> bool {
        self.state == State::Tracked && self.sightings.fit.quality() >= LEARN_QUALITY
    }

    /// Takes the object's pixels into its model.
    pub fn learn(&mut self, scene: &Scene) {
        self.refine(scene);
        self.grow(scene);
        self.palette.learn(&self.model, &self.segment.foreign_colours);
    }

    fn refine(&mut self, scene: &Scene) {
        let owns = |pixel| self.claims.patch.find(pixel).is_some_and(|cell| self.segment.is_own(cell));
        self.model.update(scene, &self.camera_from_object, &self.sightings, owns);
    }

    fn grow(&mut self, scene: &Scene) {
        let keyframe = self.keyframes.consider(scene, &self.camera_from_object, &self.claims.patch, &self.segment);
        let spacing = SurfaceModel::spacing_px(scene, self.camera_from_object.translation.z);
        let pixels = self.segment.uncovered(scene, &mut self.claims, spacing);
        self.model.grow(scene, &self.camera_from_object, &pixels, keyframe);
    }

    pub fn result(&self, camera_from_world: &Pose) -> ObjectResult {
        let (bounds, fit) = (self.model.bounds(), &self.sightings.fit);
        let tracked = self.state == State::Tracked;
        ObjectResult {
            id: self.id,
            state: self.state,
            camera_from_object: camera_from_world * self.motion.world_from_object,
            object_from_box: pose::precise(&bounds.object_from_box),
            size: bounds.size.into(),
            visible_fraction: if tracked { fit.visible_fraction() } else { 0.0 },
            fitting_distance: tracked.then(|| fit.fitting_distance()),
        }
    }

    pub fn export(&self) -> Model {
        let points = self.model.established().map(|surfel| ModelPoint {
            position: surfel.position,
            normal: surfel.normal,
            rgb: colour::rounded(&surfel.colour),
        });
        Model { id: self.id, points: points.collect() }
    }
}

/// Axes with z along `up`, and x as near to the camera's as that allows.
fn upright_axes(up: &Vec3) -> Rotation3<f32> {
    let y = up.cross(&Vec3::x()).try_normalize(0.1).unwrap_or_else(|| up.cross(&Vec3::y()).normalize());
    Rotation3::from_basis_unchecked(&[y.cross(up), y, *up])
}
