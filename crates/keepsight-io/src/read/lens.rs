//! What is known of a camera, or of a pair of them, before any picture is decoded.

use crate::error::Parsed;
use keepsight_core::{Camera, Pose};
use nalgebra::Vector2;

/// A place in the image plane at unit distance.
pub type Ray = Vector2<f32>;

/// A pinhole camera, with the distortion of its raw pictures.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Lens {
    /// The width and height that it was calibrated at, if they are stated.
    pub size: Option<[usize; 2]>,
    pub fx: f32,
    pub fy: f32,
    pub cx: f32,
    pub cy: f32,
    pub distortion: Distortion,
    /// fx, fy, cx and cy of its pictures after ROS has rectified them.
    pub projection: Option<[f32; 4]>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Distortion {
    #[default]
    None,
    /// k1 k2 p1 p2 k3 k4 k5 k6, as in OpenCV.
    Brown([f32; 8]),
    /// k1 to k4 of the angle from the axis.
    Fisheye([f32; 4]),
}

/// The cameras that took a frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rig {
    pub depth: Lens,
    /// The colour camera and `colour_from_depth`, unless the depth is registered to it already.
    pub colour: Option<(Lens, Pose)>,
}

impl From<Lens> for Rig {
    fn from(depth: Lens) -> Self {
        Self { depth, colour: None }
    }
}

impl Rig {
    /// The same cameras, for whichever of their pictures have been rectified.
    pub fn rectified(self, depth: bool, colour: bool) -> Self {
        let of = |lens: Lens, is_rectified| if is_rectified { lens.rectified() } else { lens };
        Self { depth: of(self.depth, depth), colour: self.colour.map(|(lens, pose)| (of(lens, colour), pose)) }
    }
}

impl Lens {
    pub const fn pinhole([fx, fy, cx, cy]: [f32; 4]) -> Self {
        Self { size: None, fx, fy, cx, cy, distortion: Distortion::None, projection: None }
    }

    /// From a 3x3 camera matrix, or a 4x4 one that holds it, row by row.
    pub fn from_matrix(numbers: &[f64]) -> Parsed<Self> {
        match *numbers {
            [fx, _, cx, 0.0, fy, cy, 0.0, 0.0, 1.0]
            | [fx, _, cx, 0.0, 0.0, fy, cy, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0] => {
                Self::pinhole([fx, fy, cx, cy].map(|number| number as f32)).checked()
            }
            _ => Err(format!(
                "{:?} is not a camera matrix; write its three rows as \"fx 0 cx\", \"0 fy cy\" and \"0 0 1\"",
                &numbers[..numbers.len().min(20)]
            )),
        }
    }

    pub fn checked(self) -> Parsed<Self> {
        let Self { fx, fy, cx, cy, .. } = self;
        let is_usable = [fx, fy, cx, cy].iter().all(|number| number.is_finite() && *number > 0.0);
        is_usable.then_some(self).ok_or(format!("fx {fx}, fy {fy}, cx {cx} and cy {cy} must all be above 0, in pixels"))
    }

    /// Adds a 3x4 projection matrix, unless it is blank.
    pub fn with_projection(self, numbers: &[f64]) -> Self {
        let projection = match *numbers {
            [fx, _, cx, _, _, fy, cy, _, _, _, _, _] if fx > 0.0 => Some([fx, fy, cx, cy].map(|number| number as f32)),
            _ => None,
        };
        Self { projection, ..self }
    }

    fn rectified(self) -> Self {
        Self { size: self.size, ..Self::pinhole(self.projection.unwrap_or([self.fx, self.fy, self.cx, self.cy])) }
    }

    /// Its pinhole part, for pictures of this size.
    pub fn camera(&self, name: &str, [width, height]: [usize; 2]) -> Parsed<Camera> {
        match self.size.filter(|size| *size != [width, height]) {
            None => Ok(Camera { width, height, fx: self.fx, fy: self.fy, cx: self.cx, cy: self.cy }),
            Some([across, down]) => Err(format!(
                "the {name} image is {width}x{height}, but its calibration is for {across}x{down}; give the right one \
                 with --camera FILE"
            )),
        }
    }
}

impl Distortion {
    /// From a model's name in ROS or the RealSense SDK, and its coefficients.
    pub fn named(model: &str, coefficients: &[f64]) -> Parsed<Self> {
        fn padded<const N: usize>(coefficients: &[f64]) -> Parsed<[f32; N]> {
            let fits = coefficients.iter().skip(N).all(|&k| k == 0.0) && coefficients.iter().all(|k| k.is_finite());
            fits.then(|| std::array::from_fn(|at| coefficients.get(at).map_or(0.0, |&k| k as f32)))
                .ok_or(format!("the lens model takes up to {N} finite distortion coefficients"))
        }
        match model.to_lowercase().replace([' ', '_', '-'], "").as_str() {
            "equidistant" | "fisheye" | "kannalabrandt4" => Ok(Self::Fisheye(padded(coefficients)?)),
            _ if coefficients.iter().all(|&k| k == 0.0) => Ok(Self::None),
            "none" => Ok(Self::None),
            // The SDK projects its three Brown-Conrady models alike, but for a product of two coefficients.
            name if ["", "plumbbob", "radtan", "rationalpolynomial"].contains(&name) || name.ends_with("conrady") => {
                Ok(Self::Brown(padded(coefficients)?))
            }
            _ => Err(format!("the lens model {model:?} is not plumb_bob, rational_polynomial or equidistant")),
        }
    }

    /// Where the raw picture shows a ray.
    pub fn bend(&self, ray: Ray) -> Ray {
        let r2 = ray.norm_squared();
        match *self {
            Self::None => ray,
            Self::Brown([k1, k2, p1, p2, k3, k4, k5, k6]) => {
                let radial = (1.0 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1.0 + r2 * (k4 + r2 * (k5 + r2 * k6)));
                let tilt = Ray::new(p2, p1);
                ray * (radial + 2.0 * tilt.dot(&ray)) + tilt * r2
            }
            Self::Fisheye([k1, k2, k3, k4]) => {
                let radius = r2.sqrt().max(1e-9);
                let (angle, a2) = (radius.atan(), radius.atan().powi(2));
                ray * (angle * (1.0 + a2 * (k1 + a2 * (k2 + a2 * (k3 + a2 * k4)))) / radius)
            }
        }
    }

    /// The ray that a place in the raw picture shows, unless the model folds over before it gets there.
    pub fn unbend(&self, place: Ray) -> Option<Ray> {
        let mut ray = place;
        for _ in 0..60 {
            let miss = place - self.bend(ray);
            if miss.norm_squared() < 1e-10 {
                return Some(ray);
            }
            ray += miss;
        }
        None
    }
}
