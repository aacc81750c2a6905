//! The normal equations of one Gauss-Newton step.

use super::lanes::Lanes;
use fearless_simd::{f32x8, prelude::*};
use keepsight_core::Vec3;
use nalgebra::{Matrix6, Vector6};

/// The sum of weighted squared residuals, to second order in a shift and a turn.
#[derive(Default)]
pub struct System {
    hessian: Matrix6<f64>,
    gradient: Vector6<f64>,
}

impl System {
    /// Adds a residual with its derivatives by the shift and by the turn.
    pub fn add(&mut self, by_shift: Vec3, by_turn: Vec3, residual: f32, weight: f32) {
        let row = Vector6::from_iterator(by_shift.iter().chain(&by_turn).map(|&value| f64::from(value)));
        self.hessian.ger(f64::from(weight), &row, &row, 1.0);
        self.gradient += row * f64::from(weight * residual);
    }

    /// The shift and turn that minimise it.
    pub fn solve(&self) -> Option<(Vec3, Vec3)> {
        let step = -self.hessian.cholesky()?.solve(&self.gradient).cast::<f32>();
        step.iter()
            .all(|value| value.is_finite())
            .then(|| (step.fixed_rows::<3>(0).into(), step.fixed_rows::<3>(3).into()))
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
            for j in i..7 {
                self.0[i][j] = weighted.mul_add(row[j], self.0[i][j]);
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
