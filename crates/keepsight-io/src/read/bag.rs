//! A ROS recording in any of its containers, as messages in the order in which they were logged.
//!
//! Each container is cut into blocks that can be loaded apart, so that one merge serves them all.

mod mcap;
mod ros1;
mod sqlite;
pub mod unpack;

use super::ahead::{Ahead, Workers};
use crate::error::{About, FileError, Parsed, Result};
use crate::ros::{Dialect, Message, Topic};
use bytes::Bytes;
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tempfile::TempPath;

/// Messages that lie outside any chunk are loaded about this many bytes at a time.
const LOOSE_BLOCK_BYTES: u64 = 1 << 20;
/// Past this many bytes of waiting messages, blocks that overlap in time are no longer merged.
const MAX_WAITING_BYTES: usize = 256 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Container {
    Mcap,
    Ros1,
    Sqlite,
    /// One of the others, compressed as a whole.
    Zstd,
}

impl Container {
    /// By the file's first bytes.
    pub fn of(path: &Path) -> Result<Option<Self>> {
        let start = Source::open(path).and_then(|source| source.read(0, 16)).about(path)?;
        let magics = [
            (mcap::MAGIC, Self::Mcap),
            (ros1::MAGIC, Self::Ros1),
            (sqlite::MAGIC, Self::Sqlite),
            (unpack::ZSTD_MAGIC, Self::Zstd),
        ];
        Ok(magics.into_iter().find(|(magic, _)| start.starts_with(magic)).map(|(_, container)| container))
    }
}

/// What one file holds, by the numbers that it gives its channels.
#[derive(Default)]
struct Index {
    /// The topic, message type and dialect of each.
    channels: BTreeMap<u32, (String, String, Dialect)>,
    counts: HashMap<u32, usize>,
    blocks: Vec<Block>,
    is_cut: bool,
}

/// A stretch of a file, or of a table's rows.
#[derive(Clone, Copy)]
struct Block {
    span: [u64; 2],
    first_ns: i64,
    /// A bit for each channel in it, modulo 64.
    channels: u64,
}

struct Entry {
    channel: u32,
    log_ns: i64,
    data: Bytes,
}

fn bit(channel: u32) -> u64 {
    1 << (channel % 64)
}

impl Index {
    /// Counts a message of the last block.
    fn count(&mut self, channel: u32, log_ns: i64) {
        *self.counts.entry(channel).or_default() += 1;
        if let Some(block) = self.blocks.last_mut() {
            (block.first_ns, block.channels) = (block.first_ns.min(log_ns), block.channels | bit(channel));
        }
    }

    /// Makes `span` the end of the last block, or else a new one.
    fn cover(&mut self, span: [u64; 2], joins: bool) {
        match self.blocks.last_mut().filter(|_| joins) {
            Some(block) => block.span[1] = span[1],
            None => self.blocks.push(Block { span, first_ns: i64::MAX, channels: 0 }),
        }
    }
}

/// An open file that never reads, or allocates, past its end.
struct Source {
    file: File,
    length: u64,
}

impl Source {
    fn open(path: &Path) -> Parsed<Self> {
        let opened = File::open(path).and_then(|file| Ok(Self { length: file.metadata()?.len(), file }));
        opened.map_err(|error| error.to_string())
    }

    fn read(&self, from: u64, count: u64) -> Parsed<Bytes> {
        let count = unpack::checked_length(count.min(self.length.saturating_sub(from)))?;
        let (mut bytes, mut file) = (Vec::with_capacity(count), &self.file);
        let read = file
            .seek(SeekFrom::Start(from.min(self.length)))
            .and_then(|_| file.take(count as u64).read_to_end(&mut bytes));
        read.map(|_| bytes.into()).map_err(|error| error.to_string())
    }
}

/// One file of a bag.
struct Part {
    path: PathBuf,
    unpacked: Option<TempPath>,
    container: Container,
    is_cut: bool,
    topics: HashMap<u32, Arc<Topic>>,
}

impl Part {
    fn open(path: &Path) -> Parsed<(Self, Index)> {
        let container = |path| Container::of(path).map_err(|error| error.problem);
        let unpacked = (container(path)? == Some(Container::Zstd)).then(|| unpack::whole_file(path)).transpose()?;
        let file = unpacked.as_deref().unwrap_or(path);
        let (container, index) = match container(file)? {
            Some(Container::Mcap) => (Container::Mcap, mcap::index(&Source::open(file)?)?),
            Some(Container::Ros1) => (Container::Ros1, ros1::index(&Source::open(file)?)?),
            Some(Container::Sqlite) => (Container::Sqlite, sqlite::index(file)?),
            // A recorder that dies as it starts its next file leaves that one empty.
            _ if Source::open(file)?.length == 0 => (Container::Mcap, Index { is_cut: true, ..Index::default() }),
            _ => return Err("is not an MCAP file, a ROS 2 .db3 file or a ROS 1 bag".into()),
        };
        Ok((Self { path: path.into(), unpacked, container, is_cut: index.is_cut, topics: HashMap::new() }, index))
    }

