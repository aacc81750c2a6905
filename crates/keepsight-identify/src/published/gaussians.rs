//! The distribution of the descriptor in each state, which is an object seen from one direction.

use super::pvhk;
use crate::heat::STATIONS;
use crate::library::Library;
use keepsight_core::{Image, LearnedView, Portrait, random};
use keepsight_render::{Rendering, kinect};
use nalgebra::{SMatrix, SVector};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// Simulated captures of each view.
const CAPTURES: usize = 3;
const SHRINKAGE: f32 = 0.1;
/// How much of a state's variance is its own, and not the library's.
const OWN_VARIANCE: f32 = 0.25;
/// The states of a row of the confusion matrix that are kept.
const CONFUSIONS: usize = 48;

type Profile = SVector<f32, STATIONS>;
type Covariance = SMatrix<f32, STATIONS, STATIONS>;

/// One object's Gaussians. A few captures cannot fix a covariance, so each is the library's pooled one, scaled by the
/// view's own variance.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Gaussians {
    means: Vec<[f32; STATIONS]>,
    variances: Vec<f32>,
    covariance: Vec<f32>,
}

impl Gaussians {
    pub fn learn(views: &[LearnedView], neighbours: &[usize]) -> Self {
        let capture = |(index, view): (usize, &LearnedView)| {
            [0, 1, 2].map(|attempt| {
                Profile::from(pvhk(&through_kinect(&view.portrait, &mut random::stream(0, attempt, index as u64))))
            })
        };
        let captures: Vec<[Profile; CAPTURES]> = views.par_iter().enumerate().map(capture).collect();
        let means: Vec<Profile> =
            captures.iter().map(|profiles| profiles.iter().sum::<Profile>() / CAPTURES as f32).collect();
        // A state also stands for the directions half way to its neighbour.
        let errors = |view: usize| {
            let between = (means[neighbours[view]] - means[view]) / 2.0;
            captures[view].map(|profile| profile - means[view] + between)
        };
        let pooled = (0..views.len()).flat_map(errors).map(|error| error * error.transpose()).sum::<Covariance>()
            / (CAPTURES * views.len()) as f32;
        let variance =
            |view: usize| errors(view).iter().map(Profile::norm_squared).sum::<f32>() / (CAPTURES * STATIONS) as f32;
        Self {
            variances: (0..views.len()).map(variance).collect(),
            means: means.iter().map(|&mean| mean.into()).collect(),
            covariance: pooled.as_slice().to_vec(),
        }
    }

    pub fn describes(&self, views: usize) -> bool {
        self.means.len() == views && self.variances.len() == views && self.covariance.len() == STATIONS * STATIONS
    }
}

fn through_kinect(portrait: &Portrait, rng: &mut random::Rng) -> Portrait {
    let (width, height) = (portrait.camera.width, portrait.camera.height);
    let rendering = Rendering {
        depth: Image::from_fn(width, height, |x, y| portrait.point((x, y)).map_or(f32::INFINITY, |point| point.z)),
        colour: Image::default(),
        labels: Image::filled(width, height, 0),
        facing: Image::filled(width, height, 1.0),
    };
    let depth =
        kinect::measure(&rendering, &portrait.camera, rng).map(|(depth, _)| (depth / Portrait::METRES_PER_UNIT) as u16);
    let captured = Portrait { camera: portrait.camera, depth, colour: None };
    // A view from outside the Kinect's range is left as it is.
    if 2 * captured.points().count() > portrait.points().count() { captured } else { portrait.clone() }
}

/// All states of a library, numbered object by object.
pub struct States {
    /// Each state's object and view.
    pub places: Vec<[usize; 2]>,
    means: Vec<Profile>,
    /// Each object's first state.
    firsts: Vec<usize>,
    /// Makes the pooled covariance the identity. The means are kept in that space.
    whitening: Covariance,
    scales: Vec<f32>,
}

impl States {
    /// Prepares the Gaussians of `library`.
    pub fn new(library: &Library) -> Self {
        let all = || library.objects.iter().map(|object| &object.index.gaussians);
        let pooled = all().map(|one| Covariance::from_column_slice(&one.covariance)).sum::<Covariance>()
            / all().len().max(1) as f32;
        let variance = pooled.trace() / STATIONS as f32 + 1e-8;
        let factor = (pooled * (1.0 - SHRINKAGE) + Covariance::identity() * SHRINKAGE * variance).cholesky();
        let whitening = factor.and_then(|factor| factor.l().try_inverse()).unwrap_or_else(Covariance::identity);
        let places: Vec<_> =
            all().enumerate().flat_map(|(object, one)| (0..one.means.len()).map(move |view| [object, view])).collect();
        Self {
            firsts: (0..places.len()).filter(|&state| places[state][1] == 0).collect(),
            places,
            means: all().flat_map(|one| &one.means).map(|&mean| whitening * Profile::from(mean)).collect(),
            whitening,
            scales: all()
                .flat_map(|one| &one.variances)
                .map(|own| 1.0 + OWN_VARIANCE * (own / variance - 1.0))
                .collect(),
        }
    }

    /// The number of an object's view.
    pub fn number(&self, object: usize, view: usize) -> usize {
        self.firsts[object] + view
    }

    /// The logarithm of the likelihood of a descriptor in every state.
    pub fn log_likelihoods(&self, descriptor: [f32; STATIONS]) -> Vec<f32> {
        self.at(&(self.whitening * Profile::from(descriptor)))
    }

    fn at(&self, whitened: &Profile) -> Vec<f32> {
        let states = self.means.iter().zip(&self.scales);
        states
            .map(|(mean, scale)| -((whitened - mean).norm_squared() / scale + STATIONS as f32 * scale.ln()) / 2.0)
            .collect()
    }

    /// The distance between two states' descriptors, in standard deviations.
    pub fn distance(&self, a: usize, b: usize) -> f32 {
        (self.means[a] - self.means[b]).norm()
    }

    /// A row of the confusion matrix that some states would have by themselves.
    pub fn confusions_among(&self, state: usize, among: &[usize]) -> Vec<f32> {
        let all = self.at(&self.means[state]);
        shares(among.iter().map(|&other| all[other])).collect()
    }

    /// A row of the confusion matrix: the states that `state`'s own descriptor is taken for, with their probabilities.
    pub fn confusions(&self, state: usize) -> Vec<(usize, f32)> {
        let mut row: Vec<_> = self.at(&self.means[state]).into_iter().enumerate().collect();
        let kept = CONFUSIONS.min(row.len());
        row.select_nth_unstable_by(kept - 1, |a, b| b.1.total_cmp(&a.1));
        row.truncate(kept);
        row.iter().map(|entry| entry.0).zip(shares(row.iter().map(|entry| entry.1))).collect()
    }
}

/// A noisy descriptor is as far from its own mean as from a close neighbour's, which doubles the variance.
fn shares(log_likelihoods: impl Iterator<Item = f32> + Clone) -> impl Iterator<Item = f32> {
    let most = log_likelihoods.clone().fold(f32::MIN, f32::max);
    let weights = log_likelihoods.map(move |log| ((log - most) / 2.0).exp());
    let sum: f32 = weights.clone().sum();
    weights.map(move |weight| weight / sum)
}
