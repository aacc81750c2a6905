//! From a stream of messages to captures: each depth image with its colour, calibration and pose.

use super::choice::Choice;
use super::tf::{Miss, Tree};
use super::{Kind, Message, Topic, calibration};
use crate::error::Parsed;
use crate::read::calibration::Calibration;
use crate::read::capture::{Capture, Picture, Placement};
use crate::read::depth::Unit;
use crate::read::lens::{Lens, Rig};
use crate::read::origin::{Loss, Origin, Tally};
use crate::read::recording::ReadOptions;
use std::collections::VecDeque;
use std::sync::Arc;

/// Colour may be three quarters of the depth's period away, within these bounds. So a dropped image is not replaced by
/// its neighbour, and a slow camera's sensors need not be in step.
const PAIRING_NS: (u64, u64) = (20_000_000, 125_000_000);
/// A depth image waits for its colour and its pose until this many more have come.
const PATIENCE: usize = 32;
/// A stamp that goes back by less than this is one image out of order. More is a clock that was reset.
const DISORDER_NS: u64 = 1_000_000_000;

/// One camera's images.
pub struct Stream {
    pub images: Arc<Topic>,
    pub info: Option<Arc<Topic>>,
    pub lens: Option<Lens>,
    pub frame: String,
    /// With their stamps.
    waiting: VecDeque<(i64, Message)>,
}

impl From<Choice<'_>> for Stream {
    fn from((images, info): Choice) -> Self {
        let (images, info) = (images.topic.clone(), info.map(|info| info.topic.clone()));
        Self { images, info, lens: None, frame: String::new(), waiting: VecDeque::new() }
    }
}

/// The frame that poses are given in.
struct World {
    frame: String,
    /// The user named it, so even a chain that never moves is odometry.
    is_chosen: bool,
}

pub struct Assembler {
    pub depth: Stream,
    pub colour: Option<Stream>,
    /// Calibration from a file, in place of the messages'.
    given: Option<Rig>,
    pub unit: Unit,
    pub tree: Tree,
    world: Option<World>,
    /// The images' own stamps are of no use, so the time of their arrival stands in.
    pub uses_log_time: bool,
    pub tally: Tally,
    last_depth_ns: Option<i64>,
    period_ns: Option<u64>,
}

impl Assembler {
    pub fn new(depth: Choice, colour: Option<Choice>, options: &ReadOptions, given: Option<Calibration>) -> Self {
        Self {
            depth: depth.into(),
            colour: colour.map(Stream::from),
            given: given.map(|file| file.rig),
            unit: Unit { given: options.depth_scale, stated: given.and_then(|file| file.metres_per_unit) },
            tree: Tree::default(),
            world: None,
            uses_log_time: false,
            tally: Tally::default(),
            last_depth_ns: None,
            period_ns: None,
        }
    }

    /// Notes its topics and the camera's frame.
    pub fn describe(&self, options: &ReadOptions, origin: &mut Origin) {
        (origin.depth, origin.colour) =
            (self.depth.images.name.clone(), self.colour.as_ref().map(|colour| colour.images.name.clone()));
        origin.calibration = self.streams().flat_map(|stream| &stream.info).map(|info| info.name.clone()).collect();
        origin.calibration.dedup();
        origin.camera_frame = Some(self.camera_frame().to_owned()).filter(|frame| !frame.is_empty());
        if self.colour.is_none() && options.colour.is_none() && self.depth.images.kind != Kind::PointCloud {
            origin.notes.push("there is no colour topic, so only depth is used".into());
        }
    }

    /// Gives poses from now on in the `chosen` frame, or else in the root of the camera's tree if it has one.
    pub fn settle_world(&mut self, chosen: Option<&str>, origin: &mut Origin) -> Parsed<()> {
        let (tree, camera) = (&self.tree, self.camera_frame());
        let Some(frame) = chosen.or(tree.root(camera).filter(|root| *root != camera)) else {
            if !tree.is_empty() && tree.root(camera).is_none() {
                origin.notes.push(format!(
                    "the camera's frame, {camera:?}, is not on tf, so its motion is found from the images"
                ));
            }
            return Ok(());
        };
        let moves = tree.moves(frame, camera).ok_or_else(|| {
            format!(
                "no chain leads from --world-frame {frame:?} to the camera's frame, {camera:?}; name a frame of the \
                 camera's tree, or give --ignore-odometry; {}",
                tree.describe()
            )
        })?;
        (origin.world_frame, origin.has_odometry) = (Some(frame.into()), chosen.is_some() || moves);
        self.world = Some(World { frame: frame.into(), is_chosen: chosen.is_some() });
        Ok(())
    }

    fn streams(&self) -> impl Iterator<Item = &Stream> {
        [&self.depth].into_iter().chain(&self.colour)
    }

    /// Its topics of images and calibration.
    pub fn topics(&self) -> impl Iterator<Item = &Arc<Topic>> {
        self.streams().flat_map(|stream| [&stream.images].into_iter().chain(&stream.info))
    }

