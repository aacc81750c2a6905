//! One reader for the fields of ROS 1 messages, CDR messages and bag records. It copies nothing.

use super::{Dialect, Header};
use crate::error::Parsed;
use keepsight_core::Pose;
use nalgebra::{Quaternion, UnitQuaternion, Vector3};

pub struct Wire<'a> {
    bytes: &'a [u8],
    at: usize,
    /// CDR puts each number at a multiple of its size, up to this. ROS 1 packs them.
    alignment: usize,
    is_big_endian: bool,
}

macro_rules! numbers {
    ($($name:ident)*) => {$(
        pub fn $name(&mut self) -> Parsed<$name> {
            self.number().map($name::from_le_bytes)
        }
    )*};
}

impl<'a> Wire<'a> {
    /// Packed and little-endian.
    pub fn plain(bytes: &'a [u8]) -> Self {
        Self { bytes, at: 0, alignment: 1, is_big_endian: false }
    }

    pub fn message(bytes: &'a [u8], dialect: Dialect) -> Parsed<Self> {
        match (dialect, bytes) {
            (Dialect::Ros1, _) => Ok(Self::plain(bytes)),
            // Codes 0 and 1 are CDR. 6 and 7 are its second version, which differs here only in alignment.
            (Dialect::Cdr, [0, code @ (0 | 1 | 6 | 7), _, _, body @ ..]) => {
                Ok(Self { bytes: body, at: 0, alignment: if *code < 2 { 8 } else { 4 }, is_big_endian: code % 2 == 0 })
            }
            (Dialect::Cdr, _) => Err("is not in CDR".into()),
        }
    }

    /// The next `count` bytes, or as many as are left.
    pub fn up_to(&mut self, count: u64) -> &'a [u8] {
        let rest = self.bytes.get(self.at..).unwrap_or(&self.bytes[self.bytes.len()..]);
        let taken = &rest[..count.min(rest.len() as u64) as usize];
        self.at += taken.len();
        taken
    }

    pub fn take(&mut self, count: u64) -> Parsed<&'a [u8]> {
        Some(self.up_to(count)).filter(|taken| taken.len() as u64 == count).ok_or_else(|| "is cut off".into())
    }

    fn number<const N: usize>(&mut self) -> Parsed<[u8; N]> {
        self.at = self.at.next_multiple_of(N.min(self.alignment));
        let bytes = self.take(N as u64)?;
        Ok(std::array::from_fn(|at| bytes[if self.is_big_endian { N - 1 - at } else { at }]))
    }

    numbers!(u8 u16 u32 u64 f32 f64);

    /// Bytes with their count before them.
    pub fn bytes(&mut self) -> Parsed<&'a [u8]> {
        let count = self.u32()?;
        self.take(count.into())
    }

    pub fn text(&mut self) -> Parsed<&'a str> {
        Ok(str::from_utf8(self.bytes()?).map_err(|_| "has text that is not UTF-8")?.trim_end_matches('\0'))
    }

    /// `count` items. A false count runs into the end of the bytes before it can use up the memory.
    pub fn several<T>(&mut self, count: u32, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        (0..count).map(|_| item(self)).collect()
    }

    /// Items with their count before them.
    pub fn list<T>(&mut self, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let count = self.u32()?;
        self.several(count, item)
    }

    pub fn stamp_ns(&mut self) -> Parsed<i64> {
        let (seconds, nanoseconds) = (self.u32()?, self.u32()?);
        let seconds = if self.is_ros1() { i64::from(seconds) } else { i64::from(seconds as i32) };
        Ok(seconds * 1_000_000_000 + i64::from(nanoseconds))
    }

    fn is_ros1(&self) -> bool {
        self.alignment == 1
    }

    /// A frame's name. tf2 drops the leading slash that older nodes write.
    pub fn frame(&mut self) -> Parsed<&'a str> {
        Ok(self.text()?.trim_start_matches('/'))
    }

    pub fn header(&mut self) -> Parsed<Header<'a>> {
        let _sequence = self.is_ros1().then(|| self.u32());
        Ok(Header { stamp_ns: self.stamp_ns()?, frame: self.frame()? })
    }

    /// A `geometry_msgs/Transform`; `None` if it is no pose, which tf2 passes over too.
    pub fn transform(&mut self) -> Parsed<Option<Pose>> {
        let numbers = self.several(7, Self::f64)?;
        let (shift, turn) = (
            Vector3::from_row_slice(&numbers[..3]),
            Quaternion::from_vector(nalgebra::Vector4::from_row_slice(&numbers[3..])),
        );
        let is_pose = shift.norm().is_finite() && (turn.norm() - 1.0).abs() < 0.01;
        Ok(is_pose.then(|| Pose::from_parts(shift.into(), UnitQuaternion::new_normalize(turn))))
    }
}
