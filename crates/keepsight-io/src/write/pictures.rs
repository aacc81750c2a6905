//! Encoding images.

use super::folder::OutputFolder;
use crate::error::{About, Result};
use image::codecs::jpeg::JpegEncoder;
use image::{ExtendedColorType, ImageEncoder};
use keepsight_core::{Image, Rgb};

const JPEG_QUALITY: u8 = 92;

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
        let mut bytes = Vec::new();
        JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY)
            .write_image(
                image.pixels().as_flattened(),
                image.width() as u32,
                image.height() as u32,
                ExtendedColorType::Rgb8,
            )
            .about(name.as_ref())?;
        self.write(name, &bytes)
    }
}
