//! MCAP. The `mcap` crate's readers give up on a cut-off chunk, and cannot load chunks side by side.

use super::{Block, Entry, Index, LOOSE_BLOCK_BYTES, Source, bit, unpack};
use crate::error::Parsed;
use crate::ros::{Dialect, Wire};
use bytes::Bytes;
use mcap::records::{Record, op};
use std::collections::HashMap;

pub const MAGIC: &[u8] = mcap::MAGIC;
/// A record's code and length.
const PREFIX: u64 = 9;
/// The last record, and the magic after it.
const TAIL: u64 = PREFIX + 20 + 8;
/// A message's channel, sequence number and two times.
const MESSAGE_HEADER: usize = 22;

/// The whole records at the start of `bytes`, and after them the one that is cut off, if any.
fn records(bytes: &Bytes) -> impl Iterator<Item = (u8, Bytes, bool)> {
    let mut wire = Wire::plain(bytes);
    std::iter::from_fn(move || {
        let (code, length) = (wire.u8().ok()?, wire.u64().ok()?);
        let body = wire.up_to(length);
        Some((code, bytes.slice_ref(body), body.len() as u64 == length))
    })
}

/// Calls `visit` with each whole record of a block, those in chunks too.
fn visit_records(bytes: &Bytes, may_be_cut: bool, visit: &mut dyn FnMut(u8, Bytes) -> Parsed<()>) -> Parsed<()> {
    for (code, body, is_whole) in records(bytes) {
        match (code, is_whole) {
            (_, false) if !may_be_cut => return Err("has a damaged record".into()),
            (op::CHUNK, true) => records(&unpack_chunk(&body, true)?).try_for_each(|(code, body, is_whole)| {
                if is_whole { visit(code, body) } else { Err("has a damaged chunk".into()) }
            })?,
            (op::CHUNK, false) => records(&unpack_chunk(&body, false).unwrap_or_default())
                .filter(|(_, _, is_whole)| *is_whole)
                .try_for_each(|(code, body, _)| visit(code, body))?,
            (_, true) => visit(code, body)?,
            (_, false) => {}
        }
    }
    Ok(())
}

fn unpack_chunk(body: &Bytes, is_whole: bool) -> Parsed<Bytes> {
    let mut wire = Wire::plain(body);
    let (_times, length, crc, method, packed_length) =
        (wire.take(16)?, wire.u64()?, wire.u32()?, wire.text()?, wire.u64()?);
    let bytes = unpack::chunk(method, body.slice_ref(wire.up_to(packed_length)), is_whole.then_some(length))?;
    if is_whole && crc != 0 && crc != crc32fast::hash(&bytes) {
        return Err("has a damaged chunk (its checksum is wrong)".into());
    }
    Ok(bytes)
}

fn entry(body: &Bytes) -> Parsed<Entry> {
    let mut wire = Wire::plain(body);
    let (channel, _sequence, log_ns, _published) = (wire.u16()?, wire.u32()?, wire.u64()?, wire.u64()?);
    Ok(Entry { channel: channel.into(), log_ns: log_ns as i64, data: body.slice(MESSAGE_HEADER..) })
}

pub fn load(source: &Source, block: &Block, is_cut: bool) -> Parsed<Vec<Entry>> {
    let (bytes, mut entries) = (source.read(block.span[0], block.span[1].saturating_sub(block.span[0]))?, Vec::new());
    visit_records(&bytes, is_cut, &mut |code, body| {
        entries.extend((code == op::MESSAGE).then(|| entry(&body)).transpose()?);
        Ok(())
    })?;
    Ok(entries)
}

#[derive(Default)]
struct Indexer {
    index: Index,
    schemas: HashMap<u16, String>,
}

