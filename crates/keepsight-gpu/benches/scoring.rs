//! Prints a round's time on the CPU and on the GPU, with every transfer but that of the unchanged grids.

#![expect(clippy::print_stdout, reason = "the table is the result")]

#[path = "../tests/support/mod.rs"]
mod support;

use keepsight_gpu::{Adapters, Error, Gpu};
use keepsight_track::jcsd::{CpuScorer, Scorer};
use std::hint::black_box;
use std::time::Instant;
use support::Case;

/// Point-hypotheses that a figure is timed over, and the most that a software adapter is given.
const WORK: usize = 100_000_000;

fn median_ms<T>(work: usize, mut round: impl FnMut() -> Result<T, Error>) -> Result<f64, Error> {
    round()?;
    let time = |_| {
        let start = Instant::now();
        black_box(round()?);
        Ok(1e3 * start.elapsed().as_secs_f64())
    };
    let mut times = (0..(WORK / work).clamp(3, 101)).map(time).collect::<Result<Vec<_>, _>>()?;
    times.sort_by(f64::total_cmp);
    Ok(times[times.len() / 2])
}

fn main() -> Result<(), Error> {
    let mut gpu = Gpu::open(Adapters::Any)?;
    println!("{}{}", gpu.name(), if gpu.is_software() { ": software, so these are not a GPU's times" } else { "" });
    println!("objects  hypotheses each  points   CPU, ms   GPU, ms  billion a second on the GPU");
    for objects in [1, 4, 32] {
        for (poses, points) in
            [100, 1000, 10_000, 100_000].into_iter().flat_map(|poses| [128, 1024, 4096].map(|points| (poses, points)))
        {
            let work = objects * poses * points;
            if objects * poses > 400_000 || (gpu.is_software() && work > WORK / 10) {
                continue;
            }
            let cases = Vec::from_iter((0..objects).map(|seed| Case::new(seed as u64, points, poses)));
            let jobs = Vec::from_iter(cases.iter().map(Case::job));
            let on_cpu = median_ms(work, || Ok(CpuScorer::default().score(&jobs)))?;
            let on_gpu = median_ms(work, || gpu.score(&jobs))?;
            println!(
                "{objects:7}  {poses:15}  {points:6}  {on_cpu:8.3}  {on_gpu:8.3}  {:.2}",
                work as f64 / on_gpu / 1e6
            );
        }
    }
    Ok(())
}
