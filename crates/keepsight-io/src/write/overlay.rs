//! A picture of one frame's result.

use keepsight_core::{Camera, Frame, FrameResult, Id, Image, ObjectResult, Rect, Rgb, Rigid, State, Vec3, pose};

/// Colours that stay apart for most kinds of colour blindness.
const PALETTE: [Rgb; 8] = [
    [0, 190, 255],
    [255, 160, 0],
    [0, 220, 140],
    [255, 110, 200],
    [250, 240, 60],
    [130, 120, 255],
    [255, 80, 40],
    [190, 255, 210],
];
const AXES: [Rgb; 3] = [[255, 40, 40], [40, 230, 40], [60, 90, 255]];
const AXIS_LENGTH: f32 = 0.05;
const UNSEEN: Rgb = [150; 3];
/// The digits, three cells wide and five high: an octal place for each row.
const DIGITS: [u16; 10] = [0o75557, 0o26227, 0o71747, 0o71717, 0o55711, 0o74717, 0o74757, 0o71222, 0o75757, 0o75717];

/// The frame with each object's pixels tinted, and its box, axes and id. The box of an unseen object is grey.
pub fn overlay(frame: &Frame, result: &FrameResult) -> Image<Rgb> {
    let shade = |depth: f32| [if depth > 0.0 { (255.0 / (1.0 + depth * depth)) as u8 } else { 0 }; 3];
    let mut picture = frame.colour().cloned().unwrap_or_else(|| frame.depth().map(shade));
    for (pixel, &id) in picture.pixels_mut().iter_mut().zip(result.labels.pixels()).filter(|(_, id)| **id != 0) {
        *pixel = std::array::from_fn(|channel| pixel[channel].midpoint(colour(id)[channel]));
    }
    let mut canvas = Canvas { picture, camera: frame.camera() };
    result.objects.iter().for_each(|object| canvas.object(object));
    canvas.picture
}

fn colour(id: Id) -> Rgb {
    PALETTE[usize::from(id.wrapping_sub(1)) % PALETTE.len()]
}

struct Canvas<'a> {
    picture: Image<Rgb>,
    camera: &'a Camera,
}

impl Canvas<'_> {
    fn object(&mut self, object: &ObjectResult) {
        let tracked = object.state == State::Tracked;
        let rgb = if tracked { colour(object.id) } else { UNSEEN };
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
            self.number(object.id, (x + 6, y + 6), rgb);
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

    fn number(&mut self, id: Id, (left, top): (usize, usize), rgb: Rgb) {
        let (text, cell) = (id.to_string(), (self.camera.height / 240).max(2));
        self.fill(Rect { left, top, right: left + (4 * text.len() + 1) * cell, bottom: top + 7 * cell }, [0; 3]);
        for (place, digit) in text.bytes().map(|byte| DIGITS[usize::from(byte - b'0')]).enumerate() {
            for bit in (0..15).filter(|bit| digit >> (14 - bit) & 1 == 1) {
                let (left, top) = (left + (4 * place + 1 + bit % 3) * cell, top + (1 + bit / 3) * cell);
                self.fill(Rect { left, top, right: left + cell, bottom: top + cell }, rgb);
            }
        }
    }

    fn fill(&mut self, rect: Rect, rgb: Rgb) {
        rect.overlap(&self.camera.rect()).pixels(1).for_each(|pixel| self.picture[pixel] = rgb);
    }
}
