//! Points as columns of bytes, as PCD files and PointCloud2 messages hold them.

use super::Cloud;
use crate::error::Parsed;
use keepsight_core::{Rgb, Vec3};

/// A kind of number, by PCD's letter for it and its bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scalar(pub u8, pub usize);

impl Scalar {
    /// By `PointField`'s codes, from 1.
    pub const OF_POINT_FIELD: [Self; 8] = [
        Self(b'I', 1),
        Self(b'U', 1),
        Self(b'I', 2),
        Self(b'U', 2),
        Self(b'I', 4),
        Self(b'U', 4),
        Self(b'F', 4),
        Self(b'F', 8),
    ];
}

#[derive(Clone, Copy)]
pub struct Column {
    pub start: usize,
    /// Bytes from one point to the next.
    pub stride: usize,
    pub scalar: Scalar,
}

pub struct Table<'a> {
    pub size: [usize; 2],
    pub columns: Vec<(&'a str, Column)>,
    /// Bytes from one row of points to the next, where rows may be padded.
    pub row_step: Option<usize>,
    pub is_big_endian: bool,
    pub bytes: &'a [u8],
}

pub const NO_PLACES: &str = "has no x, y and z fields";

/// A colour as PCL packs it into 32 bits.
pub fn unpack_rgb(packed: u32) -> Rgb {
    let [_, rgb @ ..] = packed.to_be_bytes();
    rgb
}

impl Table<'_> {
    fn column(&self, names: &[&str]) -> Option<Column> {
        self.columns.iter().find(|(name, _)| names.contains(name)).map(|(_, column)| *column)
    }

    /// Gives `put` each point's `N` bytes of a column, in little-endian order.
    fn visit<const N: usize, T>(&self, column: Column, points: &mut [T], put: impl Fn(&mut T, [u8; N])) {
        let row_step = self.row_step.unwrap_or(self.size[0] * column.stride);
        for (y, row) in points.chunks_mut(self.size[0]).enumerate() {
            for (point, bytes) in row.iter_mut().zip(self.bytes[y * row_step + column.start..].chunks(column.stride)) {
                let mut value = *bytes.first_chunk::<N>().unwrap_or(&[0; N]);
                if self.is_big_endian {
                    value.reverse();
                }
                put(point, value);
            }
        }
    }

    pub fn cloud(&self) -> Parsed<Cloud> {
        let [Some(x), Some(y), Some(z)] = ["x", "y", "z"].map(|name| self.column(&[name])) else {
            return Err(NO_PLACES.into());
        };
        let colour = self.column(&["rgb", "rgba"]).filter(|column| column.scalar.1 == 4);
        let [width, height] = self.size.map(|side| side as u128);
        for Column { start, stride, scalar: Scalar(_, bytes) } in [x, y, z].into_iter().chain(colour) {
            let (row, row_step) =
                (width * stride as u128, self.row_step.map_or(width * stride as u128, |step| step as u128));
            if stride < bytes
                || row_step < row
                || (height - 1) * row_step + row - stride as u128 + (start + bytes) as u128 > self.bytes.len() as u128
            {
                return Err("is cut off, or has fewer points than its header states".into());
            }
        }
        let mut points = vec![Vec3::zeros(); self.size[0] * self.size[1]];
        for (axis, column) in [x, y, z].into_iter().enumerate() {
            match column.scalar {
                Scalar(b'F', 4) => {
                    self.visit(column, &mut points, |point, bytes| point[axis] = f32::from_le_bytes(bytes))
                }
                Scalar(b'F', 8) => {
                    self.visit(column, &mut points, |point, bytes| point[axis] = f64::from_le_bytes(bytes) as f32)
                }
                Scalar(b'I', 2) => {
                    self.visit(column, &mut points, |point, bytes| point[axis] = i16::from_le_bytes(bytes).into())
                }
                Scalar(b'I', 4) => {
                    self.visit(column, &mut points, |point, bytes| point[axis] = i32::from_le_bytes(bytes) as f32)
                }
                _ => return Err("has x, y and z that are neither floats nor signed integers of 16 or 32 bits".into()),
            }
        }
        let colours = colour.map(|column| {
            let mut colours = vec![[0; 3]; points.len()];
            self.visit(column, &mut colours, |rgb, bytes| *rgb = unpack_rgb(u32::from_le_bytes(bytes)));
            colours
        });
        Ok(Cloud { size: self.size, points, colours })
    }
}
