//! The pipeline that each frame goes through.

use crate::births::{self, Newcomers};
use crate::camera_motion::CameraMotion;
use crate::jcsd::{CpuScorer, Scorer};
use crate::labels::{Claims, Strangeness};
use crate::search::search;
use crate::track::Track;
use crate::{Method, Settings, published, rescue};
use keepsight_core::random::{self, Rng};
use keepsight_core::{Frame, FrameResult, Id, Image, Model, Pose, Rigid, State, pose};
use keepsight_geometry::{Pixel, Registration, Scene, Support, find_support, standing_clusters};
use rayon::prelude::*;
use std::sync::Arc;
use std::time::Instant;

/// Seconds between sweeps of the whole image for new objects. All other work stays near the known ones.
const SWEEP_INTERVAL: f64 = 0.19;
/// The most objects that one tracker holds.
const MAX_OBJECTS: usize = 256;

/// Why a frame could not be tracked. The tracker is left as it was, and can take the next frame.
#[derive(Debug, thiserror::Error)]
pub enum TrackError {
    /// The frame is older than the one before.
    #[error(
        "the frame's stamp, {now_ns} ns, is earlier than that of the frame before, {before_ns} ns; give frames in order"
    )]
    OutOfOrder {
        /// The earlier frame's stamp.
        before_ns: i64,
        /// This frame's stamp.
        now_ns: i64,
    },
    /// [`Settings::particles`] is outside [`Settings::PARTICLES`].
    #[error("particles is {0}; it must be from {least} to {most}", least = Settings::PARTICLES.start(), most = Settings::PARTICLES.end())]
    Particles(usize),
    /// The mask marks nothing, or too much.
    #[error("the mask marks {0} objects; it must have from 1 to {MAX_OBJECTS} different non-zero values")]
    MaskCount(usize),
    /// An object in the mask cannot be followed.
    #[error("the mask's object {0} has too few pixels with depth to follow; mark more of it, or leave it out")]
    MaskTooSmall(Id),
    /// A mask came after tracking had begun.
    #[error("only the first frame may carry a mask")]
    LateMask,
}

/// What every stage may know of the frame in hand.
pub(crate) struct Moment<'a> {
    pub scene: Scene<'a>,
    pub settings: &'a Settings,
    /// Seconds since the frame before.
    pub elapsed: f64,
    /// Whether this frame is swept for objects.
    pub sweeps: bool,
    pub world_from_camera: Pose,
    number: u64,
    earlier_labels: Option<&'a Image<Id>>,
}

impl Moment<'_> {
    pub fn camera_from(&self, world_from_object: &Pose) -> Rigid {
        pose::rigid(&self.world_from_camera.inv_mul(world_from_object))
    }

    pub fn world_from(&self, camera_from_object: &Rigid) -> Pose {
        self.world_from_camera * pose::precise(camera_from_object)
    }

    /// Whether the frame before gave this pixel to an object other than `id`.
    pub fn was_anothers(&self, pixel: Pixel, id: Id) -> bool {
        self.earlier_labels.is_some_and(|labels| ![0, id].contains(&labels[pixel]))
    }

    /// The random numbers of one of a track's attempts in this frame.
    pub fn rng(&self, id: Id, attempt: usize) -> Rng {
        random::stream(self.settings.seed, u64::from(id) | (attempt as u64) << 16, self.number)
    }
}

/// Finds the objects in a stream of frames, and follows each in 6 DoF.
///
/// It works on rayon's current thread pool, and gives the same result on any number of threads.
pub struct Tracker {
    settings: Settings,
    scorer: Box<dyn Scorer>,
    registration: Registration,
    camera_motion: CameraMotion,
    supports: Vec<Support>,
    tracks: Vec<Track>,
    /// `None` once a mask has said which objects to follow.
    newcomers: Option<Newcomers>,
    last: Option<FrameResult>,
    since_sweep: f64,
}