    /// Forgets all that came before a clock was set back to `stamp_ns`, if one was.
    pub fn allow_for_reset(&mut self, stamp_ns: i64) {
        let horizon = stamp_ns.saturating_add_unsigned(DISORDER_NS);
        if self.last_depth_ns.take_if(|last| *last >= horizon).is_some() {
            self.colour
                .iter_mut()
                .chain([&mut self.depth])
                .for_each(|stream| stream.waiting.retain(|(stamp, _)| *stamp < horizon));
            self.tree.forget_after(horizon);
        }
    }

    /// The frame of the camera that results are given in.
    pub fn camera_frame(&self) -> &str {
        &self.colour.as_ref().unwrap_or(&self.depth).frame
    }

    pub fn is_depth(&self, topic: &Topic) -> bool {
        topic.number == self.depth.images.number
    }

    /// When the oldest depth image that is still waiting was logged.
    pub fn waiting_since_ns(&self) -> Option<i64> {
        self.depth.waiting.front().map(|(_, message)| message.log_ns)
    }

    /// Drops the depth images that were logged before `log_ns`.
    pub fn discard_before(&mut self, log_ns: i64) {
        let count = self.depth.waiting.len();
        self.depth.waiting.retain(|(_, message)| message.log_ns >= log_ns);
        self.tally.add_several(Loss::Overtaken, (count - self.depth.waiting.len()) as u64);
    }

    /// Takes note of a message's calibration, frame or transforms.
    pub fn learn(&mut self, message: &Message) -> Parsed<()> {
        let mut learn = || {
            if message.topic.kind == Kind::Transforms {
                return self.tree.hear(message);
            }
            for stream in self.colour.iter_mut().chain([&mut self.depth]) {
                if stream.info.as_ref().is_some_and(|info| info.number == message.topic.number) {
                    stream.lens = calibration::lens(message)?.or(stream.lens);
                    // Until an image comes, which a live camera's colour may never do, this names the frame.
                    if stream.frame.is_empty() && message.topic.kind == Kind::CameraInfo {
                        stream.frame = message.open()?.0.frame.into();
                    }
                } else if stream.images.number == message.topic.number {
                    message.open()?.0.frame.clone_into(&mut stream.frame);
                }
            }
            Ok(())
        };
        learn().map_err(|problem| message.blame(problem))
    }

    /// Takes the next message. A depth image that `is_picked` is false for only marks the time.
    pub fn push(&mut self, message: Message, is_picked: bool) -> Parsed<()> {
        self.learn(&message)?;
        let stamp_ns = || Parsed::Ok(if self.uses_log_time { message.log_ns } else { message.open()?.0.stamp_ns });
        if self.is_depth(&message.topic) {
            let stamp_ns = stamp_ns()?;
            if self.last_depth_ns.is_some_and(|last| stamp_ns < last && stamp_ns.abs_diff(last) < DISORDER_NS) {
                self.tally.add(Loss::OutOfOrder);
                return Ok(());
            }
            self.period_ns = self.last_depth_ns.replace(stamp_ns).map(|last| last.abs_diff(stamp_ns));
            self.depth.waiting.extend(is_picked.then_some((stamp_ns, message)));
            self.forget();
        } else if let Some(colour) = self.colour.as_mut().filter(|colour| colour.images.number == message.topic.number)
        {
            colour.waiting.push_back((stamp_ns()?, message));
            colour.waiting.drain(..colour.waiting.len().saturating_sub(2 * PATIENCE));
        }
        Ok(())
    }

    /// Drops the colour and the poses that are too old for any depth image still to come.
    fn forget(&mut self) {
        let Some(oldest) = self.depth.waiting.front().map(|(stamp, _)| *stamp).or(self.last_depth_ns) else { return };
        self.tree.forget_before(oldest);
        if let Some(colour) = &mut self.colour {
            colour.waiting.drain(..colour.waiting.partition_point(|(stamp, _)| *stamp <= oldest).saturating_sub(1));
        }
    }

    /// The oldest depth image, once all that it needs has come. With `hurry`, nothing more is waited for.
    pub fn pop(&mut self, hurry: bool) -> Option<Parsed<Capture>> {
        loop {
            let (stamp_ns, may_wait) = (self.depth.waiting.front()?.0, !hurry && self.depth.waiting.len() <= PATIENCE);
            let colour = self.colour_at(stamp_ns, may_wait)?;
            let placed = self.rig(stamp_ns, may_wait).and_then(|rig| Ok((rig, self.placement(stamp_ns, may_wait)?)));
            if placed.is_err() && may_wait {
                return None;
            }
            let depth = Picture::Message(self.depth.waiting.pop_front()?.1);
            let Ok((rig, placement)) = placed else {
                self.tally.add(Loss::NoPose);
                continue;
            };
            if self.colour.is_some() && colour.is_none() {
                self.tally.add(Loss::NoColour);
            }
            let colour = colour.map(Picture::Message);
            return Some(self.check_calibration().map(|()| Capture {
                colour,
                rig,
                unit: self.unit,
                placement,
                ..Capture::new(depth, stamp_ns)
            }));
        }
    }

