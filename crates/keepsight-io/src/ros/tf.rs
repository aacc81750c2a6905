//! The tree of frames that `/tf` and `/tf_static` describe.

use super::Message;
use crate::error::Parsed;
use keepsight_core::Pose;
use std::collections::{BTreeMap, VecDeque};

/// A moving link's last pose is taken to hold for this long before and after its samples.
const HOLD_NS: u64 = 100_000_000;
/// Ten seconds at a kilohertz.
const MAX_SAMPLES: usize = 10_000;

/// Why there is no pose.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Miss {
    /// No chain joins the two frames.
    Unlinked,
    /// A link has no sample near that time.
    NoSample,
}

struct Link {
    parent: String,
    /// `parent_from_child` by rising stamp; never empty.
    samples: VecDeque<(i64, Pose)>,
    is_static: bool,
    /// Many nodes repeat a fixed pose on `/tf`. This one has changed.
    moves: bool,
}

impl Link {
    /// With `may_wait`, a stamp past the last sample is not guessed at.
    fn at(&self, stamp_ns: i64, may_wait: bool) -> Option<Pose> {
        let next = self.samples.partition_point(|(stamp, _)| *stamp < stamp_ns);
        let holds = |&(stamp, pose): &(i64, Pose)| (!self.moves || stamp.abs_diff(stamp_ns) <= HOLD_NS).then_some(pose);
        match (next.checked_sub(1).map(|last| &self.samples[last]), self.samples.get(next)) {
            _ if self.is_static => Some(self.samples[0].1),
            (Some((from_ns, from)), Some((to_ns, to))) if *to_ns > stamp_ns && from != to => {
                let share = (stamp_ns - from_ns) as f64 / (to_ns - from_ns) as f64;
                Some(from.try_lerp_slerp(to, share, 1e-12).unwrap_or(*from))
            }
            (Some(_), Some((_, pose))) => Some(*pose),
            (None, first) => holds(first?),
            (Some(last), None) => holds(last).filter(|_| !may_wait),
        }
    }
}

#[derive(Default)]
pub struct Tree {
    /// By the child's name.
    links: BTreeMap<String, Link>,
}

impl Tree {
    pub fn hear(&mut self, message: &Message) -> Parsed<()> {
        let transforms = message.wire()?.list(|wire| Ok((wire.header()?, wire.frame()?, wire.transform()?)))?;
        let is_static = message.topic.name.ends_with("_static");
        for (header, child, pose) in transforms {
            pose.into_iter()
                .for_each(|pose| self.add(header.frame, child, (!is_static).then_some(header.stamp_ns), pose));
        }
        Ok(())
    }

    /// A pose without a stamp holds for ever.
    pub fn add(&mut self, parent: &str, child: &str, stamp_ns: Option<i64>, parent_from_child: Pose) {
        let sample = (stamp_ns.unwrap_or(0), parent_from_child);
        match self.links.get_mut(child).filter(|link| link.parent == parent && !link.is_static && stamp_ns.is_some()) {
            Some(link) => {
                link.moves |= link.samples[0].1 != parent_from_child;
                if let Err(place) = link.samples.binary_search_by_key(&sample.0, |(stamp, _)| *stamp) {
                    link.samples.insert(place, sample);
                }
                link.samples.drain(..link.samples.len().saturating_sub(MAX_SAMPLES));
            }
            None if parent == child => {}
            None => {
                let link = Link {
                    parent: parent.into(),
                    samples: [sample].into(),
                    is_static: stamp_ns.is_none(),
                    moves: false,
                };
                self.links.insert(child.into(), link);
            }
        }
    }

    /// Drops the samples that no time from `stamp_ns` on needs.
    pub fn forget_before(&mut self, stamp_ns: i64) {
        for link in self.links.values_mut() {
            link.samples.drain(..link.samples.partition_point(|(stamp, _)| *stamp <= stamp_ns).saturating_sub(1));
        }
    }

    /// Drops the samples from a clock that has since been set back.
    pub fn forget_after(&mut self, stamp_ns: i64) {
        self.links.retain(|_, link| {
            link.samples.retain(|(stamp, _)| link.is_static || *stamp < stamp_ns);
            !link.samples.is_empty()
        });
    }

    /// `frame`, its parent, and so on to the root. A loop is followed once round.
    fn ancestors<'a>(&'a self, frame: &'a str) -> impl Iterator<Item = &'a str> {
        let parent = |frame: &&str| self.links.get(*frame).map(|link| link.parent.as_str());
        std::iter::successors(Some(frame), parent).take(self.links.len() + 1)
    }

    /// `None` if the frame is not in the tree.
    pub fn root<'a>(&'a self, frame: &'a str) -> Option<&'a str> {
        let is_known = self.links.contains_key(frame) || self.links.values().any(|link| link.parent == frame);
        self.ancestors(frame).last().filter(|_| is_known)
    }

    /// The links up from each of two frames to where they meet.
    fn chain(&self, frames: [&str; 2]) -> Option<[Vec<&Link>; 2]> {
        let others: std::collections::HashSet<_> = self.ancestors(frames[1]).collect();
        let common = self.ancestors(frames[0]).find(|frame| others.contains(frame))?;
        Some(frames.map(|from| {
            self.ancestors(from).take_while(|frame| *frame != common).map(|frame| &self.links[frame]).collect()
        }))
    }

    /// Whether anything between two frames has moved; `None` if they are not linked.
    pub fn moves(&self, target: &str, source: &str) -> Option<bool> {
        Some(self.chain([target, source])?.iter().flatten().any(|link| link.moves))
    }

    /// `target_from_source`.
    pub fn pose(&self, target: &str, source: &str, stamp_ns: i64, may_wait: bool) -> Result<Pose, Miss> {
        let [to_target, to_source] = self.chain([target, source]).ok_or(Miss::Unlinked)?.map(|links| {
            links.iter().try_fold(Pose::identity(), |pose, link| Some(link.at(stamp_ns, may_wait)? * pose))
        });
        to_target.zip(to_source).map(|(target, source)| target.inv_mul(&source)).ok_or(Miss::NoSample)
    }

    pub fn is_empty(&self) -> bool {
        self.links.is_empty()
    }

    /// Each tree's frames, for an error message.
    pub fn describe(&self) -> String {
        const MAX_NAMED: usize = 200;
        let mut trees = BTreeMap::<&str, Vec<&str>>::new();
        for frame in self.links.keys().take(MAX_NAMED) {
            trees.entry(self.ancestors(frame).last().unwrap_or(frame)).or_default().push(frame);
        }
        let lines = trees.iter().map(|(root, frames)| format!("\n  {root}, and under it: {}", frames.join(", ")));
        if trees.is_empty() {
            "there is nothing on /tf or /tf_static".into()
        } else {
            format!("tf has these frames:{}", String::from_iter(lines))
        }
    }
}
