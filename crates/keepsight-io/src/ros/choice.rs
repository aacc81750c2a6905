//! Which topics hold the depth, the colour and their calibration.

use super::calibration::Fact;
use super::images::{self, Content};
use super::{Kind, Message, Topic};
use crate::error::Parsed;
use crate::read::choose::{NONE, best, flags};
use crate::read::recording::ReadOptions;
use std::sync::Arc;

/// Words in the names of images that are neither depth nor colour, whatever their encoding.
const OTHER_IMAGES: [&str; 10] =
    ["ir", "infra", "infra1", "infra2", "infrared", "confidence", "disparity", "mask", "labels", "segmentation"];
const COLOUR: [&str; 3] = ["color", "colour", "rgb"];

fn words(topic: &Topic) -> Vec<String> {
    topic.name.to_lowercase().split(['/', '_']).map(String::from).collect()
}

fn says(topic: &Topic, any: &[&str]) -> bool {
    words(topic).iter().any(|word| any.contains(&word.as_str()))
}

/// How many leading parts two topics' names share.
fn kinship(a: &Topic, b: &Topic) -> usize {
    a.name.split('/').zip(b.name.split('/')).take_while(|(a, b)| a == b).count()
}

/// The part of a name before the stream's own: one for each camera.
fn camera(topic: &Topic) -> Vec<&str> {
    let is_stream = |part: &str| ["depth", "image", "sensor_"].iter().any(|word| part.to_lowercase().contains(word));
    let mut parts = topic.name.split('/');
    parts.next_back();
    parts.take_while(|part| !is_stream(part)).collect()
}

/// A topic, and what is known of its messages.
pub struct Sample {
    pub topic: Arc<Topic>,
    /// One of them. On a network there is none, since listening to every topic would wake every encoder.
    pub message: Option<Message>,
}

impl Sample {
    fn frame(&self) -> Option<&str> {
        let own =
            self.message.as_ref().map(|message| message.open().map(|(header, _)| header.frame).unwrap_or_default());
        self.topic.realsense_stream().or(own)
    }

    fn content(&self) -> Content {
        let by_name = || match self.topic.kind {
            Kind::PointCloud => Content::Cloud,
            _ if !is_about_depth(&self.topic) => Content::Colour,
            Kind::CompressedImage if !says(&self.topic, &["compresseddepth"]) => Content::Neither,
            _ => Content::Depth,
        };
        self.message.as_ref().map_or_else(by_name, images::content)
    }
}

/// Whether its name says "depth" without a colour's name before it, as in rgb_to_depth.
fn is_about_depth(topic: &Topic) -> bool {
    let mut words = words(topic).into_iter().skip(camera(topic).len());
    words.find(|word| word == "depth" || COLOUR.contains(&word.as_str())).is_some_and(|word| word == "depth")
}

fn name<'a>(sample: &&'a Sample) -> &'a str {
    &sample.topic.name
}

/// The images of a camera, and their calibration.
pub type Choice<'a> = (&'a Sample, Option<&'a Sample>);

/// Each topic that could matter.
pub struct Samples(pub Vec<Sample>);

impl Samples {
    fn images(&self) -> impl Iterator<Item = &Sample> {
        self.0
            .iter()
            .filter(|sample| matches!(sample.topic.kind, Kind::Image | Kind::CompressedImage | Kind::PointCloud))
    }

    fn lenses(&self) -> impl Iterator<Item = &Sample> {
        self.0.iter().filter(|sample| Fact::on(&sample.topic) == Some(Fact::Lens))
    }