impl Tracker {
    /// A tracker that has seen nothing yet.
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            scorer: Box::new(CpuScorer::default()),
            registration: Registration::default(),
            camera_motion: CameraMotion::default(),
            supports: Vec::new(),
            tracks: Vec::new(),
            newcomers: Some(Newcomers::default()),
            last: None,
            since_sweep: f64::INFINITY,
        }
    }

    /// Takes the next frame. If the first one carries a mask, only the objects in it are followed, with its values as ids.
    pub fn step(&mut self, frame: &Frame) -> Result<FrameResult, TrackError> {
        // Moves onto the pool once, and not once for each stage.
        rayon::scope(|_| self.step_on_pool(frame))
    }

    fn step_on_pool(&mut self, frame: &Frame) -> Result<FrameResult, TrackError> {
        let start = Instant::now();
        let elapsed = self.check(frame)?;
        let number = self.last.as_ref().map_or(0, |last| last.frame + 1);
        let camera = frame.camera();
        let earlier_labels = self.last.as_ref().map(|last| &*last.labels);
        let earlier_labels =
            earlier_labels.filter(|labels| (labels.width(), labels.height()) == (camera.width, camera.height));
        let sweeps = self.since_sweep + elapsed >= SWEEP_INTERVAL;

        let before = self.camera_motion.world_from_camera();
        let mut scene = Scene { noise: Scene::new(frame, &self.supports).noise, ..Scene::new(frame, &[]) };
        if sweeps {
            self.registration.observe(&scene);
        }
        scene.colour_offset = self.registration.offset();
        let world_from_camera = self.camera_motion.locate(&scene, elapsed);
        let new_from_old = pose::rigid(&world_from_camera.inv_mul(&before));
        let supports = self.follow_supports(frame, &new_from_old, frame.mask().or(earlier_labels), sweeps, number);
        let moment = Moment {
            scene: Scene { colour_offset: scene.colour_offset, ..Scene::new(frame, &supports) },
            settings: &self.settings,
            elapsed,
            sweeps,
            world_from_camera,
            number,
            earlier_labels,
        };
        let mut labels = Image::filled(camera.width, camera.height, 0);
        follow(&mut self.tracks, &moment, &*self.scorer, &mut labels);

        let known = self.tracks.len();
        if let Some(mask) = frame.mask() {
            (self.tracks, self.newcomers) = (tracks_in_mask(&moment, mask)?, None);
        } else if let Some(newcomers) = self.newcomers.as_mut().filter(|_| sweeps) {
            let clusters = standing_clusters(&moment.scene, Some(&labels));
            if self.settings.method == Method::Surface {
                search(&mut self.tracks, &clusters, &moment, &*self.scorer);
            }
            for cluster in if number == 0 { clusters } else { newcomers.admit(clusters, &self.tracks, &moment) } {
                if self.tracks.len() < MAX_OBJECTS {
                    self.tracks.extend(Track::new(self.tracks.len() as Id + 1, &moment, &cluster));
                }
            }
        }
        paint(&self.tracks[known..], &mut labels);
        let at_rest = self.tracks.iter().filter(|track| track.rest.holds()).map(|track| track.id);
        self.camera_motion.remember(&moment.scene, &labels, at_rest.collect());

        let camera_from_world = moment.world_from_camera.inverse();
        let result = FrameResult {
            frame: number,
            stamp_ns: frame.stamp_ns(),
            world_from_camera,
            objects: self.tracks.iter().map(|track| track.result(&camera_from_world)).collect(),
            labels: Arc::new(labels),
            compute_ms: 1e3 * start.elapsed().as_secs_f64(),
        };
        self.since_sweep = if sweeps { 0.0 } else { self.since_sweep + elapsed };
        (self.supports, self.last) = (supports, Some(result.clone()));
        Ok(result)
    }

    /// The surface seen so far of each object, by rising id.
    pub fn models(&self) -> Vec<Model> {
        self.tracks.iter().map(Track::export).collect()
    }

    /// Whether the latest frame showed a plane for objects to stand on.
    pub fn sees_support(&self) -> bool {
        !self.supports.is_empty()
    }

    /// Returns the seconds since the frame before.
    fn check(&self, frame: &Frame) -> Result<f64, TrackError> {
        if !Settings::PARTICLES.contains(&self.settings.particles) {
            return Err(TrackError::Particles(self.settings.particles));
        }
        let Some(last) = &self.last else { return Ok(0.0) };
        let (before_ns, now_ns) = (last.stamp_ns, frame.stamp_ns());
        if now_ns < before_ns {
            return Err(TrackError::OutOfOrder { before_ns, now_ns });
        }
        if frame.mask().is_some() {
            return Err(TrackError::LateMask);
        }
        Ok(now_ns.abs_diff(before_ns) as f64 / 1e9)
    }

    fn follow_supports(
        &self,
        frame: &Frame,
        new_from_old: &Rigid,
        labels: Option<&Image<Id>>,
        sweeps: bool,
        number: u64,
    ) -> Vec<Support> {
        let moved = self.supports.iter().map(|support| support.moved(new_from_old));
        let refitted: Vec<Support> = moved.filter_map(|support| support.refitted(frame, labels)).collect();
        // Until something has been found on it, a plane is only a guess, and a better one may come into view.
        let just_lost = refitted.len() < self.supports.len();
        if just_lost || sweeps && (refitted.is_empty() || self.tracks.is_empty()) {
            return find_support(frame, labels, &mut random::stream(self.settings.seed, 0, number))
                .into_iter()
                .collect();
        }
        refitted
    }
}

