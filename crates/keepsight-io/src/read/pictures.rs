//! Depth, colour and mask images.

use crate::error::{About, FileError, Result};
use image::{DynamicImage, ImageReader, Limits};
use keepsight_core::{Id, Image, Rgb};
use std::collections::BTreeSet;
use std::path::Path;

/// The longest side of an image: 8K video, with a little to spare.
const MAX_SIDE: u32 = 8192;

fn decode(path: &Path) -> Result<DynamicImage> {
    let bytes = std::fs::read(path).about(path)?;
    let mut reader = ImageReader::new(std::io::Cursor::new(&bytes)).with_guessed_format().about(path)?;
    let broken = |cause: &dyn std::fmt::Display| {
        FileError::new(path, format!("cannot be decoded ({cause}); replace it with a whole PNG or JPEG"))
    };
    // The JPEG decoder paints the rest of a cut-off file grey, and says nothing.
    if reader.format() == Some(image::ImageFormat::Jpeg) && !bytes.windows(2).rev().any(|pair| pair == [0xFF, 0xD9]) {
        return Err(broken(&"it is cut off"));
    }
    let mut limits = Limits::default();
    (limits.max_image_width, limits.max_image_height) = (Some(MAX_SIDE), Some(MAX_SIDE));
    reader.limits(limits);
    reader.decode().map_err(|error| match error {
        image::ImageError::Limits(_) => {
            FileError::new(path, format!("is larger than {MAX_SIDE} pixels a side; scale it down"))
        }
        error => broken(&error),
    })
}

fn sized<T: Copy>(path: &Path, (width, height): (u32, u32), pixels: Vec<T>) -> Result<Image<T>> {
    Image::new(width as usize, height as usize, pixels).ok_or("has fewer pixels than its header states").about(path)
}

/// The raw values of a depth image.
pub fn read_depth(path: &Path) -> Result<Image<u16>> {
    match decode(path)? {
        DynamicImage::ImageLuma16(depth) => sized(path, depth.dimensions(), depth.into_raw()),
        other => {
            let (channels, bits) = (other.color().channel_count(), other.color().bits_per_pixel());
            let found = format!("has {channels} channel(s) of {} bits", bits / u16::from(channels));
            Err(FileError::new(
                path,
                format!("{found}, so it is a picture of depth, not depth; save one 16-bit channel as PNG"),
            ))
        }
    }
}

pub fn read_colour(path: &Path) -> Result<Image<Rgb>> {
    let colour = decode(path)?.into_rgb8();
    sized(path, colour.dimensions(), colour.as_chunks().0.to_vec())
}

/// Reads a mask. Grey values are kept as ids; colours are numbered from 1. Black and transparent pixels are 0.
pub fn read_mask(path: &Path) -> std::result::Result<Image<Id>, FileError> {
    let picture = match decode(path)? {
        DynamicImage::ImageLuma16(mask) => return sized(path, mask.dimensions(), mask.into_raw()),
        DynamicImage::ImageLuma8(mask) => return Ok(sized(path, mask.dimensions(), mask.into_raw())?.map(Id::from)),
        other => other.into_rgba8(),
    };
    let colours = picture.pixels().map(|&image::Rgba([r, g, b, alpha])| if alpha < 128 { [0; 3] } else { [r, g, b] });
    let mask = sized(path, picture.dimensions(), colours.collect())?;
    if mask.pixels().iter().all(|[r, g, b]| r == g && g == b) {
        return Ok(mask.map(|[grey, ..]| Id::from(grey)));
    }
    let palette = Vec::from_iter(mask.pixels().iter().chain([&[0; 3]]).collect::<BTreeSet<_>>());
    Ok(mask.map(|rgb| Id::try_from(palette.partition_point(|&&other| other < rgb)).unwrap_or(Id::MAX)))
}
