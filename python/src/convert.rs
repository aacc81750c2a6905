//! Errors, arrays, JSON and threads, between Rust and Python.

use keepsight::{Image, Pose, Rgb, Vec3};
use nalgebra::Matrix4;
use numpy::ndarray::{Array2, ArrayView2};
use numpy::{IntoPyArray, PyArray2, PyReadonlyArray2};
use pyo3::prelude::*;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

pub type Array<'py, T> = Bound<'py, PyArray2<T>>;

/// Raises one of the package's exceptions.
fn raise(name: &str, problem: impl ToString) -> PyErr {
    // Rust's messages name the command's flags, and here those are keywords.
    let words = problem.to_string();
    let keyword = |word: &str| {
        word.strip_prefix("--").map_or(word.into(), |flag| flag.replace("init-point", "pick").replace('-', "_"))
    };
    let text = String::from_iter(words.split_inclusive([' ', '\n']).map(keyword));
    Python::attach(|py| py.import("keepsight._errors")?.getattr(name)?.call1((text,)).map(PyErr::from_value))
        .unwrap_or_else(|error| error)
}

/// A wrong value from the caller.
pub fn wrong(problem: impl ToString) -> PyErr {
    raise("InputError", problem)
}

pub fn failed(error: impl Into<keepsight::Error>) -> PyErr {
    match error.into() {
        keepsight::Error::File(error) => raise("FileError", error),
        other => wrong(other),
    }
}

pub fn from_json<T: serde::de::DeserializeOwned>(text: &str) -> PyResult<T> {
    // By way of a value, so that a message has no place in a text that the user never saw.
    serde_json::from_str(text).and_then(serde_json::from_value).map_err(wrong)
}

pub fn to_json(value: &impl serde::Serialize) -> PyResult<String> {
    serde_json::to_string(value).map_err(wrong)
}

pub fn rows<'py, T: numpy::Element + Copy, const N: usize>(py: Python<'py>, rows: &[[T; N]]) -> Array<'py, T> {
    ArrayView2::from(rows).to_owned().into_pyarray(py)
}

pub fn matrix<'py>(py: Python<'py>, pose: &Pose) -> Array<'py, f64> {
    rows(py, &keepsight_core::pose::rows(pose))
}

pub fn picture<'py, T: numpy::Element + Copy>(py: Python<'py>, image: &Image<T>) -> PyResult<Array<'py, T>> {
    Ok(Array2::from_shape_vec((image.height(), image.width()), image.pixels().to_vec())
        .map_err(wrong)?
        .into_pyarray(py))
}

/// From the sixteen numbers of its rows.
pub fn pose(name: &str, numbers: &[f64]) -> PyResult<Pose> {
    let matrix =
        (numbers.len() == 16 && numbers[12..] == [0.0, 0.0, 0.0, 1.0]).then(|| Matrix4::from_row_slice(numbers));
    let pose = matrix.and_then(|matrix| {
        keepsight_io::rigid_pose(matrix.fixed_view::<3, 3>(0, 0).into(), matrix.fixed_view::<3, 1>(0, 3).into())
    });
    pose.ok_or_else(|| wrong(format!("{name} is not a 4x4 matrix that holds a rotation and a finite shift")))
}

pub fn coloured(points: &PyReadonlyArray2<f32>, colours: &PyReadonlyArray2<u8>) -> PyResult<Vec<(Vec3, Rgb)>> {
    let (points, colours) = (points.as_slice()?.as_chunks().0, colours.as_slice()?.as_chunks().0);
    Ok(points.iter().zip(colours).map(|(point, rgb)| (Vec3::from(*point), *rgb)).collect())
}

/// Threads of one object or call. rayon's global pool would hang in a child that Python has forked.
pub struct Threads(rayon::ThreadPool);

impl Threads {
    pub fn new(count: Option<usize>) -> PyResult<Self> {
        if count.is_some_and(|count| !(1..=256).contains(&count)) {
            return Err(wrong("threads must be from 1 to 256"));
        }
        Ok(Self(rayon::ThreadPoolBuilder::new().num_threads(count.unwrap_or(0)).build().map_err(wrong)?))
    }

    /// Works without the interpreter's lock.
    pub fn run<T: Send>(&self, py: Python, work: impl FnOnce() -> T + Send) -> T {
        py.detach(|| self.0.install(work))
    }

    /// The same for long work, which asks whether to go on. Ctrl-C ends it, and is raised once it has ended.
    pub fn run_long<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&(dyn Fn() -> ControlFlow<()> + Sync)) -> T + Send,
    ) -> PyResult<T> {
        let (stop, caller) = (AtomicBool::new(false), std::thread::current());
        let proceed = || if stop.load(Ordering::Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
        py.detach(|| {
            std::thread::scope(|scope| {
                let worker = scope.spawn(|| (self.0.install(|| work(&proceed)), caller.unpark()).0);
                let mut signals = Ok(());
                while !worker.is_finished() && signals.is_ok() {
                    std::thread::park_timeout(Duration::from_millis(20));
                    signals = Python::attach(|py| py.check_signals());
                }
                stop.store(true, Ordering::Relaxed);
                let outcome = worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
                signals.map(|()| outcome)
            })
        })
    }
}
