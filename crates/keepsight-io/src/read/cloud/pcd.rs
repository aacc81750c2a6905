//! PCL's point cloud files.

use super::table::{Column, NO_PLACES, Scalar, Table, unpack_rgb};
use super::{Cloud, checked_size};
use crate::error::Parsed;
use keepsight_core::Vec3;
use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read};

const MAX_HEADER_BYTES: u64 = 1 << 16;
const MAX_DATA_BYTES: u64 = 1 << 30;
/// LZF packs at most 264 bytes into three.
const LZF_RATIO: usize = 88;

struct Field {
    name: String,
    scalar: Scalar,
    count: usize,
}

struct Header {
    fields: Vec<Field>,
    size: [usize; 2],
    form: String,
}

impl Header {
    fn read(file: impl BufRead) -> Parsed<Self> {
        let (mut entries, mut lines) = (HashMap::new(), file.take(MAX_HEADER_BYTES).split(b'\n'));
        while !entries.contains_key("DATA") {
            let line =
                lines.next().ok_or("is not a PCD file: no header ends in DATA")?.map_err(|error| error.to_string())?;
            let line = encoding_rs::UTF_8.decode(&line).0;
            let mut words = line.split_whitespace().map(String::from);
            entries.insert(words.next().unwrap_or_default(), Vec::from_iter(words));
        }
        let numbers = |key: &str| {
            let numbers = entries
                .get(key)
                .map(|words| words.iter().map(|word| word.parse::<u32>()).collect::<Result<Vec<_>, _>>());
            numbers.transpose().map_err(|_| format!("has a {key} line that is not whole numbers"))
        };
        let first = |key| Parsed::Ok(numbers(key)?.and_then(|numbers| numbers.first().copied()).map(u64::from));
        let (width, height, points) = (first("WIDTH")?, first("HEIGHT")?.unwrap_or(1), first("POINTS")?);
        let size = checked_size(width.or(points).ok_or("has neither WIDTH nor POINTS")?, height)?;
        if points.is_some_and(|points| points != (size[0] * size[1]) as u64) {
            return Err("has POINTS that are not its WIDTH times its HEIGHT".into());
        }

        let names = entries.get("FIELDS").or(entries.get("COLUMNS")).ok_or(NO_PLACES)?;
        let (sizes, counts) =
            (numbers("SIZE")?.unwrap_or(vec![4; names.len()]), numbers("COUNT")?.unwrap_or(vec![1; names.len()]));
        let kinds = entries.get("TYPE").cloned().unwrap_or(vec!["F".into(); names.len()]);
        if [sizes.len(), counts.len(), kinds.len()] != [names.len(); 3]
            || sizes.iter().any(|size| !(1..=8).contains(size))
        {
            return Err("has FIELDS, SIZE, TYPE and COUNT that do not agree".into());
        }
        let field = |at: usize| Field {
            name: names[at].clone(),
            scalar: Scalar(kinds[at].as_bytes()[0], sizes[at] as usize),
            count: counts[at] as usize,
        };
        Ok(Self { fields: (0..names.len()).map(field).collect(), size, form: entries["DATA"].concat() })
    }

    /// The place of a field's first value among those of a point.
    fn place(&self, names: &[&str]) -> Option<usize> {
        let at = self.fields.iter().position(|field| names.contains(&field.name.as_str()) && field.count > 0)?;
        Some(self.fields[..at].iter().map(|field| field.count).sum())
    }
}

pub fn read(file: impl Read) -> Parsed<Cloud> {
    let mut file = BufReader::new(file);
    let header = Header::read(&mut file)?;
    let [Some(x), Some(y), Some(z)] = ["x", "y", "z"].map(|name| header.place(&[name])) else {
        return Err(NO_PLACES.into());
    };
    if header.form == "ascii" {
        return read_text(&header, [x, y, z], file);
    }
    let (count, widths) =
        (header.size[0] * header.size[1], header.fields.iter().map(|field| field.scalar.1 * field.count));
    let point_bytes: usize = widths.clone().sum();
    if count as u128 * point_bytes as u128 > MAX_DATA_BYTES.into() {
        return Err(format!("has over {} MB of points, which is the limit", MAX_DATA_BYTES >> 20));
    }
    let mut bytes = Vec::new();
    file.take(MAX_DATA_BYTES).read_to_end(&mut bytes).map_err(|error| error.to_string())?;
    let is_by_field = match header.form.as_str() {
        "binary" => false,
        "binary_compressed" => true,
        other => return Err(format!("has DATA {other:?}, which is not ascii, binary or binary_compressed")),
    };
    let bytes = if is_by_field {
        unpack(&bytes, count * point_bytes).ok_or("is cut off, or its compressed data is damaged")?
    } else {
        bytes
    };
    let offsets = widths.scan(0, |offset, width| Some((std::mem::replace(offset, *offset + width), width)));
    let columns = header.fields.iter().zip(offsets).map(|(field, (offset, width))| {
        let (start, stride) = if is_by_field { (offset * count, width) } else { (offset, point_bytes) };
        (field.name.as_str(), Column { start, stride, scalar: field.scalar })
    });
    Table { size: header.size, columns: columns.collect(), row_step: None, is_big_endian: false, bytes: &bytes }.cloud()
}

fn unpack(bytes: &[u8], length: usize) -> Option<Vec<u8>> {
    let mut wire = crate::ros::Wire::plain(bytes);
    let (packed_length, stated) = (wire.u32().ok()?, wire.u32().ok()?);
    let packed = wire
        .take(packed_length.into())
        .ok()
        .filter(|packed| stated as usize == length && length <= LZF_RATIO * packed.len())?;
    lzf::decompress(packed, length).ok()
}

fn read_text(header: &Header, places: [usize; 3], file: impl BufRead) -> Parsed<Cloud> {
    let (count, colour) = (header.size[0] * header.size[1], header.place(&["rgb", "rgba"]));
    let (mut points, mut colours) = (Vec::new(), Vec::new());
    let values: usize = header.fields.iter().map(|field| field.count).sum();
    for line in file.lines() {
        let line = line.map_err(|error| error.to_string())?;
        let words = Vec::from_iter(line.split_ascii_whitespace());
        if words.is_empty() || points.len() == count {
            continue;
        }
        let problem = || format!("point {} is not {values} numbers", points.len() + 1);
        let number = |at: usize| {
            words
                .get(at)
                .filter(|_| words.len() == values)
                .and_then(|word| word.parse::<f32>().ok())
                .ok_or_else(problem)
        };
        let point = Vec3::new(number(places[0])?, number(places[1])?, number(places[2])?);
        // The packed colour is written as a whole number, or as the float with the same bits.
        colours.extend(
            colour.map(|at| words[at].parse().or_else(|_| number(at).map(f32::to_bits))).transpose()?.map(unpack_rgb),
        );
        points.push(point);
    }
    if points.len() < count {
        return Err(format!("is cut off after {} of its {count} points", points.len()));
    }
    Ok(Cloud { size: header.size, points, colours: colour.map(|_| colours) })
}
