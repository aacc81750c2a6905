//! The command's whole jobs.

use crate::convert::{Threads, failed, from_json, to_json, wrong};
use crate::naming::Library;
use keepsight::{Error, IdentifySettings, Inquiry, Outcome, ReadOptions, Recording, Run, Settings};
use pyo3::prelude::*;
use std::ffi::OsString;
use std::path::PathBuf;

#[pyfunction]
pub fn main(py: Python, words: Vec<OsString>) -> u8 {
    py.detach(|| keepsight_cli::run(words))
}

#[pyfunction]
pub fn defaults() -> PyResult<String> {
    to_json(&(Settings::default(), IdentifySettings::default(), env!("CARGO_PKG_VERSION")))
}

#[pyfunction]
pub fn read_settings(path: PathBuf, is_tracking: bool) -> PyResult<String> {
    if is_tracking {
        to_json(&keepsight::read_settings::<Settings>(&path).map_err(failed)?)
    } else {
        to_json(&keepsight::read_settings::<IdentifySettings>(&path).map_err(failed)?)
    }
}

#[pyfunction]
pub fn info(py: Python, path: PathBuf, reading: &str, verify: bool) -> PyResult<String> {
    let options = from_json(reading)?;
    to_json(&Threads::new(None)?.run(py, || keepsight::inspect(&path, &options, verify)).map_err(failed)?)
}

#[derive(serde::Deserialize)]
struct Tracking {
    settings: Settings,
    reading: ReadOptions,
    init_mask: Option<PathBuf>,
    picks: Vec<keepsight::Pick>,
    overlays: bool,
    animation: bool,
    report: bool,
    mcap: Option<PathBuf>,
    threads: Option<usize>,
}

fn summary(outcome: Result<Outcome, Error>) -> PyResult<String> {
    let outcome = outcome.map_err(failed)?;
    outcome.stopped_by.map_or_else(|| to_json(&outcome.summary), |error| Err(failed(error)))
}

#[pyfunction]
pub fn track(py: Python, input: PathBuf, out: PathBuf, library: Option<&Library>, options: &str) -> PyResult<String> {
    let Tracking { settings, reading, init_mask, picks, overlays, animation, report, mcap, threads } =
        from_json(options)?;
    let library = library.map(|library| library.open(py)).transpose()?;
    summary(Threads::new(threads)?.run_long(py, |proceed| {
        let frames = Recording::open(&input, &reading)?;
        let run = Run {
            settings,
            library,
            init_mask,
            picks,
            overlays,
            animation,
            report,
            mcap,
            origin: frames.origin().clone(),
            out,
        };
        run.track(frames.map(|frame| Ok(frame?)), |_| proceed())
    })?)
}

#[pyfunction]
pub fn demo(py: Python, out: PathBuf, settings: &str) -> PyResult<String> {
    let settings: Settings = from_json(settings)?;
    summary(Threads::new(None)?.run_long(py, |proceed| {
        let demo = keepsight::sim::Demo::new(settings.seed);
        Run { library: Some(demo.library()?), settings, animation: true, ..Run::new(out, Default::default()) }
            .track(demo.frames(), |_| proceed())
    })?)
}

#[derive(serde::Deserialize)]
struct Identifying {
    settings: IdentifySettings,
    reading: ReadOptions,
    focus: keepsight::Focus,
    report: bool,
    threads: Option<usize>,
}

#[pyfunction]
pub fn identify(py: Python, input: PathBuf, out: PathBuf, library: &Library, options: &str) -> PyResult<String> {
    let Identifying { settings, reading, focus, report, threads } = from_json(options)?;
    settings.check().map_err(wrong)?;
    let library = library.open(py)?;
    let outcome = Threads::new(threads)?.run_long(py, |proceed| {
        let frames = Recording::open(&input, &ReadOptions { masks: true, ..reading })?;
        Inquiry { settings, library, focus, origin: frames.origin().clone(), out, report }
            .identify(frames.map(|frame| Ok(frame?)), |_| proceed())
    });
    let (last, stopped_by) = outcome?.map_err(failed)?;
    stopped_by.map_or_else(|| to_json(&keepsight_io::belief_record(&last)), |error| Err(failed(error)))
}
