//! Frames, and where they come from.

use crate::convert::{Array, Threads, failed, from_json, matrix, picture, pose, rows, to_json, wrong};
use keepsight::sim::{self, Film, Staging, Thing};
use keepsight::{Image, RawImage};
use numpy::{PyArray3, PyArrayMethods, PyReadonlyArray2, PyReadonlyArray3, PyUntypedArrayMethods};
use pyo3::prelude::*;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

/// One moment of an RGB-D stream, registered and undistorted. Each array that it gives is a copy.
#[pyclass(frozen, module = "keepsight")]
pub struct Frame(pub Arc<keepsight::Frame>);

#[pymethods]
impl Frame {
    /// Metres along the optical axis, and 0 where there is no reading.
    #[getter]
    fn depth<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, f32>> {
        picture(py, self.0.depth())
    }

    /// Rows, columns, and red, green and blue; or None.
    #[getter]
    fn rgb<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyArray3<u8>>>> {
        self.0
            .colour()
            .map(|colour| rows(py, colour.pixels()).reshape([colour.height(), colour.width(), 3]))
            .transpose()
    }

    /// Each pixel's object, or None.
    #[getter]
    fn mask<'py>(&self, py: Python<'py>) -> PyResult<Option<Array<'py, u16>>> {
        self.0.mask().map(|mask| picture(py, mask)).transpose()
    }

    /// The pinhole camera that took it.
    #[getter]
    fn camera<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let keepsight::Camera { width, height, fx, fy, cx, cy } = *self.0.camera();
        py.import("keepsight")?.getattr("Camera")?.call1((width, height, fx, fy, cx, cy))
    }

    /// The odometry, or None.
    #[getter]
    fn world_from_camera<'py>(&self, py: Python<'py>) -> Option<Array<'py, f64>> {
        self.0.world_from_camera().map(|pose| matrix(py, pose))
    }

    /// When it was taken, in nanoseconds.
    #[getter]
    fn stamp_ns(&self) -> i64 {
        self.0.stamp_ns()
    }

    /// The same in seconds.
    #[getter]
    fn time(&self) -> f64 {
        self.0.stamp_ns() as f64 / 1e9
    }

    fn __repr__(&self) -> String {
        let (camera, colour) = (self.0.camera(), if self.0.colour().is_some() { "with" } else { "without" });
        format!("<Frame of {}x{} {colour} colour at {:.3} s>", camera.width, camera.height, self.time())
    }
}

/// The bytes of each pixel of each row, and their encoding.
type Pixels<'py> = (PyReadonlyArray3<'py, u8>, String);

fn raw<'a>((bytes, encoding): &'a Pixels) -> PyResult<RawImage<'a>> {
    Ok(RawImage { width: bytes.shape()[1], height: bytes.shape()[0], encoding, bytes: bytes.as_slice()? })
}

fn image(mask: PyReadonlyArray2<u16>) -> Option<Image<u16>> {
    Image::new(mask.shape()[1], mask.shape()[0], mask.as_array().iter().copied().collect())
}

/// A copy of a frame, with whichever parts are given in place of its own.
#[pyfunction]
pub fn amended(
    frame: &Frame,
    mask: Option<PyReadonlyArray2<u16>>,
    stamp_ns: Option<i64>,
    world_from_camera: Option<Vec<f64>>,
) -> PyResult<Frame> {
    let mut frame = keepsight::Frame::clone(&frame.0).with_stamp(stamp_ns.unwrap_or(frame.0.stamp_ns()));
    if let Some(mask) = mask.and_then(image) {
        frame = frame.with_mask(mask).map_err(failed)?;
    }
    if let Some(numbers) = world_from_camera {
        frame = frame.with_odometry(pose("world_from_camera", &numbers)?).map_err(failed)?;
    }
    Ok(Frame(frame.into()))
}

#[pyclass]
pub struct Intake(keepsight::Intake);

#[pymethods]
impl Intake {
    #[new]
    fn new(calibration: &str, depth_scale: Option<f32>) -> PyResult<Self> {
        keepsight::Intake::new(calibration, depth_scale).map(Self).map_err(wrong)
    }

