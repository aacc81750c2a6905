//! A live camera: from messages as they arrive to the newest frame. It opens no socket itself.

use super::assembler::Assembler;
use super::choice::{Sample, Samples};
use super::tf::Tree;
use super::{Dialect, Kind, Message, Topic};
use crate::error::{FileError, Parsed};
use crate::read::calibration::Calibration;
use crate::read::capture::Darkroom;
use crate::read::origin::{Loss, Origin};
use crate::read::recording::ReadOptions;
use bytes::Bytes;
use keepsight_core::Frame;
use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

/// How long a depth image waits for its colour and its pose.
const PATIENCE_NS: i64 = 150_000_000;
/// How long after the first image tf may take to name the camera.
const TF_PATIENCE_NS: i64 = 1_000_000_000;

/// Makes frames of a camera's messages. Times are on any one steady clock.
pub struct Feed {
    options: ReadOptions,
    given: Option<Calibration>,
    /// Transforms that come before the topics are chosen.
    early: Tree,
    assembler: Option<Assembler>,
    topics: HashMap<String, Arc<Topic>>,
    darkroom: Darkroom,
    origin: Origin,
    /// The nanoseconds for which tf is waited for, from the first image; `None` once the world is settled.
    tf_patience_ns: Option<i64>,
    first_image_ns: Option<i64>,
    is_unit_checked: bool,
}

impl Feed {
    /// Topic names in `options` are absolute.
    pub fn new(options: &ReadOptions) -> Result<Self, FileError> {
        let of_tf = |name: &str| (name.into(), Topic::new(usize::MAX, name, "tf2_msgs/TFMessage", Dialect::Cdr).into());
        Ok(Self {
            given: options.camera.as_deref().map(Calibration::read).transpose()?,
            options: options.clone(),
            early: Tree::default(),
            assembler: None,
            topics: ["/tf", "/tf_static"].map(of_tf).into(),
            darkroom: Darkroom::new(Path::new(""), false),
            origin: Origin { format: "ROS 2", ..Origin::default() },
            tf_patience_ns: Some(0),
            first_image_ns: None,
            is_unit_checked: false,
        })
    }

    /// Chooses among the names and types of the topics on offer, and returns the names to listen to. Unless it
    /// `will_make_do`, a camera that lacks its colour or its calibration so far is no choice yet.
    pub fn choose(&mut self, offered: &[(String, String)], will_make_do: bool) -> Result<Vec<String>, String> {
        let topics =
            offered.iter().enumerate().map(|(number, (name, kind))| Topic::new(number, name, kind, Dialect::Cdr));
        let samples = Samples(topics.map(|topic| Sample { topic: topic.into(), message: None }).collect());
        let (depth, colour) = samples.choose(&self.options)?;
        let is_cloud = depth.0.topic.kind == Kind::PointCloud;
        let lenses = colour.iter().chain([&depth]).filter(|(_, lens)| lens.is_some()).count();
        if !(is_cloud || self.given.is_some() || lenses > 0) {
            return Err(format!(
                "has no CameraInfo beside {}; give --depth-info-topic, or --camera FILE",
                depth.0.topic.name
            ));
        }
        let is_whole = (colour.is_some() || self.options.colour.is_some())
            && (self.given.is_some() || lenses > usize::from(colour.is_some()));
        if !(is_whole || will_make_do) {
            return Err(format!("has {} but not all that goes with it yet", depth.0.topic.name));
        }
        let mut assembler = Assembler::new(depth, colour, &self.options, self.given);
        (assembler.tree, assembler.tally) = (std::mem::take(&mut self.early), self.origin.tally.clone());
        self.topics.extend(assembler.topics().map(|topic| (topic.name.clone(), topic.clone())));
        self.assembler = Some(assembler);
        Ok(self
            .topics
            .values()
            .filter(|topic| topic.kind != Kind::Transforms)
            .map(|topic| topic.name.clone())
            .collect())
    }

    /// Says that something publishes transforms, so that the world frame is worth waiting for.
    pub fn expect_transforms(&mut self) {
        self.tf_patience_ns = self.tf_patience_ns.map(|_| TF_PATIENCE_NS);
    }

    /// Takes a message in CDR, from `/tf`, `/tf_static` or a chosen topic. `missed` came before it and never arrived.
    pub fn hear(&mut self, topic: &str, data: Bytes, missed: u64, now_ns: i64) -> Result<(), String> {
        let Some(topic) = self.topics.get(topic).cloned() else { return Ok(()) };
        let message = Message { topic, log_ns: now_ns, data };
        let Some(assembler) = &mut self.assembler else { return self.early.hear(&message) };
        if assembler.is_depth(&message.topic) {
            self.first_image_ns.get_or_insert(now_ns);
            self.origin.tally.add_several(Loss::NotReceived, missed);
            assembler.allow_for_reset(message.open().map_err(|problem| message.blame(problem))?.0.stamp_ns);
        }
        assembler.push(message, true)
    }

    /// The newest frame that is complete. Older ones are dropped and counted. After an error it can go on.
    pub fn newest(&mut self, now_ns: i64) -> Result<Option<Frame>, String> {
        let Some(assembler) = self.assembler.as_mut().filter(|assembler| assembler.waiting_since_ns().is_some()) else {
            return Ok(None);
        };
        let is_overdue =
            |assembler: &Assembler| assembler.waiting_since_ns().is_some_and(|since| now_ns - since > PATIENCE_NS);
        let settled = match self.tf_patience_ns {
            None => assembler.check_calibration(),
            Some(patience_ns) => {
                let is_early = self.first_image_ns.is_some_and(|first| now_ns - first < patience_ns);
                settle(assembler, &self.options, is_early, &mut self.origin)
            }
        };
        if let Err(problem) = settled {
            let is_overdue = is_overdue(assembler);
            assembler.discard_before(now_ns - PATIENCE_NS);
            return if is_overdue && !problem.is_empty() { Err(problem) } else { Ok(None) };
        }
        self.tf_patience_ns = None;
        let mut newest = None;
        while let Some(capture) = assembler.pop(is_overdue(assembler)) {
            self.origin.tally.add_several(Loss::Overtaken, newest.replace(capture?).is_some().into());
        }
        let Some(capture) = newest else { return Ok(None) };
        let developed =
            self.darkroom.develop(&capture).and_then(|developed| developed.checked(&mut self.is_unit_checked));
        developed.map(|developed| Some(developed.frame)).map_err(|error| error.problem)
    }

    /// The topics and frames, once there has been a frame, and what has been lost.
    pub fn origin(&self) -> &Origin {
        &self.origin
    }
}

/// Settles the frames, or says what is still missing. That is empty where there is nothing to tell the user.
fn settle(assembler: &mut Assembler, options: &ReadOptions, is_early: bool, origin: &mut Origin) -> Parsed<()> {
    assembler.check_calibration()?;
    if !options.ignore_odometry {
        let chosen = options.world_frame.as_deref().map(|frame| frame.trim_start_matches('/'));
        if is_early && chosen.is_none() && assembler.tree.root(assembler.camera_frame()).is_none() {
            return Err(String::new());
        }
        assembler.settle_world(chosen, origin)?;
    }
    assembler.describe(options, origin);
    Ok(())
}
