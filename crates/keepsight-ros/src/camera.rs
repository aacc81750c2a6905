//! The node's ear: it finds a camera's topics, listens to them, and says which are silent.

use crate::dds::{Delivery, Network, Reader};
use crate::{Error, Names};
use keepsight::{Frame, Origin, ReadOptions};
use keepsight_io::Feed;
use rustdds::SampleIdentity;
use std::time::{Duration, Instant};

/// A driver offers all its topics at once, but discovery brings them one by one.
const SETTLING: Duration = Duration::from_millis(300);
const LONGEST_SETTLING: Duration = Duration::from_secs(2);
const SILENCE: Duration = Duration::from_secs(2);
/// The messages of a topic that may wait while a frame is tracked.
const IMAGES: i32 = 5;
const TRANSFORMS: i32 = 100;

struct Subscription {
    /// As the feed knows it.
    name: String,
    reader: Reader,
    /// `None` for a topic that need not keep coming.
    due: Option<Instant>,
    last: Option<SampleIdentity>,
}

pub struct Camera {
    feed: Feed,
    subscriptions: Vec<Subscription>,
    /// The topics that the user named, and the namespace that others are looked for in first.
    named: Vec<String>,
    namespace: String,
    tf_topics: [String; 2],
    /// What is published, and since when.
    offered: (Vec<(String, String)>, Instant),
    is_chosen: bool,
    start: Instant,
}

impl Camera {
    pub fn new(network: &mut Network, names: &Names, options: &ReadOptions) -> Result<Self, Error> {
        let topic = |flag: &Option<String>, own: &str| match flag.as_deref() {
            Some("none") => flag.clone(),
            Some(name) => Some(names.resolve(name)),
            None => names.remapped(own).or_else(|| names.remapped(&own.replace("colour", "color"))),
        };
        let options = ReadOptions {
            depth: topic(&options.depth, "depth"),
            colour: topic(&options.colour, "colour"),
            depth_info: topic(&options.depth_info, "depth_info"),
            colour_info: topic(&options.colour_info, "colour_info"),
            ..options.clone()
        };
        let (mut subscriptions, tf_topics) = (Vec::new(), ["/tf", "/tf_static"].map(|name| names.resolve(name)));
        for (name, delivery) in
            [("/tf", Delivery::BestEffort(TRANSFORMS)), ("/tf_static", Delivery::Latched(TRANSFORMS))]
        {
            let reader = network.reader(&format!("rt{}", names.resolve(name)), "tf2_msgs/msg/TFMessage", delivery)?;
            subscriptions.push(Subscription { name: name.into(), reader, due: None, last: None });
        }
        let (feed, start) = (Feed::new(&options)?, Instant::now());
        let named =
            [options.depth, options.colour, options.depth_info, options.colour_info].into_iter().flatten().collect();
        let namespace = format!("{}/", names.namespace);
        Ok(Self {
            feed,
            subscriptions,
            named,
            namespace,
            tf_topics,
            offered: (Vec::new(), start),
            is_chosen: false,
            start,
        })
    }

    pub fn origin(&self) -> &Origin {
        self.feed.origin()
    }

    /// Whether the network must be joined again.
    pub fn is_deaf(&self) -> bool {
        self.subscriptions.iter().any(|own| own.reader.is_deaf())
    }

    /// Looks at what is published. Returns what the user should hear, if something is missing.
    pub fn look_round(&mut self, network: &mut Network) -> Result<Option<String>, Error> {
        let mut published = network.published();
        if published.iter().any(|(name, _)| self.tf_topics.contains(name)) {
            self.feed.expect_transforms();
        }
        if self.is_chosen {
            let silent = self.subscriptions.iter().filter(|own| own.due.is_some_and(|due| due < Instant::now()));
            let words = silent.map(|Subscription { name, .. }| {
                let is_offered = published.iter().any(|(other, _)| other == name);
                format!("{name} is silent{}", if is_offered { "" } else { ", and nothing publishes it" })
            });
            return Ok(Some(Vec::from_iter(words).join("; ")).filter(|words| !words.is_empty()));
        }
        published.retain(|(_, kind)| kind.starts_with("sensor_msgs/"));
        if published.iter().any(|(name, kind)| name.starts_with(&self.namespace) && kind.ends_with("Image")) {
            published.retain(|(name, _)| {
                name.starts_with(&self.namespace)
                    || self.named.iter().any(|own| own.split('/').nth(1) == name.split('/').nth(1))
            });
        }
        if published != self.offered.0 {
            self.offered = (published, Instant::now());
        }
        let (offered, steady) = (&self.offered.0, self.offered.1.elapsed());
        if steady < SETTLING {
            return Ok(None);
        }
        let chosen = match self.feed.choose(offered, steady > LONGEST_SETTLING) {
            Ok(chosen) => chosen,
            Err(problem) => {
                return Ok((steady > LONGEST_SETTLING)
                    .then(|| format!("waiting for a camera: domain {} {problem}", network.domain())));
            }
        };
        for (name, kind) in offered.iter().filter(|(name, _)| chosen.contains(name)) {
            let reader = network.reader(&format!("rt{name}"), kind, Delivery::BestEffort(IMAGES))?;
            self.subscriptions.push(Subscription {
                name: name.clone(),
                reader,
                due: Some(Instant::now() + SILENCE),
                last: None,
            });
        }
        self.is_chosen = true;
        Ok(None)
    }

    /// The newest frame of all that has come. After an error it can go on.
    pub fn newest(&mut self) -> Result<Option<Frame>, String> {
        let now_ns = self.start.elapsed().as_nanos() as i64;
        let mut heard = Ok(());
        for own in &mut self.subscriptions {
            while let Some(message) = own.reader.take() {
                let last =
                    own.last.replace(message.identity).filter(|last| last.writer_guid == message.identity.writer_guid);
                let missed = last.map_or(0, |last| {
                    i64::from(message.identity.sequence_number).saturating_sub(last.sequence_number.into()) - 1
                });
                // A calibration need only come once.
                own.due = own.due.filter(|_| !own.name.ends_with("info")).map(|_| Instant::now() + SILENCE);
                heard = heard.and(self.feed.hear(&own.name, message.data, missed.max(0) as u64, now_ns));
            }
        }
        heard.and_then(|()| self.feed.newest(now_ns))
    }
}
