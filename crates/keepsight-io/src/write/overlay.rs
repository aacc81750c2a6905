//! A picture of one frame's result.

use embedded_graphics::mono_font::MonoTextStyleBuilder;
use embedded_graphics::mono_font::iso_8859_1::{FONT_7X13_BOLD, FONT_10X20};
use embedded_graphics::pixelcolor::Rgb888;
use embedded_graphics::prelude::*;
use embedded_graphics::text::{Baseline, Text};
use keepsight_core::{
    Camera, Frame, FrameResult, Id, Image, ObjectResult, Rect, Rgb, Rigid, State, Vec3, colour, pose,
};

const AXES: [Rgb; 3] = [[255, 40, 40], [40, 230, 40], [60, 90, 255]];
const AXIS_LENGTH: f32 = 0.05;
const UNSEEN: Rgb = [150; 3];

/// The frame with each object's pixels tinted, and its box, axes, id and name. The box of an unseen object is grey.
pub fn overlay(frame: &Frame, result: &FrameResult) -> Image<Rgb> {
    Still::of(frame, result, usize::MAX).annotated(result)
}

/// A frame's picture and labels, at a size to look at.
#[derive(Clone, Debug)]
pub struct Still {
    /// For that size.
    pub camera: Camera,
    /// The colour, or else the depth in shades of grey.
    pub picture: Image<Rgb>,
    /// Each pixel's object.
    pub labels: Image<Id>,
}

impl Still {
    /// Divides the size by the least whole number that leaves no side longer than `side`.
    pub fn of(frame: &Frame, result: &FrameResult, side: usize) -> Self {
        let Camera { width, height, fx, fy, cx, cy } = *frame.camera();
        let step = width.max(height).div_ceil(side).min(width).min(height);
        let (width, height, scale) = (width / step, height / step, (step as f32).recip());
        let middle = |x: usize, y: usize| (x * step + step / 2, y * step + step / 2);
        let shade = |depth: f32| [if depth > 0.0 { (255.0 / (1.0 + depth * depth)) as u8 } else { 0 }; 3];
        let picture = match frame.colour() {
            Some(colour) if step == 1 => colour.clone(),
            // Two samples take the worst off the aliasing, at a cost that does not grow with the frame.
            Some(colour) => Image::from_fn(width, height, |x, y| {
                let (a, b) = (
                    colour[(x * step + step / 4, y * step + step / 4)],
                    colour[(x * step + 3 * step / 4, y * step + 3 * step / 4)],
                );
                [a[0].midpoint(b[0]), a[1].midpoint(b[1]), a[2].midpoint(b[2])]
            }),
            None => Image::from_fn(width, height, |x, y| shade(frame.depth()[middle(x, y)])),
        };
        let labels = if step == 1 {
            Image::clone(&result.labels)
        } else {
            Image::from_fn(width, height, |x, y| result.labels[middle(x, y)])
        };
        let [cx, cy] = [cx, cy].map(|centre| (centre + 0.5) * scale - 0.5);
        Self { camera: Camera { width, height, fx: fx * scale, fy: fy * scale, cx, cy }, picture, labels }
    }

    /// The picture as [`overlay`] draws it.
    pub fn annotated(self, result: &FrameResult) -> Image<Rgb> {
        let mut canvas = Canvas { picture: self.picture, camera: &self.camera };
        for (pixel, &id) in canvas.picture.pixels_mut().iter_mut().zip(self.labels.pixels()).filter(|(_, id)| **id != 0)
        {
            *pixel = std::array::from_fn(|channel| pixel[channel].midpoint(colour::of_id(id)[channel]));
        }
        result.objects.iter().for_each(|object| canvas.object(object));
        canvas.picture
    }
}

struct Canvas<'a> {
    picture: Image<Rgb>,
    camera: &'a Camera,
}

impl Canvas<'_> {
    fn object(&mut self, object: &ObjectResult) {
        let tracked = object.state == State::Tracked;
        let rgb = if tracked { colour::of_id(object.id) } else { UNSEEN };
        let camera_from_box = pose::rigid(&(object.camera_from_object * object.object_from_box));
        let corner = |number: usize| Vec3::from_fn(|axis, _| ((number >> axis & 1) as f32 - 0.5) * object.size[axis]);
        for (number, axis) in
            (0..8).flat_map(|number| [1, 2, 4].map(|axis| (number, axis))).filter(|(n, axis)| n & axis == 0)
        {
            self.line(&camera_from_box, corner(number), corner(number | axis), 0, rgb);
        }
        let camera_from_object = pose::rigid(&object.camera_from_object);
        for (axis, rgb) in AXES.into_iter().enumerate().filter(|_| tracked) {
            self.line(&camera_from_object, Vec3::zeros(), Vec3::ith(axis, AXIS_LENGTH), 1, rgb);
        }
        if let Some((x, y)) = self.camera.pixel(&camera_from_object.translation.vector) {
            let name = object.identity.as_ref().map(|identity| format!(" {}", identity.name)).unwrap_or_default();
            self.text(&format!("{}{name}{}", object.id, if object.held { " (held)" } else { "" }), (x + 6, y + 6), rgb);
        }
    }

    fn line(&mut self, camera_from_local: &Rigid, from: Vec3, to: Vec3, extra_width: usize, rgb: Rgb) {
        let (from, to) = (pose::apply(camera_from_local, &from), pose::apply(camera_from_local, &to));
        let steps = ((to - from).norm() / self.camera.footprint(from.z.min(to.z).max(0.05))).clamp(1.0, 1e4);
        for step in 0..=steps as usize {
            if let Some((x, y)) = self.camera.pixel(&from.lerp(&to, step as f32 / steps)) {
                self.fill(Rect::around([(x, y), (x + extra_width, y + extra_width)]), rgb);
            }
        }
    }

    fn text(&mut self, text: &str, (left, top): (usize, usize), [red, green, blue]: Rgb) {
        let font = if self.camera.height < 700 { &FONT_7X13_BOLD } else { &FONT_10X20 };
        let style = MonoTextStyleBuilder::new()
            .font(font)
            .text_color(Rgb888::new(red, green, blue))
            .background_color(Rgb888::BLACK);
        let Ok(_) =
            Text::with_baseline(text, Point::new(left as i32, top as i32), style.build(), Baseline::Top).draw(self);
    }

    fn fill(&mut self, rect: Rect, rgb: Rgb) {
        rect.overlap(&self.camera.rect()).pixels(1).for_each(|pixel| self.picture[pixel] = rgb);
    }
}

impl OriginDimensions for Canvas<'_> {
    fn size(&self) -> Size {
        Size::new(self.camera.width as u32, self.camera.height as u32)
    }
}

impl DrawTarget for Canvas<'_> {
    type Color = Rgb888;
    type Error = std::convert::Infallible;

    fn draw_iter<I: IntoIterator<Item = Pixel<Rgb888>>>(&mut self, pixels: I) -> Result<(), Self::Error> {
        let bounds = self.bounding_box();
        for Pixel(at, ink) in pixels.into_iter().filter(|pixel| bounds.contains(pixel.0)) {
            self.picture[(at.x as usize, at.y as usize)] = [ink.r(), ink.g(), ink.b()];
        }
        Ok(())
    }
}