/// Pose, labels and model of every known object.
fn follow(tracks: &mut [Track], moment: &Moment, scorer: &dyn Scorer, labels: &mut Image<Id>) {
    match moment.settings.method {
        Method::Surface => rescue::locate(tracks, moment, scorer),
        Method::Jcsd => published::locate(tracks, moment, scorer),
    }
    segment(tracks, moment);
    paint(tracks, labels);
    tracks.par_iter_mut().for_each(|track| match moment.settings.method {
        Method::Surface if track.may_learn() => track.learn(&moment.scene),
        Method::Surface => {}
        Method::Jcsd => published::learn(track, moment),
    });
}

fn segment(tracks: &mut [Track], moment: &Moment) {
    let parts = tracks.iter_mut().filter(|track| track.state == State::Tracked).map(|track| {
        let Track { camera_from_object, model, keyframes, palette, claims, segment, .. } = track;
        (&*claims, (segment, Strangeness { camera_from_object, bounds: model.bounds(), keyframes, palette }))
    });
    let (claims, segments): (Vec<&Claims>, Vec<_>) = parts.unzip();
    segments.into_par_iter().enumerate().for_each(|(index, (segment, strangeness))| {
        let rivals = claims[..index].iter().chain(&claims[index + 1..]).copied();
        let strangeness = (moment.settings.method == Method::Surface).then_some(&strangeness);
        segment.settle(&moment.scene, claims[index], rivals, strangeness);
    });
}

fn paint(tracks: &[Track], labels: &mut Image<Id>) {
    for track in tracks.iter().filter(|track| track.state == State::Tracked) {
        track.segment.paint(&track.claims.patch, track.id, labels);
    }
}

fn tracks_in_mask(moment: &Moment, mask: &Image<Id>) -> Result<Vec<Track>, TrackError> {
    let clusters = births::masked(&moment.scene, mask);
    if !(1..=MAX_OBJECTS).contains(&clusters.len()) {
        return Err(TrackError::MaskCount(clusters.len()));
    }
    let start = |(id, cluster): (Id, Option<_>)| {
        cluster.and_then(|cluster| Track::new(id, moment, &cluster)).ok_or(TrackError::MaskTooSmall(id))
    };
    clusters.into_iter().map(start).collect()
}
