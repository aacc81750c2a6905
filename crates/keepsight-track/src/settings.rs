use crate::TrackError;
use keepsight_core::Workspace;
use serde::{Deserialize, Serialize};

/// How poses and labels are found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// Gauss-Newton on a coloured surface model, with JCSD particles to rescue it.
    #[default]
    Surface,
    /// The paper's: a particle filter on a Joint Color-Spatial Descriptor, which also labels the pixels.
    Jcsd,
}

/// Where pose hypotheses are scored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Backend {
    /// Very large batches on a real GPU, if there is one, and the rest on the CPU.
    #[default]
    Auto,
    /// All on the CPU.
    Cpu,
    /// All on a GPU, even one that is software. It is an error if there is none.
    Gpu,
}

/// What a user may choose. Every threshold else follows from the camera's measured noise.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// How poses and labels are found.
    pub method: Method,
    /// Particles for each object: in every frame for [`Method::Jcsd`], in a rescue for [`Method::Surface`].
    pub particles: usize,
    /// Chooses the random numbers. The same input, settings and seed give the same result.
    pub seed: u64,
    /// Where the particles are scored.
    pub backend: Backend,
    /// Objects are found only in this box. They are followed wherever they go.
    pub workspace: Option<Workspace>,
}

impl Settings {
    /// The values that [`Self::particles`] may take.
    pub const PARTICLES: std::ops::RangeInclusive<usize> = 1..=100_000;

    /// Refuses settings that no frame could be tracked with.
    pub fn check(&self) -> Result<(), TrackError> {
        Self::PARTICLES.contains(&self.particles).then_some(()).ok_or(TrackError::Particles(self.particles))
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self { method: Method::default(), particles: 100, seed: 0, backend: Backend::default(), workspace: None }
    }
}