    fn named<'a>(all: impl Iterator<Item = &'a Sample>, flag: &str, wanted: &str) -> Parsed<&'a Sample> {
        let all = Vec::from_iter(all);
        let found = all.iter().find(|sample| name(sample).trim_start_matches('/') == wanted.trim_start_matches('/'));
        found.copied().ok_or_else(|| format!("has no such messages on {wanted}; {}", flags(flag, all.iter().map(name))))
    }

    /// Depth, and colour if there is any.
    pub fn choose(&self, options: &ReadOptions) -> Parsed<(Choice<'_>, Option<Choice<'_>>)> {
        let depth = self.depth(options.depth.as_deref())?;
        let with_lens = |image, wanted: &Option<String>, flag| {
            let needs_one = options.camera.is_none() && depth.topic.kind != Kind::PointCloud;
            Parsed::Ok((image, needs_one.then(|| self.lens(wanted.as_deref(), flag, image)).transpose()?.flatten()))
        };
        let colour = self.colour(options.colour.as_deref(), depth)?;
        let colour = colour.map(|colour| with_lens(colour, &options.colour_info, "--colour-info-topic")).transpose()?;
        Ok((with_lens(depth, &options.depth_info, "--depth-info-topic")?, colour))
    }

    fn depth(&self, wanted: Option<&str>) -> Parsed<&Sample> {
        const FLAG: &str = "--depth-topic";
        if let Some(wanted) = wanted {
            return Self::named(self.images(), FLAG, wanted);
        }
        // An 8-bit image called depth is chosen last of all, so that the user hears what is wrong with it.
        let fitness = |sample: &&Sample| {
            let (content, is_called_depth) = (sample.content(), says(&sample.topic, &["depth"]));
            let is_possible = content >= Content::Cloud || is_called_depth || sample.topic.kind == Kind::PointCloud;
            (is_possible && !says(&sample.topic, &OTHER_IMAGES))
                .then_some((content.max(Content::Colour), is_called_depth))
        };
        let fittest = self.images().filter_map(|sample| fitness(&sample)).max();
        let fit = Vec::from_iter(self.images().filter(|sample| fittest.is_some() && fitness(sample) == fittest));
        let is_one_camera = fit.windows(2).all(|pair| camera(&pair[0].topic) == camera(&pair[1].topic));
        let rank = |sample: &&Sample| {
            let topic = &*sample.topic;
            let is_registered = says(topic, &["registered", "aligned"]) || says(topic, &COLOUR);
            Some(is_one_camera.then_some((is_registered, topic.kind == Kind::Image, topic.is_rectified())))
        };
        best(fit, rank, name, "depth topic", FLAG)?.ok_or_else(|| {
            format!(
                "has no topic of depth images or organised clouds; {}",
                flags(FLAG, self.images().map(|sample| name(&sample)))
            )
        })
    }

    fn colour(&self, wanted: Option<&str>, depth: &Sample) -> Parsed<Option<&Sample>> {
        const FLAG: &str = "--colour-topic";
        let images = self.images().filter(|sample| sample.topic.kind != Kind::PointCloud);
        match wanted {
            Some(NONE) => return Ok(None),
            _ if depth.topic.kind == Kind::PointCloud => return Ok(None),
            Some(wanted) => return Self::named(images, FLAG, wanted).map(Some),
            None => {}
        }
        let rank = |sample: &&Sample| {
            let (topic, content) = (&*sample.topic, sample.content());
            let is_possible = matches!(content, Content::Colour | Content::Grey)
                && !says(topic, &OTHER_IMAGES)
                && !is_about_depth(topic)
                && !says(topic, &["compresseddepth"]);
            let is_beside = kinship(topic, &depth.topic).min(camera(&depth.topic).len());
            let is_alike = (sample.frame() == depth.frame(), topic.is_rectified() == depth.topic.is_rectified());
            is_possible.then_some((is_beside, content, is_alike, says(topic, &COLOUR), topic.kind == Kind::Image))
        };
        best(images, rank, name, "colour topic", FLAG)
    }

    /// The `CameraInfo` beside an image, or else one in its frame.
    fn lens(&self, wanted: Option<&str>, flag: &str, image: &Sample) -> Parsed<Option<&Sample>> {
        if let Some(wanted) = wanted {
            return Self::named(self.lenses(), flag, wanted).map(Some);
        }
        let rank = |sample: &&Sample| {
            let kinship = kinship(&sample.topic, &image.topic);
            let is_beside = kinship + 1 >= sample.topic.name.split('/').count();
            let is_in_frame = sample.frame().is_some() && sample.frame() == image.frame();
            (is_beside || is_in_frame || sample.frame() == Some("")).then_some((kinship, is_beside, is_in_frame))
        };
        best(self.lenses(), rank, name, "calibration topic", flag)
    }

    /// The RealSense SDK's facts of one kind, about the device or the sensor that gave `image`.
    pub fn facts(&self, fact: Fact, image: &Topic) -> impl Iterator<Item = &Message> {
        let least = if fact == Fact::DepthUnit { 3 } else { 2 };
        self.0
            .iter()
            .filter(move |sample| Fact::on(&sample.topic) == Some(fact) && kinship(&sample.topic, image) >= least)
            .flat_map(|sample| &sample.message)
    }
}
