//! Decompression that takes no stated size on trust, and keeps what a cut-off stream still holds.

use crate::error::Parsed;
use bytes::Bytes;
use std::io::{self, Read, Write};
use std::path::Path;
use tempfile::{NamedTempFile, TempPath};

pub const ZSTD_MAGIC: &[u8] = &[0x28, 0xB5, 0x2F, 0xFD];
/// A chunk or message may hold an 8K frame in depth and in colour.
const MAX_BYTES: u64 = 320 << 20;
/// Room is made at once for this many times the packed bytes. More must prove to be there.
const USUAL_RATIO: u64 = 64;

pub fn checked_length(bytes: u64) -> Parsed<usize> {
    let problem = || format!("has a chunk or message of over {} MB, which is the limit", MAX_BYTES >> 20);
    (bytes <= MAX_BYTES).then_some(bytes as usize).ok_or_else(problem)
}

/// Unpacks a chunk. Without its `length` it may be cut off, and gives whatever comes out before the cut.
pub fn chunk(method: &str, packed: Bytes, length: Option<u64>) -> Parsed<Bytes> {
    if matches!(method, "" | "none") {
        return Ok(packed);
    }
    let limit = checked_length(length.unwrap_or(MAX_BYTES))?;
    let mut bytes = Vec::with_capacity(length.unwrap_or(0).min(USUAL_RATIO * packed.len() as u64) as usize);
    let mut drain = |reader: &mut dyn Read| reader.take(limit as u64).read_to_end(&mut bytes);
    let outcome = match method {
        "zstd" if length.is_some_and(|length| length <= USUAL_RATIO * packed.len() as u64) => {
            zstd::bulk::Decompressor::new().and_then(|mut whole| whole.decompress_to_buffer(&packed, &mut bytes))
        }
        "zstd" => zstd::Decoder::with_buffer(&packed[..]).and_then(|mut reader| drain(&mut reader)),
        "lz4" => lz4::Decoder::new(&packed[..]).and_then(|mut reader| drain(&mut reader)),
        "bz2" => drain(&mut bzip2::bufread::BzDecoder::new(&packed[..])),
        _ => return Err(format!("is compressed with {method:?}, which is not zstd, lz4 or bz2")),
    };
    match (outcome, length) {
        (Err(error), Some(_)) => Err(format!("has a damaged chunk ({error})")),
        (Ok(count), Some(length)) if count as u64 != length => Err("has a damaged chunk (it is too short)".into()),
        _ => Ok(bytes.into()),
    }
}

/// Unpacks a message that was compressed by itself.
pub fn message(packed: &Bytes) -> Parsed<Bytes> {
    chunk("zstd", packed.clone(), zstd::zstd_safe::get_frame_content_size(packed).ok().flatten())
}

/// Unpacks a file into the temporary folder, since its index and its tables cannot be read as a stream.
pub fn whole_file(path: &Path) -> Parsed<TempPath> {
    let unpack = || {
        let (mut reader, mut file) = (zstd::Decoder::new(std::fs::File::open(path)?)?, NamedTempFile::new()?);
        let mut buffer = vec![0; 1 << 17];
        // A cut in the stream shows again as a cut in the file, and is told there.
        while let Ok(count @ 1..) = reader.read(&mut buffer) {
            file.write_all(&buffer[..count])?;
        }
        io::Result::Ok(file.into_temp_path())
    };
    unpack()
        .map_err(|error| format!("cannot be unpacked into the temporary folder ({error}); set TMPDIR to one with room"))
}
