//! Opening a bag: a look at its first messages settles how all of it is read.

use super::assembler::Assembler;
use super::calibration::{self, Fact};
use super::choice::{Sample, Samples};
use super::{Kind, Message, Topic};
use crate::error::{About, FileError, Parsed, Result};
use crate::read::ahead::Workers;
use crate::read::bag::{Bag, Container};
use crate::read::calibration::Calibration;
use crate::read::origin::Origin;
use crate::read::recording::{Opened, ReadOptions};
use std::path::{Path, PathBuf};
use std::sync::Arc;

const SECOND_NS: i64 = 1_000_000_000;
/// So much of `/tf` shows the tree's root. For a chain that has not moved by then, more is read.
const ROOT_NS: i64 = SECOND_NS;
const MOTION_NS: i64 = 5 * SECOND_NS;

pub fn open(
    path: &Path,
    files: &[PathBuf],
    options: &ReadOptions,
    given: Option<Calibration>,
    workers: &Workers,
) -> Result<Opened> {
    let bag = Arc::new(Bag::open(files)?);
    let cut = bag.cut_files().map(|file| {
        let name = file.file_name().unwrap_or_default().display();
        format!("{name} was cut off, as by a crash; its whole frames are read")
    });
    let mut origin = Origin { notes: cut.collect(), ..Origin::default() };
    let (samples, seconds) = first_messages(&bag, workers)?;
    let planned = plan(&samples, &seconds, options, given, &mut origin);
    let (mut assembler, start_ns) = planned
        .map_err(|problem| Vec::from_iter(origin.notes.iter().chain([&problem]).cloned()).join("\n"))
        .about(path)?;

    // The RealSense SDK's own /tf_static only repeats its extrinsics.
    let has_tf = assembler.depth.images.realsense_stream().is_none() && (!options.ignore_odometry || given.is_none());
    let is_tf = |topic: &Topic| has_tf && topic.kind == Kind::Transforms;
    let chosen =
        options.world_frame.as_deref().filter(|_| !options.ignore_odometry).map(|frame| frame.trim_start_matches('/'));
    let mut transforms = bag.messages(is_tf, workers);
    while let Some(message) = transforms.next().transpose()? {
        assembler.learn(&message).about(path)?;
        let elapsed_ns = message.log_ns.saturating_sub(start_ns);
        if !message.topic.name.ends_with("_static") && has_seen_enough(&assembler, chosen, elapsed_ns) {
            transforms.forget(&message.topic);
        }
    }
    assembler.check_calibration().about(path)?;
    if !options.ignore_odometry && (has_tf || chosen.is_some()) {
        assembler.settle_world(chosen, &mut origin).about(path)?;
    }
    origin.format = match bag.container() {
        _ if assembler.depth.images.realsense_stream().is_some() => "RealSense recording",
        Some(Container::Ros1) => "ROS 1 bag",
        Some(Container::Sqlite) => "ROS 2 bag in SQLite",
        _ => "MCAP",
    };
    assembler.tally = origin.tally.clone();

    let count = bag.counts[assembler.depth.images.number];
    let (picks, path) = (options.frames.of(count), path.to_owned());
    let (mut messages, mut position) = (
        Some(bag.messages(|topic| is_tf(topic) || assembler.topics().any(|own| own.number == topic.number), workers)),
        0,
    );
    let mut failure = None;
    let captures = std::iter::from_fn(move || {
        loop {
            if let Some(capture) = assembler.pop(messages.is_none()) {
                return Some(capture.about(&path));
            }
            let is_done = position >= picks.end && assembler.waiting_since_ns().is_none();
            let Some(source) = messages.as_mut().filter(|_| !is_done) else { return failure.take().map(Err) };
            let pushed = source.next().map(|message| {
                let message = message?;
                let is_picked = picks.contains(position);
                position += usize::from(assembler.is_depth(&message.topic));
                assembler.push(message, is_picked).about(&path)
            });
            // The frames that came before a damaged place are still given.
            if !matches!(pushed, Some(Ok(()))) {
                (messages, failure) = (None, pushed.and_then(Result::err));
            }
        }
    });
    Ok(Opened { count, captures: Box::new(captures), origin })
}

