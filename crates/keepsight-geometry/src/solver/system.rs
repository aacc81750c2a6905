//! The normal equations of one Gauss-Newton step.

use super::lanes::Lanes;
use fearless_simd::{f32x8, prelude::*};
use keepsight_core::Vec3;
use nalgebra::{Matrix6, Vector6};

/// How many standard deviations a push must reach to move the pose.
const SIGNIFICANT: f64 = 2.0;

/// The sum of weighted squared residuals, to second order in a shift and a turn.
#[derive(Default)]
pub struct System {
    hessian: Matrix6<f64>,
    pub gradient: Vector6<f64>,
}

impl System {
    /// Adds a residual with its derivatives by the shift and by the turn.
    pub fn add(&mut self, by_shift: Vec3, by_turn: Vec3, residual: f32, weight: f32) {
        let row = Vector6::from_iterator(by_shift.iter().chain(&by_turn).map(|&value| f64::from(value)));
        self.hessian.ger(f64::from(weight), &row, &row, 1.0);
        self.gradient += row * f64::from(weight * residual);
    }

    /// The shift and turn away from the prior's pose that the residuals call for, given the present ones.
    ///
    /// Noise in a model's normals pushes steadily along the directions that its shape leaves free, so a plain cup would
    /// spin and a wall would slide. Each principal direction therefore stays at the prior until the push along it is
    /// more than noise could give.
    pub fn solve(
        &self,
        now: (Vec3, Vec3),
        stiffness: (f32, f32),
        lever: f32,
        false_stiffness: f32,
    ) -> Option<(Vec3, Vec3)> {
        // With turns measured as arcs, all six unknowns are lengths and can be mixed.
        let pair =
            |shift: Vec3, turn: Vec3| Vector6::from_iterator(shift.iter().chain(&turn).map(|&value| f64::from(value)));
        let per_length = pair(Vec3::repeat(1.0), Vec3::repeat(lever.recip()));
        let now = pair(now.0, now.1).component_div(&per_length);
        let prior = pair(Vec3::repeat(stiffness.0), Vec3::repeat(stiffness.1 / (lever * lever)));
        let gradient = self.gradient.component_mul(&per_length);
        let principal =
            self.hessian.component_mul(&(per_length * per_length.transpose())).try_symmetric_eigen(1e-9, 100)?;

        let mut wanted = Vector6::zeros();
        for (direction, &stiffness) in principal.eigenvectors.column_iter().zip(&principal.eigenvalues) {
            let (offset, slope) = (direction.dot(&now), direction.dot(&gradient));
            let noise = SIGNIFICANT.powi(2) * stiffness.clamp(0.0, f64::from(false_stiffness));
            let slope = if slope * slope > noise { slope - noise / slope } else { 0.0 };
            let held = direction.component_mul(&direction).dot(&prior);
            wanted += direction * (stiffness * offset - slope) / (stiffness + held);
        }
        let wanted = wanted.component_mul(&per_length).cast::<f32>();
        wanted
            .iter()
            .all(|value| value.is_finite())
            .then(|| (wanted.fixed_rows::<3>(0).into(), wanted.fixed_rows::<3>(3).into()))
    }
}

/// A [`System`] that takes eight residuals at a time. Column 6 is the gradient; only the upper triangle is kept.
pub struct LaneSystem<S: Simd>([[f32x8<S>; 7]; 6]);

impl<S: Simd> LaneSystem<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self([[f32x8::splat(simd, 0.0); 7]; 6])
    }

    /// Adds residuals that grow along `direction` as their points move. `lever` runs from the origin to each point.
    #[inline(always)]
    pub fn add(&mut self, lever: &Lanes<S>, direction: &Lanes<S>, residual: f32x8<S>, weight: f32x8<S>) {
        let ([a, b, c], [d, e, f]) = (direction.0, lever.cross(direction).0);
        let row = [a, b, c, d, e, f, residual];
        for i in 0..6 {
            let weighted = row[i] * weight;
            for (sum, &value) in self.0[i][i..].iter_mut().zip(&row[i..]) {
                *sum = weighted.mul_add(value, *sum);
            }
        }
    }

    #[inline(always)]
    pub fn total(&self) -> System {
        let mut system = System::default();
        for i in 0..6 {
            system.gradient[i] = f64::from(self.0[i][6].reduce_sum());
            for j in i..6 {
                system.hessian[(i, j)] = f64::from(self.0[i][j].reduce_sum());
                system.hessian[(j, i)] = system.hessian[(i, j)];
            }
        }
        system
    }
}
