//! A simulated Kinect before a table, with the truth of every frame.

mod demo;

use crate::{Error, FileError};
pub use demo::Demo;
use keepsight_io::{BopWriter, MeshFile, Truth};
pub use keepsight_render::{Grip, Gripper, HAND_LABEL, Script, Shot, Simulation, Staging, Thing, kinect, shapes};
use rayon::prelude::*;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

/// Reads a thing from a mesh file, and stands it upright. Without `metres_per_unit` the unit must be plain.
pub fn read_thing(path: &Path, metres_per_unit: Option<f32>) -> Result<Thing, FileError> {
    let MeshFile { parts: mut meshes, up } = keepsight_io::read_mesh(path, metres_per_unit)?;
    let upright = nalgebra::Rotation3::rotation_between(&up, &crate::Vec3::z()).unwrap_or_default();
    meshes.iter_mut().flat_map(|mesh| &mut mesh.vertices).for_each(|vertex| *vertex = upright * *vertex);
    Ok(Thing { meshes })
}

/// The widths that the camera's image may have.
pub const WIDTHS: std::ops::RangeInclusive<usize> = 64..=4096;
/// The most things that the table has room for.
pub const MAX_THINGS: usize = 12;

/// A Kinect `width` pixels wide before these meshes, or before [`Thing::samples`] if there are none.
pub fn of_meshes(
    paths: &[PathBuf],
    metres_per_unit: Option<f32>,
    width: usize,
    seed: u64,
) -> Result<Simulation, FileError> {
    let things = paths.iter().map(|path| read_thing(path, metres_per_unit));
    let mut simulation =
        Simulation::new(if paths.is_empty() { Thing::samples(seed) } else { things.collect::<Result<_, _>>()? }, seed);
    simulation.camera = kinect::camera(width);
    Ok(simulation)
}

/// One script, played out before the simulated camera.
#[derive(Clone, Debug)]
pub struct Film {
    /// The things and the camera.
    pub simulation: Simulation,
    /// What happens.
    pub script: Script,
    /// Whether the frames carry the camera's true pose.
    pub odometry: bool,
}

impl Film {
    /// Frames a second.
    pub const FPS: f64 = 30.0;
    /// The frames that a whole script takes.
    pub const FRAMES: usize = (Script::DURATION * Self::FPS) as usize;

    /// Renders one frame.
    pub fn shot(&self, number: usize) -> Result<Shot, Error> {
        let time = number as f64 / Self::FPS;
        let staging = self.script.staging(&self.simulation.things, time);
        let mut shot = self.simulation.shoot(&staging, time)?;
        if self.odometry {
            shot.frame = shot.frame.with_odometry(staging.world_from_camera)?;
        }
        Ok(shot)
    }

    /// The frames with these numbers, rendered a few at a time on rayon's threads.
    pub fn shots(&self, numbers: impl Iterator<Item = usize>) -> impl Iterator<Item = Result<Shot, Error>> {
        let batches: Vec<Vec<usize>> =
            Vec::from_iter(numbers).chunks(rayon::current_num_threads()).map(Vec::from).collect();
        batches.into_iter().flat_map(|batch| batch.into_par_iter().map(|number| self.shot(number)).collect::<Vec<_>>())
    }

    /// Writes the first `count` frames as a BOP scene with its truth, and calls `progress` after each, which may break.
    pub fn write(
        &self,
        count: usize,
        folder: &Path,
        mut progress: impl FnMut() -> ControlFlow<()>,
    ) -> Result<(), Error> {
        let mut writer = BopWriter::create(folder)?;
        for shot in self.shots(0..count) {
            let shot = shot?;
            writer.write(&shot.frame, Truth { labels: &shot.labels, camera_from_models: &shot.camera_from_things })?;
            if progress().is_break() {
                break;
            }
        }
        Ok(writer.finish()?)
    }
}
