//! Eight 3-D vectors at a time.

use fearless_simd::{f32x8, prelude::*};
use keepsight_core::{Rigid, Vec3};

/// The x, y and z of eight vectors.
#[derive(Clone, Copy)]
pub struct Lanes<S: Simd>(pub [f32x8<S>; 3]);

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    pub fn load(simd: S, [x, y, z]: &[[f32; 8]; 3]) -> Self {
        Self([f32x8::load_array_ref(simd, x), f32x8::load_array_ref(simd, y), f32x8::load_array_ref(simd, z)])
    }

    #[inline(always)]
    pub fn rotated(&self, pose: &Rigid) -> Self {
        let ([x, y, z], [a, b, c]) = (self.0, pose.rotation.matrix().data.0);
        Self([
            x.mul_add(a[0], y.mul_add(b[0], z * c[0])),
            x.mul_add(a[1], y.mul_add(b[1], z * c[1])),
            x.mul_add(a[2], y.mul_add(b[2], z * c[2])),
        ])
    }

    #[inline(always)]
    pub fn shifted(&self, shift: &Vec3) -> Self {
        Self([self.0[0] + shift.x, self.0[1] + shift.y, self.0[2] + shift.z])
    }

    #[inline(always)]
    pub fn minus(&self, other: &Self) -> Self {
        Self([self.0[0] - other.0[0], self.0[1] - other.0[1], self.0[2] - other.0[2]])
    }

    #[inline(always)]
    pub fn scaled(&self, factor: f32x8<S>) -> Self {
        Self([self.0[0] * factor, self.0[1] * factor, self.0[2] * factor])
    }

    /// `self` moved `share` of the way to `other`.
    #[inline(always)]
    pub fn towards(&self, other: &Self, share: f32x8<S>) -> Self {
        self.minus(&self.minus(other).scaled(share))
    }

    #[inline(always)]
    pub fn sum(&self) -> f32x8<S> {
        self.0[0] + self.0[1] + self.0[2]
    }

    #[inline(always)]
    pub fn dot(&self, other: &Self) -> f32x8<S> {
        self.0[0].mul_add(other.0[0], self.0[1].mul_add(other.0[1], self.0[2] * other.0[2]))
    }

    #[inline(always)]
    pub fn cross(&self, other: &Self) -> Self {
        let ([ax, ay, az], [bx, by, bz]) = (self.0, other.0);
        Self([ay.mul_sub(bz, az * by), az.mul_sub(bx, ax * bz), ax.mul_sub(by, ay * bx)])
    }
}
