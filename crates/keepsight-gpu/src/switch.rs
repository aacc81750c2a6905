//! Which processor scores a batch.

use crate::{Adapters, Error, Gpu};
use keepsight_track::Backend;
use keepsight_track::jcsd::{CpuScorer, Job, Scorer};
use std::sync::{Mutex, OnceLock, PoisonError};

/// Points times hypotheses. This is milliseconds of a CPU's time, so it should pay for the trip to any GPU and back. No
/// batch of the default settings comes near it, so with them no driver is ever loaded.
const WORTH_A_TRIP: usize = 4_000_000;

enum Device {
    Unopened,
    Open(Box<Gpu>),
    Absent,
}

/// Scores as a [`Backend`] says. What the GPU fails to score, the CPU does, so no round is lost.
pub struct Switch {
    device: Mutex<Device>,
    /// The least batch that goes to the GPU.
    least: usize,
    warning: OnceLock<String>,
}

impl From<Gpu> for Switch {
    fn from(gpu: Gpu) -> Self {
        Self { device: Mutex::new(Device::Open(gpu.into())), least: 0, warning: OnceLock::new() }
    }
}

impl Switch {
    /// Only [`Backend::Gpu`] opens a device now, or can fail.
    pub fn new(backend: Backend) -> Result<Self, Error> {
        let device = match backend {
            Backend::Gpu => return Ok(Gpu::open(Adapters::Any)?.into()),
            Backend::Auto => Device::Unopened,
            Backend::Cpu => Device::Absent,
        };
        Ok(Self { device: Mutex::new(device), least: WORTH_A_TRIP, warning: OnceLock::new() })
    }

    fn on_gpu(&self, jobs: &[Job]) -> Option<Vec<Vec<f32>>> {
        let mut device = self.device.lock().unwrap_or_else(PoisonError::into_inner);
        if let Device::Unopened = *device {
            *device = Gpu::open(Adapters::Hardware).map_or(Device::Absent, |gpu| Device::Open(gpu.into()));
        }
        let Device::Open(gpu) = &mut *device else { return None };
        let scores = gpu.score(jobs);
        if let Err(error @ Error::Lost(_)) = &scores {
            self.warning.get_or_init(|| format!("{error}; the CPU has taken over"));
            *device = Device::Absent;
        }
        scores.ok()
    }
}

impl Scorer for Switch {
    fn score(&self, jobs: &[Job]) -> Vec<Vec<f32>> {
        let work: usize = jobs.iter().map(|job| job.points.len() * job.poses.len()).sum();
        (work >= self.least).then(|| self.on_gpu(jobs)).flatten().unwrap_or_else(|| CpuScorer::default().score(jobs))
    }

    fn warning(&self) -> Option<&str> {
        self.warning.get().map(String::as_str)
    }
}
