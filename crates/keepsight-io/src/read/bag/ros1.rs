//! ROS 1 bags, in format 2.0.

use super::{Block, Entry, Index, Source, bit, unpack};
use crate::error::Parsed;
use crate::ros::{Dialect, Wire};
use bytes::Bytes;

pub const MAGIC: &[u8] = b"#ROSBAG V2.0\n";
const MESSAGE: u8 = 2;
const CHUNK: u8 = 5;
const CHUNK_INFO: u8 = 6;
const CONNECTION: u8 = 7;

/// A list of `name=value`, each with its length before it.
#[derive(Clone, Copy)]
struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    fn get(self, name: &str) -> Parsed<&'a [u8]> {
        let mut wire = Wire::plain(self.0);
        let mut fields = std::iter::from_fn(|| wire.bytes().ok());
        fields
            .find_map(|field| field.strip_prefix(name.as_bytes())?.strip_prefix(b"="))
            .ok_or_else(|| format!("has a damaged record (without {name})"))
    }

    fn wire(self, name: &str) -> Parsed<Wire<'a>> {
        self.get(name).map(Wire::plain)
    }

    fn text(self, name: &str) -> Parsed<String> {
        Ok(String::from_utf8_lossy(self.get(name)?).into_owned())
    }

    fn code(self) -> Option<u8> {
        self.get("op").ok()?.first().copied()
    }
}

/// The whole records at the start of `bytes`.
fn records(bytes: &[u8]) -> impl Iterator<Item = (Fields<'_>, &[u8])> {
    let mut wire = Wire::plain(bytes);
    std::iter::from_fn(move || Some((Fields(wire.bytes().ok()?), wire.bytes().ok()?)))
}

/// The records of the chunk that a block is. The recorder fills in a chunk's lengths only once it is complete.
fn unpack_chunk(source: &Source, [from, to]: [u64; 2], may_be_cut: bool) -> Parsed<Bytes> {
    let bytes = source.read(from, to.saturating_sub(from))?;
    let mut wire = Wire::plain(&bytes);
    let (fields, stated) = (Fields(wire.bytes()?), u64::from(wire.u32()?));
    let packed = wire.up_to(if stated == 0 && may_be_cut { u64::MAX } else { stated });
    let is_whole = !may_be_cut || packed.len() as u64 == stated;
    let length = u64::from(fields.wire("size")?.u32()?);
    unpack::chunk(&fields.text("compression")?, bytes.slice_ref(packed), is_whole.then_some(length))
}

fn entry(chunk: &Bytes, fields: Fields, data: &[u8]) -> Parsed<Entry> {
    Ok(Entry {
        channel: fields.wire("conn")?.u32()?,
        log_ns: fields.wire("time")?.stamp_ns()?,
        data: chunk.slice_ref(data),
    })
}

pub fn load(source: &Source, block: &Block, is_cut: bool) -> Parsed<Vec<Entry>> {
    let chunk = unpack_chunk(source, [block.span[0], end_of_record(source, block.span[0], is_cut)?.1], is_cut)?;
    let mut length = 0;
    let messages = records(&chunk)
        .inspect(|(fields, data)| length += 8 + fields.0.len() + data.len())
        .filter(|(fields, _)| fields.code() == Some(MESSAGE));
    let entries = messages.map(|(fields, data)| entry(&chunk, fields, data)).collect();
    if length == chunk.len() || is_cut { entries } else { Err("has a damaged chunk".into()) }
}

/// The header of the record at `at`, and where the record ends.
fn end_of_record(source: &Source, at: u64, may_be_cut: bool) -> Parsed<(Bytes, u64)> {
    let length = u64::from(Wire::plain(&source.read(at, 4)?).u32()?);
    let header = source.read(at + 4, length + 4)?;
    let mut wire = Wire::plain(&header);
    let (fields, stated) = (Fields(wire.take(length)?), u64::from(wire.u32()?));
    let is_open = may_be_cut && stated == 0 && fields.code() == Some(CHUNK);
    Ok((header.slice_ref(fields.0), if is_open { source.length } else { at + 8 + length + stated }))
}

fn note_connection(index: &mut Index, fields: Fields, data: &[u8]) -> Parsed<()> {
    index
        .channels
        .insert(fields.wire("conn")?.u32()?, (fields.text("topic")?, Fields(data).text("type")?, Dialect::Ros1));
    Ok(())
}

pub fn index(source: &Source) -> Parsed<Index> {
    let (header, first) = end_of_record(source, MAGIC.len() as u64, false)?;
    if Fields(&header).get("encryptor").is_ok() {
        return Err("is encrypted; open it with `rosbag decrypt`".into());
    }
    Ok(from_end(source, Fields(&header)).unwrap_or_else(|_| by_scanning(source, first)))
}

fn from_end(source: &Source, header: Fields) -> Parsed<Index> {
    let (start, mut index) = (header.wire("index_pos")?.u64()?, Index::default());
    for (fields, data) in records(&source.read(start, if start == 0 { 0 } else { u64::MAX })?) {
        match fields.code() {
            Some(CONNECTION) => note_connection(&mut index, fields, data)?,
            Some(CHUNK_INFO) => {
                let (at, first_ns) = (fields.wire("chunk_pos")?.u64()?, fields.wire("start_time")?.stamp_ns()?);
                let (mut wire, mut channels) = (Wire::plain(data), 0);
                while let (Ok(channel), Ok(count)) = (wire.u32(), wire.u32()) {
                    *index.counts.entry(channel).or_default() += count as usize;
                    channels |= bit(channel);
                }
                index.blocks.push(Block { span: [at; 2], first_ns, channels });
            }
            _ => {}
        }
    }
    let is_complete = start > 0 && index.blocks.len() == header.wire("chunk_count")?.u32()? as usize;
    is_complete.then_some(index).ok_or("has no whole index".into())
}

fn by_scanning(source: &Source, mut at: u64) -> Index {
    let mut index = Index { is_cut: true, ..Index::default() };
    let mut step = || {
        let (header, end) = end_of_record(source, at, true)?;
        if Fields(&header).code().ok_or("is cut off")? == CHUNK {
            let chunk = unpack_chunk(source, [at, end], true)?;
            index.cover([at; 2], false);
            for (fields, data) in records(&chunk) {
                match fields.code() {
                    Some(CONNECTION) => note_connection(&mut index, fields, data)?,
                    Some(MESSAGE) => {
                        entry(&chunk, fields, data).map(|entry| index.count(entry.channel, entry.log_ns))?
                    }
                    _ => {}
                }
            }
        }
        at = end;
        Parsed::Ok(())
    };
    while step().is_ok() {}
    index
}