    /// `None` while a nearer one may yet come.
    fn colour_at(&self, stamp_ns: i64, may_wait: bool) -> Option<Option<Message>> {
        let Some(Stream { waiting, .. }) = &self.colour else { return Some(None) };
        let reach = (self.period_ns.unwrap_or(0) / 4 * 3).clamp(PAIRING_NS.0, PAIRING_NS.1);
        let nearest = waiting.iter().min_by_key(|(stamp, _)| stamp.abs_diff(stamp_ns));
        let nearest = nearest.filter(|(stamp, _)| stamp.abs_diff(stamp_ns) <= reach);
        let has_passed = waiting.back().is_some_and(|(stamp, _)| *stamp >= stamp_ns);
        let is_settled = has_passed && (nearest.is_some() || self.period_ns.is_some());
        (is_settled || !may_wait).then(|| nearest.map(|(_, message)| message.clone()))
    }

    fn placement(&self, stamp_ns: i64, may_wait: bool) -> Result<Placement, Miss> {
        let Some(World { frame, is_chosen }) = &self.world else { return Ok(Placement::Unknown) };
        let pose = self.tree.pose(frame, self.camera_frame(), stamp_ns, may_wait)?;
        // A camera's driver publishes fixed frames of its own, also while the camera is carried about.
        let is_odometry = *is_chosen || self.tree.moves(frame, self.camera_frame()) == Some(true);
        Ok(if is_odometry { Placement::Odometry(pose) } else { Placement::Mount(pose) })
    }

    /// Each camera's lens. Images in one frame share one, if only one is known.
    fn lenses(&self) -> (Option<Lens>, Option<Lens>) {
        let Some(colour) = &self.colour else { return (self.depth.lens, None) };
        let shared = self.depth.lens.or(colour.lens).filter(|_| colour.frame == self.depth.frame);
        (self.depth.lens.or(shared), colour.lens.or(shared))
    }

    /// Whether the pose between the two cameras must come from tf. Two cameras never have the very same lens.
    pub fn needs_extrinsics(&self) -> bool {
        self.given.is_none() && self.camera_frame() != self.depth.frame && self.lenses().0 != self.lenses().1
    }

    fn rig(&self, stamp_ns: i64, may_wait: bool) -> Result<Option<Rig>, Miss> {
        let rig = match (self.given, self.lenses()) {
            (Some(given), _) if self.colour.is_none() => given.depth.into(),
            (Some(given), _) => given,
            (None, (Some(depth), Some(colour))) => {
                match self.tree.pose(self.camera_frame(), &self.depth.frame, stamp_ns, may_wait) {
                    Err(Miss::Unlinked) if !self.needs_extrinsics() => {
                        Rig { depth, colour: Some((colour, Default::default())) }
                    }
                    pose => Rig { depth, colour: Some((colour, pose?)) },
                }
            }
            (None, (Some(depth), None)) => depth.into(),
            (None, (None, _)) => return Ok(None),
        };
        let rig = Rig { colour: rig.colour.or(self.colour.as_ref().map(|_| (rig.depth, Default::default()))), ..rig };
        Ok(Some(rig.rectified(
            self.depth.images.is_rectified(),
            self.colour.as_ref().is_some_and(|colour| colour.images.is_rectified()),
        )))
    }

    /// Says what is missing before depth can be given in the colour camera.
    pub fn check_calibration(&self) -> Parsed<()> {
        const OR_DEPTH_ALONE: &str = ", or use depth alone with --colour-topic none";
        let lacks = |stream: &Stream, flag: &str, or: &str| match &stream.info {
            Some(info) => format!("{} has given no calibration; give --camera FILE{or}", info.name),
            None => format!("has no CameraInfo for {}; give --camera FILE or {flag} TOPIC{or}", stream.images.name),
        };
        let (depth, colour) = (&self.depth.frame, self.camera_frame());
        match (self.lenses(), &self.colour) {
            _ if self.given.is_some() || self.depth.images.kind == Kind::PointCloud => Ok(()),
            ((None, _), _) => Err(lacks(&self.depth, "--depth-info-topic", "")),
            ((_, None), Some(stream)) => Err(lacks(stream, "--colour-info-topic", OR_DEPTH_ALONE)),
            _ if self.needs_extrinsics() && self.tree.moves(colour, depth).is_none() => Err(format!(
                "depth is in the frame {depth:?} and colour in {colour:?}, and nothing links them; give both cameras \
                 with --camera FILE{OR_DEPTH_ALONE}; {}",
                self.tree.describe()
            )),
            _ => Ok(()),
        }
    }
}
