//! The pipeline that each frame goes through.

use crate::background::{Background, Lookout};
use crate::births::{self, Newcomers};
use crate::camera_motion::CameraMotion;
use crate::jcsd::{CpuScorer, Scorer};
use crate::labels::{Claims, Strangeness};
use crate::moment::Moment;
use crate::search::search;
use crate::supports::{Effort, Supports};
use crate::track::Track;
use crate::{Method, Settings, carriage, contact, published, rescue};
use keepsight_core::{Frame, FrameResult, Id, Image, Model, Rigid, State, pose, random};
use keepsight_geometry::{Registration, Scene, standing_clusters};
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

/// Finds the objects in a stream of frames, and follows each in 6 DoF.
pub struct Tracker {
    settings: Settings,
    scorer: Box<dyn Scorer>,
    registration: Registration,
    camera_motion: CameraMotion,
    supports: Supports,
    background: Option<Background>,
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
            supports: Supports::default(),
            background: None,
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
        let earlier = self
            .last
            .as_ref()
            .filter(|last| (last.labels.width(), last.labels.height()) == (camera.width, camera.height));
        let sweeps = self.since_sweep + elapsed >= SWEEP_INTERVAL;

        let before = self.camera_motion.world_from_camera();
        let mut scene = Scene { noise: Scene::new(frame, self.supports.seen()).noise, ..Scene::new(frame, &[]) };
        if sweeps {
            self.registration.observe(&scene);
        }
        scene.colour_offset = self.registration.offset();
        let world_from_camera = self.camera_motion.locate(&scene, elapsed);
        let new_from_old = if world_from_camera == before {
            Rigid::identity()
        } else {
            pose::rigid(&world_from_camera.inv_mul(&before))
        };
        let effort = match (sweeps, self.tracks.is_empty()) {
            (false, _) => Effort::Follow,
            (true, false) => Effort::Sweep,
            (true, true) => Effort::Afresh,
        };
        let rng = &mut random::stream(self.settings.seed, 0, number);
        let supports = self.supports.followed(
            frame,
            &new_from_old,
            frame.mask().or(earlier.map(|earlier| &*earlier.labels)),
            effort,
            rng,
        );
        let (near, room) = (
            supports.near(&self.tracks),
            Scene { colour_offset: scene.colour_offset, ..Scene::new(frame, supports.seen()) },
        );
        let moment = Moment {
            scene: Scene { supports: &near, ..room },
            room,
            settings: &self.settings,
            elapsed,
            sweeps,
            world_from_camera,
            lookout: Lookout::new(self.background.as_ref(), &world_from_camera),
            number,
            earlier,
        };
        if let Some(mask) = frame.mask() {
            (self.tracks, self.newcomers) = (tracks_in_mask(&moment, mask)?, None);
        }
        let labels = follow(&mut self.tracks, self.newcomers.as_mut(), &moment, &*self.scorer);
        let at_rest = self.tracks.iter().filter(|track| track.rest.holds()).map(|track| track.id);
        self.camera_motion.remember(&moment, &labels, at_rest.collect());
        if sweeps {
            let held = self.tracks.iter().filter(|track| track.is_held());
            let hands: Vec<_> = held
                .map(|track| track.model.bounds().grown(contact::HAND_REACH).container(&track.camera_from_object))
                .collect();
            let (is_object, is_hand) = (|pixel| labels[pixel] != 0, |point: &_| hands.iter().any(|holds| holds(point)));
            self.background = Some(moment.lookout.renewed(
                &moment.scene,
                world_from_camera,
                self.since_sweep + elapsed,
                is_object,
                is_hand,
            ));
        }

        let camera_from_world = world_from_camera.inverse();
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

    /// The latest frame with what has been measured on it.
    pub fn scene<'a>(&'a self, latest: &'a Frame) -> Scene<'a> {
        Scene { colour_offset: self.registration.offset(), ..Scene::new(latest, self.supports.seen()) }
    }

    /// Whether the latest frame showed a plane for objects to stand on.
    pub fn sees_support(&self) -> bool {
        !self.supports.seen().is_empty()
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
}

/// Pose, labels and model of every known object, then the missing ones and the new ones.
fn follow(
    tracks: &mut Vec<Track>,
    newcomers: Option<&mut Newcomers>,
    moment: &Moment,
    scorer: &dyn Scorer,
) -> Image<Id> {
    let mut labels = moment.scene.frame.depth().map(|_| 0);
    let method = moment.settings.method;
    if moment.number > 0 {
        match method {
            Method::Surface => rescue::locate(tracks, moment, scorer),
            Method::Jcsd => published::locate(tracks, moment, scorer),
        }
        segment(tracks, moment);
    }
    paint(tracks, &mut labels);

    let wants_clusters = newcomers.is_some() || tracks.iter().any(Track::is_missing);
    let clusters =
        if moment.sweeps && wants_clusters { standing_clusters(&moment.room, Some(&labels)) } else { Vec::new() };
    if method == Method::Surface && search(tracks, &clusters, &labels, moment, scorer) {
        segment(tracks, moment);
        paint(tracks, &mut labels);
    }
    contact::feel(tracks, &labels, moment);
    tracks.par_iter_mut().filter(|_| moment.number > 0).for_each(|track| match method {
        Method::Surface if track.may_learn() => track.learn(&moment.scene),
        Method::Surface if track.state != State::Tracked => carriage::watch(track, &labels, moment),
        Method::Surface => {}
        Method::Jcsd => published::learn(track, moment),
    });

    let known = tracks.len();
    for cluster in
        newcomers.filter(|_| moment.sweeps).map_or(Vec::new(), |newcomers| newcomers.admit(clusters, tracks, moment))
    {
        if tracks.len() < MAX_OBJECTS {
            tracks.extend(Track::new(tracks.len() as Id + 1, moment, &cluster));
        }
    }
    paint(&tracks[known..], &mut labels);
    labels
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
