use crate::descriptor::{FEATURES, Features};
use crate::object::{Object, Scatter};
use keepsight_core::LearnedObject;
use rayon::prelude::*;

/// How far the metric is drawn towards treating each feature by itself, which guards against too few samples.
const SHRINKAGE: f32 = 0.1;

/// The objects that can be named, ready to be searched.
pub struct Library {
    pub(crate) objects: Vec<Object>,
    /// Takes features to a space in which the pooled Mahalanobis distance is Euclidean.
    whitening: Scatter,
    /// For each object and view, its features in that space.
    pub(crate) whitened: Vec<Vec<Features>>,
}

impl Library {
    /// Prepares `objects`. Those without views are left out.
    pub fn new(objects: Vec<LearnedObject>) -> Self {
        Self::of(objects.into_par_iter().filter(|object| !object.views.is_empty()).map(Object::new).collect())
    }

    pub(crate) fn of(objects: Vec<Object>) -> Self {
        let pooled = objects.iter().map(Object::scatter).sum::<Scatter>() / objects.len().max(1) as f32;
        let variances = pooled.diagonal().add_scalar(1e-4);
        let shrunk = pooled * (1.0 - SHRINKAGE) + Scatter::from_diagonal(&variances) * SHRINKAGE;
        let whitening = shrunk.cholesky().and_then(|factor| factor.l().try_inverse()).unwrap_or_else(Scatter::identity);
        let whiten = |object: &Object| {
            object.index.summaries.iter().map(|view| whitening * Features::from(view.features)).collect()
        };
        Self { whitened: objects.par_iter().map(whiten).collect(), objects, whitening }
    }

    /// The objects, with their caches up to date.
    pub fn objects(&self) -> impl ExactSizeIterator<Item = &LearnedObject> {
        self.objects.iter().map(|object| &object.learned)
    }

    pub(crate) fn whiten(&self, features: [f32; FEATURES]) -> Features {
        self.whitening * Features::from(features)
    }
}
