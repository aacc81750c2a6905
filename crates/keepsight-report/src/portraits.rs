//! Small pictures, as addresses that hold their own PNG.

use crate::page::base64;
use keepsight_core::{Image, Portrait, Rgb, colour};

/// From cold to hot. Its lightness rises all the way, so it reads in grey too.
const RAMP: [Rgb; 5] = [[40, 30, 110], [120, 40, 140], [205, 65, 100], [250, 150, 50], [250, 240, 140]];

pub fn png(picture: &Image<[u8; 4]>) -> String {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, picture.width() as u32, picture.height() as u32);
    encoder.set_color(png::ColorType::Rgba);
    // An empty picture has no PNG, and shows as nothing.
    drop(encoder.write_header().and_then(|mut writer| writer.write_image_data(picture.pixels().as_flattened())));
    format!("data:image/png;base64,{}", base64(bytes))
}

/// The object's colour, or else its shape lit from the camera, on a clear ground.
pub fn photo(portrait: &Portrait) -> String {
    let lit = |x: usize, y: usize, centre| {
        let near = |x: usize, y: usize| {
            portrait.camera.rect().contains((x, y)).then(|| portrait.point((x, y))).flatten().unwrap_or(centre)
        };
        let normal =
            (near(x + 1, y) - near(x.wrapping_sub(1), y)).cross(&(near(x, y + 1) - near(x, y.wrapping_sub(1))));
        [(60.0 + 160.0 * normal.try_normalize(0.0).map_or(0.0, |unit| unit.z.abs())) as u8; 3]
    };
    png(&Image::from_fn(portrait.camera.width, portrait.camera.height, |x, y| {
        let rgb = portrait
            .point((x, y))
            .map(|point| portrait.colour.as_ref().map_or_else(|| lit(x, y, point), |colour| colour[(x, y)]));
        rgb.map_or([0; 4], |[r, g, b]| [r, g, b, 255])
    }))
}

/// Temperatures from none to twice the final one.
pub fn heat_map(heat: &Image<f32>) -> String {
    png(&heat.map(|temperature| {
        let place = (temperature / 2.0).clamp(0.0, 0.999) * (RAMP.len() - 1) as f32;
        let [r, g, b] = colour::rounded(
            &colour::levels(RAMP[place as usize]).lerp(&colour::levels(RAMP[place as usize + 1]), place.fract()),
        );
        [r, g, b, if temperature.is_nan() { 0 } else { 255 }]
    }))
}