impl Indexer {
    fn note(&mut self, code: u8, body: &Bytes) -> Parsed<()> {
        if ![op::SCHEMA, op::CHANNEL, op::MESSAGE, op::CHUNK_INDEX, op::STATISTICS].contains(&code) {
            return Ok(());
        }
        match mcap::parse_record(code, body).map_err(|_| "has a damaged record")? {
            Record::Schema { header, .. } => drop(self.schemas.insert(header.id, header.name)),
            Record::Channel(channel) => {
                let kind = self.schemas.get(&channel.schema_id).cloned().unwrap_or_default();
                let (kind, dialect) = match channel.message_encoding.as_str() {
                    "cdr" => (kind, Dialect::Cdr),
                    "ros1" => (kind, Dialect::Ros1),
                    _ => (String::new(), Dialect::Ros1),
                };
                self.index.channels.insert(channel.id.into(), (channel.topic, kind, dialect));
            }
            Record::Message { header, .. } => self.index.count(header.channel_id.into(), header.log_time as i64),
            Record::Statistics(all) => {
                self.index
                    .counts
                    .extend(all.channel_message_counts.iter().map(|(&id, &count)| (id.into(), count as usize)));
            }
            Record::ChunkIndex(chunk) => {
                let channels = chunk.message_index_offsets.keys().map(|&id| bit(id.into())).reduce(|a, b| a | b);
                self.index.blocks.push(Block {
                    span: [chunk.chunk_start_offset, chunk.chunk_start_offset.saturating_add(chunk.chunk_length)],
                    first_ns: chunk.message_start_time as i64,
                    channels: channels.unwrap_or(u64::MAX),
                });
            }
            _ => {}
        }
        Ok(())
    }
}

pub fn index(source: &Source) -> Parsed<Index> {
    let tail = source.read(source.length.saturating_sub(TAIL), TAIL)?;
    let is_closed = tail.len() as u64 == TAIL && tail[0] == op::FOOTER && tail.ends_with(MAGIC);
    let summary = is_closed.then(|| from_summary(source, &tail).ok()).flatten();
    let is_complete = |index: &Index| {
        !index.blocks.is_empty()
            && !index.counts.is_empty()
            && index.counts.keys().all(|id| index.channels.contains_key(id))
    };
    summary.filter(is_complete).map_or_else(|| by_scanning(source, !is_closed), Ok)
}

fn from_summary(source: &Source, tail: &[u8]) -> Parsed<Index> {
    let (start, mut indexer) = (Wire::plain(&tail[PREFIX as usize..]).u64()?, Indexer::default());
    let summary = source.read(start, if start == 0 { 0 } else { (source.length - TAIL).saturating_sub(start) })?;
    // Channels name their schemas, which may stand after them.
    let (schemas, rest): (Vec<_>, Vec<_>) = records(&summary).partition(|(code, ..)| *code == op::SCHEMA);
    schemas.iter().chain(&rest).try_for_each(|(code, body, _)| indexer.note(*code, body))?;
    Ok(indexer.index)
}

fn by_scanning(source: &Source, is_cut: bool) -> Parsed<Index> {
    let (mut indexer, mut at, mut loose_bytes) = (Indexer::default(), MAGIC.len() as u64, u64::MAX);
    loop {
        let prefix = source.read(at, PREFIX)?;
        let mut wire = Wire::plain(&prefix);
        // A crash may leave zeros where the last records should be.
        let (Ok(code @ 1..), Ok(length)) = (wire.u8(), wire.u64()) else { break };
        let end = (at + PREFIX).saturating_add(length).min(source.length);
        match code {
            op::DATA_END | op::FOOTER => break,
            op::CHUNK | op::SCHEMA | op::CHANNEL | op::MESSAGE => {
                let joins = code != op::CHUNK && loose_bytes < LOOSE_BLOCK_BYTES;
                loose_bytes = if joins { loose_bytes + end - at } else { end - at };
                indexer.index.cover([at, end], joins);
                let read = visit_records(&source.read(at, end - at)?, is_cut, &mut |code, body| {
                    if matches!(code, op::CHUNK_INDEX | op::STATISTICS) { Ok(()) } else { indexer.note(code, &body) }
                });
                if read.is_err() && is_cut {
                    indexer.index.cover([at, at], true);
                    break;
                }
                read?;
            }
            _ => loose_bytes = u64::MAX,
        }
        at = end;
    }
    Ok(Index { is_cut, ..indexer.index })
}
