//! Encoding images.

use super::folder::OutputFolder;
use crate::error::{About, Result};
use jpeg_encoder::{ColorType, Encoder};
use keepsight_core::{Image, Rgb};

/// For pictures that are kept to be worked on.
pub const FINE_JPEG: u8 = 92;

/// A JPEG, at a quality from 1 to 100. It is empty if a side is over 65535 pixels, which no frame's is.
pub fn encode_jpeg(image: &Image<Rgb>, quality: u8) -> Vec<u8> {
    let (mut bytes, [width, height]) =
        (Vec::new(), [image.width(), image.height()].map(|side| side.try_into().unwrap_or(0)));
    let encoded =
        Encoder::new(&mut bytes, quality).encode(image.pixels().as_flattened(), width, height, ColorType::Rgb);
    encoded.map_or_else(|_| Vec::new(), |()| bytes)
}

impl OutputFolder {
    /// Writes a 16-bit PNG, packed for speed.
    pub fn write_png(&self, name: &str, image: &Image<u16>) -> Result<()> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, image.width() as u32, image.height() as u32);
        encoder.set_depth(png::BitDepth::Sixteen);
        encoder.set_compression(png::Compression::Fastest);
        let mut writer = encoder.write_header().about(name.as_ref())?;
        writer.write_image_data(image.map(u16::to_be_bytes).pixels().as_flattened()).about(name.as_ref())?;
        writer.finish().about(name.as_ref())?;
        self.write(name, &bytes)
    }

    pub fn write_jpeg(&self, name: &str, image: &Image<Rgb>) -> Result<()> {
        self.write(name, &encode_jpeg(image, FINE_JPEG))
    }
}
