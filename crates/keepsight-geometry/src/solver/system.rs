//! The normal equations of one Gauss-Newton step.

use super::lanes::Lanes;
use fearless_simd::{f32x8, prelude::*};
use keepsight_core::Vec3;
use nalgebra::{Matrix3, Matrix6, Vector3, Vector6};

/// How many standard deviations a push must reach to move the pose.
const SIGNIFICANT: f64 = 2.0;

/// The standard deviation given to a shift and to a turn that nothing measures, in metres and radians.
const UNKNOWN: (f64, f64) = (0.1, 1.0);
/// What calibration and the model's own errors leave, however many points agree.
const LEAST_SIGMA: f64 = 0.0007;

/// The sum of weighted squared residuals, to second order in a shift and a turn.
#[derive(Default)]
pub struct System {
    hessian: Matrix6<f64>,
    pub gradient: Vector6<f64>,
}

impl System {
    /// Adds a residual with its derivatives by the shift and by the turn.
    pub fn add(&mut self, by_shift: Vec3, by_turn: Vec3, residual: f32, weight: f32) {
        let row = pair(by_shift, by_turn);
        self.hessian.ger(f64::from(weight), &row, &row, 1.0);
        self.gradient += row * f64::from(weight * residual);
    }

    /// The shift and turn away from the prior's pose that the residuals call for, given the present ones.
    ///
    /// Noise pushes steadily along the directions that nothing holds, so a plain cup would spin and a wall would
    /// slide. Each principal direction therefore stays at the prior until the push along it is more than noise could give.
    pub fn solve(
        &self,
        now: (Vec3, Vec3),
        prior: (f32, f32),
        reach: &Reach,
        false_stiffness: f32,
    ) -> Option<(Vec3, Vec3)> {
        let (now, prior) = (pair(now.0, now.1), pair(Vec3::repeat(prior.0), Vec3::repeat(prior.1)));
        let mut eased = Vector6::zeros();
        for Direction { way, stiffness, slope } in self.directions(reach) {
            let noise = SIGNIFICANT.powi(2) * stiffness.clamp(0.0, f64::from(false_stiffness));
            eased += reach.travel * way * if slope * slope > noise { slope - noise / slope } else { 0.0 };
        }
        let wanted = (self.hessian + Matrix6::from_diagonal(&prior)).cholesky()?.solve(&(self.hessian * now - eased));
        let wanted = wanted.cast::<f32>();
        wanted.iter().all(|value| value.is_finite()).then(|| (wanted.xyz(), wanted.fixed_rows::<3>(3).into()))
    }

    /// The covariance of the shift and the turn. A direction no stiffer than `false_stiffness` is not measured at all.
    pub fn covariance(&self, reach: &Reach, false_stiffness: f32, independent_share: f32) -> Matrix6<f32> {
        let spread = |Direction { way, stiffness, .. }: Direction| {
            let true_stiffness = (stiffness - f64::from(false_stiffness)).max(0.0) * f64::from(independent_share);
            let turn = way.fixed_rows::<3>(3).norm();
            let unknown = (UNKNOWN.0 / way.xyz().norm()).min(UNKNOWN.1 / turn);
            way * way.transpose() * (LEAST_SIGMA.powi(2) + (true_stiffness + unknown.powi(-2)).recip())
        };
        self.directions(reach).map(spread).sum::<Matrix6<f64>>().cast()
    }

    /// The principal directions, each scaled to move the surface one metre.
    fn directions(&self, reach: &Reach) -> impl Iterator<Item = Direction> {
        let principal = (reach.basis.transpose() * self.hessian * reach.basis).try_symmetric_eigen(1e-9, 100);
        principal.into_iter().flat_map(move |principal| {
            (0..6).map(move |index| {
                let way = reach.basis * principal.eigenvectors.column(index);
                Direction { way, stiffness: principal.eigenvalues[index], slope: way.dot(&self.gradient) }
            })
        })
    }
}

struct Direction {
    way: Vector6<f64>,
    stiffness: f64,
    slope: f64,
}

fn pair(shift: Vec3, turn: Vec3) -> Vector6<f64> {
    Vector6::from_iterator(shift.iter().chain(&turn).map(|&value| f64::from(value)))
}

/// How far a shift and a turn move a surface. It makes lengths of all six unknowns, so that they can be mixed.
pub struct Reach {
    /// The mean squared distance that its points travel, as a quadratic form.
    travel: Matrix6<f64>,
    /// Six motions that each move it one metre, and have nothing in common.
    basis: Matrix6<f64>,
}

impl Reach {
    /// `levers` run from the origin to points of the surface, along the camera's axes.
    pub fn of(levers: impl ExactSizeIterator<Item = Vec3>) -> Option<Self> {
        let share = (levers.len() as f64).recip();
        let levers = levers.map(|lever| lever.cast::<f64>());
        let (mean, square) = levers.fold((Vector3::zeros(), Matrix3::zeros()), |(mean, square), lever| {
            (mean + lever * share, square + lever * lever.transpose() * share)
        });
        let mut travel = Matrix6::identity();
        // As if each point were 3 mm wide, so that even a line of them can turn about itself.
        travel.fixed_view_mut::<3, 3>(3, 3).copy_from(&(Matrix3::identity() * (square.trace() + 1e-5) - square));
        travel.fixed_view_mut::<3, 3>(3, 0).copy_from(&mean.cross_matrix());
        travel.fixed_view_mut::<3, 3>(0, 3).copy_from(&-mean.cross_matrix());
        Some(Self { travel, basis: travel.cholesky()?.l().try_inverse()?.transpose() })
    }

    /// The root of the mean squared distance that the surface travels.
    pub fn distance(&self, shift: Vec3, turn: Vec3) -> f32 {
        let motion = pair(shift, turn);
        motion.dot(&(self.travel * motion)).sqrt() as f32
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
