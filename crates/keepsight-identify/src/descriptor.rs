//! The default descriptor: the Partial View Heat Kernel with the view's size beside it.

use crate::heat::{Graph, Kernel, STATIONS};
use crate::view::centroid;
use keepsight_core::{Portrait, colour};
use nalgebra::{Complex, Matrix3, SVector};
use serde::Serialize;
use std::f32::consts::TAU;

/// The harmonics of the profile that are compared, from the mean on.
const HARMONICS: usize = 6;
pub(crate) const FEATURES: usize = HARMONICS + 6;
pub(crate) type Features = SVector<f32, FEATURES>;

/// What a view's shape and colour are, whatever its distance and the camera's roll.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Descriptor {
    /// The logarithm of the boundary's temperature at t = 1 / λ₂, over the final temperature. It runs anticlockwise
    /// from where its first harmonic is warmest.
    pub profile: [f32; STATIONS],
    /// λ₂ and λ₃, in inverse square metres.
    pub eigenvalues: [f32; 2],
    /// The area that the view shows to the camera, in square metres.
    pub area: f32,
    /// The standard deviations along its principal axes, largest first.
    pub extents: [f32; 3],
    /// The mean of the eight colour ranges, if there is colour.
    pub colour_ranges: Option<[f32; 8]>,
}

impl Descriptor {
    /// Describes a portrait.
    pub fn of(portrait: &Portrait) -> Self {
        let graph = Graph::of(portrait);
        let kernel = Kernel::of(&graph);
        let temperatures = kernel.temperatures(graph.vertices.len(), 1.0);
        let mut profile = graph
            .along_boundary(&temperatures, |a, b| (a.place() - b.place()).norm())
            .map(|value| value.max(1e-3).ln());
        let warmest = -harmonic(&profile, 1).im.atan2(harmonic(&profile, 1).re) / TAU * STATIONS as f32;
        profile.rotate_left((warmest.round() as isize).rem_euclid(STATIONS as isize) as usize);

        let (middle, mut scatter, mut area, mut ranges, mut count) =
            (centroid(portrait), Matrix3::zeros(), 0.0, [0.0; 8], 0.0);
        for (pixel, point) in portrait.points() {
            let offset = point - middle;
            scatter += Matrix3::from_columns(&[offset * offset.x, offset * offset.y, offset * offset.z]);
            area += portrait.camera.footprint(point.z).powi(2);
            count += 1.0;
            if let Some(image) = &portrait.colour {
                ranges.iter_mut().zip(colour::ranges(image[pixel])).for_each(|(sum, weight)| *sum += weight);
            }
        }
        let mut extents: [f32; 3] =
            (scatter / count).symmetric_eigenvalues().map(|variance| variance.max(0.0).sqrt()).into();
        extents.sort_by(|a, b| b.total_cmp(a));
        let colour_ranges = portrait.colour.as_ref().map(|_| ranges.map(|sum| sum / count));
        Self { profile, eigenvalues: kernel.scales().map(|value| value as f32), area, extents, colour_ranges }
    }

    /// The shape as numbers that a roll of the camera leaves alone, and whose errors are about Gaussian.
    pub(crate) fn features(&self) -> Features {
        // A flat face is as thick as the noise, which says nothing of the object.
        const NOISE: f32 = 0.003;
        let sizes =
            self.eigenvalues.into_iter().chain([self.area]).chain(self.extents.map(|extent| extent.hypot(NOISE)));
        let strength = |order: usize| {
            if order == 0 { harmonic(&self.profile, 0).re } else { harmonic(&self.profile, order).norm_sqr().sqrt() }
        };
        Features::from_iterator((0..HARMONICS).map(strength).chain(sizes.map(f32::ln)))
    }
}

fn harmonic(profile: &[f32; STATIONS], order: usize) -> Complex<f32> {
    let (sin, cos) = (-TAU * order as f32 / STATIONS as f32).sin_cos();
    profile.iter().rev().fold(Complex::new(0.0, 0.0), |sum, value| sum * Complex::new(cos, sin) + value)
        / STATIONS as f32
}