/// The first message of each topic that could matter, and the second of each topic of images.
fn first_messages(bag: &Arc<Bag>, workers: &Workers) -> std::result::Result<(Samples, Vec<Message>), FileError> {
    let is_image = |topic: &Topic| matches!(topic.kind, Kind::Image | Kind::CompressedImage | Kind::PointCloud);
    let mut messages = bag.messages(|topic| is_image(topic) || Fact::on(topic).is_some(), workers);
    let (mut firsts, mut seconds, mut seen) = (Vec::new(), Vec::new(), vec![false; bag.topics.len()]);
    loop {
        let message = match messages.next() {
            Some(Err(error)) if firsts.is_empty() => return Err(error),
            Some(Ok(message)) => message,
            // Damage further on is told when the reading gets there.
            _ => return Ok((Samples(firsts), seconds)),
        };
        let is_second = std::mem::replace(&mut seen[message.topic.number], true);
        if is_second || !is_image(&message.topic) {
            messages.forget(&message.topic);
        }
        if is_second {
            seconds.push(message)
        } else {
            firsts.push(Sample { topic: message.topic.clone(), message: Some(message) })
        }
    }
}

/// Returns an assembler that knows the calibration, and the log time of the first depth image.
fn plan(
    samples: &Samples,
    seconds: &[Message],
    options: &ReadOptions,
    given: Option<Calibration>,
    origin: &mut Origin,
) -> Parsed<(Assembler, i64)> {
    let (depth, colour) = samples.choose(options)?;
    let mut assembler = Assembler::new(depth, colour, options, given);
    let chosen = colour.iter().chain([&depth]).flat_map(|(images, lens)| lens.iter().chain([images]));
    chosen.flat_map(|sample| &sample.message).try_for_each(|message| assembler.learn(message))?;
    let (depth, colour) =
        (depth.0.message.as_ref().ok_or("has no depth")?, colour.and_then(|(images, _)| images.message.as_ref()));

    for message in samples.facts(Fact::Extrinsics, &depth.topic) {
        let pose = calibration::extrinsics(message).map_err(|problem| message.blame(problem))?;
        let (reference, stream) = (message.topic.name.rsplit('/').next(), message.topic.realsense_stream());
        assembler.tree.add(reference.unwrap_or_default(), stream.unwrap_or_default(), None, pose.inverse());
    }
    let own_unit = samples.facts(Fact::DepthUnit, &depth.topic).find(|_| options.depth_scale.is_none());
    let own_unit =
        own_unit.map(|message| calibration::metres_per_unit(message).map_err(|problem| message.blame(problem)));
    assembler.unit.stated = own_unit.transpose()?.or(assembler.unit.stated);

    let stamp = |message: &Message| message.open().map(|(header, _)| header.stamp_ns).unwrap_or(0);
    let is_unstamped = |first: &Message| {
        stamp(first) == 0
            && seconds.iter().any(|second| second.topic.number == first.topic.number && stamp(second) == 0)
    };
    let is_on_another_clock = |colour: &Message| {
        stamp(colour).abs_diff(stamp(depth)) > 2 * SECOND_NS as u64
            && colour.log_ns.abs_diff(depth.log_ns) < SECOND_NS as u64
    };
    assembler.uses_log_time =
        is_unstamped(depth) || colour.is_some_and(|colour| is_unstamped(colour) || is_on_another_clock(colour));
    if assembler.uses_log_time {
        origin.notes.push("the images are unstamped or on different clocks, so the times of recording are used".into());
    }
    assembler.describe(options, origin);
    Ok((assembler, depth.log_ns))
}

fn has_seen_enough(assembler: &Assembler, chosen: Option<&str>, elapsed_ns: i64) -> bool {
    let (tree, camera) = (&assembler.tree, assembler.camera_frame());
    match chosen {
        _ if elapsed_ns < 0 || assembler.needs_extrinsics() && tree.moves(camera, &assembler.depth.frame).is_none() => {
            false
        }
        Some(world) => tree.moves(world, camera).is_some(),
        None if elapsed_ns < ROOT_NS => false,
        None => elapsed_ns > MOTION_NS || tree.root(camera).and_then(|root| tree.moves(root, camera)) == Some(true),
    }
}