    fn load(&self, block: &Block, wanted: &[bool]) -> Parsed<Vec<Message>> {
        let file = self.unpacked.as_deref().unwrap_or(&self.path);
        let topic = |channel| self.topics.get(&channel).filter(|topic| wanted[topic.number]);
        let entries = match self.container {
            Container::Ros1 => ros1::load(&Source::open(file)?, block, self.is_cut)?,
            Container::Sqlite => sqlite::load(file, block, |channel| topic(channel).is_some(), self.is_cut)?,
            _ => mcap::load(&Source::open(file)?, block, self.is_cut)?,
        };
        let message = |Entry { channel, log_ns, data }| {
            let topic = topic(channel)?.clone();
            let is_packed = topic.dialect == Dialect::Cdr && data.starts_with(unpack::ZSTD_MAGIC);
            let data = if is_packed { unpack::message(&data) } else { Ok(data) };
            Some(data.map(|data| Message { topic, log_ns, data }))
        };
        entries.into_iter().filter_map(message).collect()
    }
}

/// The files of one recording.
pub struct Bag {
    parts: Vec<Part>,
    /// Each with its part, by rising time.
    blocks: Vec<(usize, Block)>,
    pub topics: Vec<Arc<Topic>>,
    /// The messages on each topic.
    pub counts: Vec<usize>,
}

impl Bag {
    pub fn open(files: &[PathBuf]) -> Result<Self> {
        let mut bag = Self { parts: Vec::new(), blocks: Vec::new(), topics: Vec::new(), counts: Vec::new() };
        let mut numbers = HashMap::new();
        for path in files {
            let (mut part, index) = Part::open(path).about(path)?;
            for (channel, (name, kind, dialect)) in index.channels {
                let number = *numbers.entry((name.clone(), kind.clone(), dialect)).or_insert_with(|| {
                    bag.topics.push(Arc::new(Topic::new(bag.topics.len(), &name, &kind, dialect)));
                    bag.counts.push(0);
                    bag.topics.len() - 1
                });
                let count = index.counts.get(&channel).copied().unwrap_or(0);
                bag.counts[number] = bag.counts[number].saturating_add(count);
                part.topics.insert(channel, bag.topics[number].clone());
            }
            bag.blocks.extend(index.blocks.into_iter().map(|block| (bag.parts.len(), block)));
            bag.parts.push(part);
        }
        bag.blocks.sort_by_key(|(_, block)| block.first_ns);
        Ok(bag)
    }

    pub fn container(&self) -> Option<Container> {
        self.parts.first().map(|part| part.container)
    }

    /// The files that were not closed.
    pub fn cut_files(&self) -> impl Iterator<Item = &Path> {
        self.parts.iter().filter(|part| part.is_cut).map(|part| part.path.as_path())
    }

    pub fn messages(self: &Arc<Self>, wanted: impl Fn(&Topic) -> bool, workers: &Workers) -> Messages {
        Messages {
            wanted: self.topics.iter().map(|topic| wanted(topic)).collect(),
            bag: self.clone(),
            next_block: 0,
            loading: Ahead::new(workers.clone()),
            loading_from_ns: VecDeque::new(),
            waiting: BTreeMap::new(),
            arrivals: 0,
            waiting_bytes: 0,
        }
    }
}

/// The messages of some topics.
pub struct Messages {
    bag: Arc<Bag>,
    wanted: Arc<[bool]>,
    next_block: usize,
    loading: Ahead<Result<Vec<Message>>>,
    loading_from_ns: VecDeque<i64>,
    /// By log time, and then by arrival.
    waiting: BTreeMap<(i64, u64), Message>,
    arrivals: u64,
    waiting_bytes: usize,
}

impl Messages {
    /// Gives no more of a topic, and passes over the blocks that were wanted only for it.
    pub fn forget(&mut self, topic: &Topic) {
        Arc::make_mut(&mut self.wanted)[topic.number] = false;
    }

    fn start_loading(&mut self) {
        while let Some(&(part, block)) = self.bag.blocks.get(self.next_block).filter(|_| self.loading.has_room()) {
            self.next_block += 1;
            let mut topics = self.bag.parts[part].topics.iter();
            if topics.any(|(&channel, topic)| self.wanted[topic.number] && block.channels & bit(channel) != 0) {
                let (bag, wanted) = (self.bag.clone(), self.wanted.clone());
                self.loading.push(move || bag.parts[part].load(&block, &wanted).about(&bag.parts[part].path));
                self.loading_from_ns.push_back(block.first_ns);
            }
        }
    }
}

impl Iterator for Messages {
    type Item = std::result::Result<Message, FileError>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            self.start_loading();
            let is_pressed = self.waiting_bytes > MAX_WAITING_BYTES;
            let safe_until = self.loading_from_ns.front().filter(|_| !is_pressed).copied().unwrap_or(i64::MAX);
            if let Some(first) = self.waiting.first_entry().filter(|first| first.key().0 <= safe_until) {
                let message = first.remove();
                self.waiting_bytes -= message.data.len();
                if self.wanted[message.topic.number] {
                    return Some(Ok(message));
                }
                continue;
            }
            self.loading_from_ns.pop_front();
            match self.loading.pop()? {
                Err(error) => return Some(Err(error)),
                Ok(messages) => messages.into_iter().for_each(|message| {
                    (self.arrivals, self.waiting_bytes) = (self.arrivals + 1, self.waiting_bytes + message.data.len());
                    self.waiting.insert((message.log_ns, self.arrivals), message);
                }),
            }
        }
    }
}
