//! ROS 2 bags in SQLite.

use super::{Block, Entry, Index, LOOSE_BLOCK_BYTES, unpack};
use crate::error::Parsed;
use crate::ros::Dialect;
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, MAIN_DB, OpenFlags};
use std::path::Path;

pub const MAGIC: &[u8] = b"SQLite format 3\0";
const ROWS: &str = "SELECT rowid, topic_id, timestamp, length(data) FROM messages WHERE rowid BETWEEN ?1 AND ?2";

fn connect(path: &Path) -> rusqlite::Result<Connection> {
    // Opened as immutable, SQLite leaves no file beside the bag. But it would not read the log that a crash left.
    let mut log = path.as_os_str().to_owned();
    log.push("-wal");
    let has_log = std::fs::metadata(log).is_ok_and(|log| log.len() > 0);
    let name = percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(format!("file:{name}?immutable={}", u8::from(!has_log)), flags)?;
    // This lets it open a file that is shorter than its header says.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_WRITABLE_SCHEMA, true)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
    Ok(connection)
}

/// A message's row, channel, log time and length.
fn row(row: &rusqlite::Row) -> rusqlite::Result<(i64, u32, i64, u32)> {
    row.try_into()
}

fn read_data(connection: &Connection, id: i64, bytes: std::ops::Range<usize>) -> rusqlite::Result<Vec<u8>> {
    let (blob, mut data) = (connection.blob_open(MAIN_DB, c"messages", c"data", id, true)?, vec![0; bytes.len()]);
    blob.read_at_exact(&mut data, bytes.start).map(|()| data)
}

pub fn index(path: &Path) -> Parsed<Index> {
    let scan = || -> rusqlite::Result<Index> {
        let (connection, mut index, mut bytes) =
            (connect(path)?, Index { is_cut: is_short(path), ..Index::default() }, u64::MAX);
        let mut topics = connection.prepare("SELECT id, name, type FROM topics")?;
        let topics = topics.query_map([], |row| Ok((row.get(0)?, (row.get(1)?, row.get(2)?, Dialect::Cdr))))?;
        index.channels = topics.collect::<rusqlite::Result<_>>()?;
        for found in connection.prepare(ROWS)?.query_map([i64::MIN, i64::MAX], row)? {
            let Ok((id, channel, log_ns, length)) = found else { return Ok(Index { is_cut: true, ..index }) };
            if index.is_cut && read_data(&connection, id, length.saturating_sub(1) as usize..length as usize).is_err() {
                break;
            }
            let joins = bytes < LOOSE_BLOCK_BYTES;
            bytes = u64::from(length) + if joins { bytes + 64 } else { 0 };
            index.cover([id as u64; 2], joins);
            index.count(channel, log_ns);
        }
        Ok(index)
    };
    scan().map_err(|error| format!("is not a ROS 2 bag, or its start is damaged ({error})"))
}

/// Whether the file has fewer pages than its header says.
fn is_short(path: &Path) -> bool {
    let sizes = super::Source::open(path).and_then(|source| Ok((source.length, source.read(0, 32)?)));
    sizes.is_ok_and(|(length, header)| match header[..] {
        [.., high, low, _, _, _, _, _, _, _, _, _, _, a, b, c, d] => {
            // The largest page size, 65536, is written as 1.
            length < u64::from(u32::from_le_bytes([0, high, low, 0])) * u64::from(u32::from_be_bytes([a, b, c, d]))
        }
        _ => true,
    })
}

pub fn load(path: &Path, block: &Block, is_wanted: impl Fn(u32) -> bool, is_cut: bool) -> Parsed<Vec<Entry>> {
    let damaged = |error| format!("has a damaged message ({error})");
    let (connection, mut entries) = (connect(path).map_err(damaged)?, Vec::new());
    let mut rows = connection.prepare(ROWS).map_err(damaged)?;
    for found in rows.query_map(block.span.map(|id| id as i64), row).map_err(damaged)? {
        let (id, channel, log_ns, length) = match found {
            Err(_) if is_cut => break,
            found => found.map_err(damaged)?,
        };
        if is_wanted(channel) {
            let data = read_data(&connection, id, 0..unpack::checked_length(length.into())?).map_err(damaged)?;
            entries.push(Entry { channel, log_ns, data: data.into() });
        }
    }
    Ok(entries)
}