    fn frame(
        &mut self,
        py: Python,
        depth: Pixels,
        colour: Option<Pixels>,
        mask: Option<PyReadonlyArray2<u16>>,
        stamp_ns: i64,
        world_from_camera: Option<Vec<f64>>,
    ) -> PyResult<Frame> {
        let (depth, colour) = (raw(&depth)?, colour.as_ref().map(raw).transpose()?);
        let mask = mask.and_then(image);
        let odometry = world_from_camera.map(|numbers| pose("world_from_camera", &numbers)).transpose()?;
        py.detach(|| self.0.frame(depth, colour, mask, stamp_ns, odometry))
            .map(|frame| Frame(frame.into()))
            .map_err(wrong)
    }
}

#[pyclass(frozen)]
pub struct Recording(Mutex<keepsight::Recording>, keepsight::Origin);

#[pymethods]
impl Recording {
    #[new]
    fn new(py: Python, path: PathBuf, reading: &str, threads: Option<usize>) -> PyResult<Self> {
        let options = from_json(reading)?;
        let recording =
            Threads::new(threads)?.run(py, || keepsight::Recording::open(&path, &options)).map_err(failed)?;
        let origin = recording.origin().clone();
        Ok(Self(recording.into(), origin))
    }

    fn next(&self, py: Python) -> PyResult<Option<Frame>> {
        let frame = py.detach(|| self.0.lock().unwrap_or_else(PoisonError::into_inner).next());
        frame.transpose().map(|frame| frame.map(|frame| Frame(frame.into()))).map_err(failed)
    }

    fn frames_left(&self, py: Python) -> usize {
        py.detach(|| self.0.lock().unwrap_or_else(PoisonError::into_inner).frames_left())
    }

    fn origin(&self) -> PyResult<String> {
        to_json(&self.1)
    }

    fn warnings(&self) -> Vec<String> {
        self.1.warnings()
    }
}

#[pyclass(frozen)]
pub struct Simulation(sim::Simulation);

type Shot<'py> = (Frame, Array<'py, u16>, Vec<Array<'py, f64>>);

#[pymethods]
impl Simulation {
    #[new]
    fn new(meshes: Vec<PathBuf>, metres_per_unit: Option<f32>, width: usize, seed: u64) -> PyResult<Self> {
        if !sim::WIDTHS.contains(&width) || meshes.len() > sim::MAX_THINGS {
            return Err(wrong(format!(
                "the simulator takes a width in {:?} and up to {} meshes",
                sim::WIDTHS,
                sim::MAX_THINGS
            )));
        }
        sim::of_meshes(&meshes, metres_per_unit, width, seed).map(Self).map_err(failed)
    }

    fn shoot<'py>(
        &self,
        py: Python<'py>,
        script: Option<&str>,
        time: f64,
        world_from_camera: Option<Vec<f64>>,
    ) -> PyResult<Shot<'py>> {
        let script: Option<sim::Script> = script.map(from_json).transpose()?;
        let things: &[Thing] = &self.0.things;
        let mut staging = script.map_or_else(|| Staging::still(things), |script| script.staging(things, time));
        staging.world_from_camera =
            world_from_camera.map_or(Ok(staging.world_from_camera), |numbers| pose("world_from_camera", &numbers))?;
        let shot = py.detach(|| self.0.shoot(&staging, time)).map_err(failed)?;
        let frame = shot.frame.with_odometry(staging.world_from_camera).map_err(failed)?;
        Ok((
            Frame(frame.into()),
            picture(py, &shot.labels)?,
            shot.camera_from_things.iter().map(|pose| matrix(py, pose)).collect(),
        ))
    }

    fn write(&self, py: Python, out: PathBuf, script: &str, count: usize, odometry: bool) -> PyResult<()> {
        let film = Film { simulation: self.0.clone(), script: from_json(script)?, odometry };
        Threads::new(None)?.run_long(py, |proceed| film.write(count, &out, proceed))?.map_err(failed)
    }
}

#[pyfunction]
pub fn look_at(py: Python<'_>, eye: [f64; 3], target: [f64; 3]) -> Array<'_, f64> {
    matrix(py, &keepsight_core::pose::world_from_camera_looking(eye.into(), target.into()))
}
