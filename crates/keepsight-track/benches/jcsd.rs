//! Prints the JCSD kernel's time for one point under one hypothesis, on one thread, at each SIMD level.

#![expect(clippy::print_stdout, reason = "the table is the result")]

use fearless_simd::Level;
use keepsight_core::{Rgb, Rigid, Vec3, colour, pose, random};
use keepsight_track::jcsd::{CpuScorer, Grid, Job, Points, Scorer};
use rand::RngExt;
use std::hint::black_box;
use std::time::Instant;

/// Point-hypotheses that each figure is timed over.
const WORK: usize = 100_000_000;

fn levels() -> Vec<(&'static str, Level)> {
    let best = Level::new();
    let mut levels = vec![("best", best)];
    #[cfg(target_arch = "x86_64")]
    levels.extend(best.as_sse4_2().map(|simd| ("SSE4.2", Level::Sse4_2(simd))));
    levels.push(("baseline", Level::baseline()));
    levels
}

fn main() -> Result<(), rayon::ThreadPoolBuildError> {
    let mut rng = random::stream(0, 0, 0);
    let mut within = |reach: f32| Vec3::from_fn(|_, _| rng.random_range(-reach..reach));
    // A ball 16 cm across. Nearly every point falls inside its grid, which is the kernel's slowest case.
    let paint = |point: &Vec3| -> Rgb { colour::rounded(&(point * 1500.0).add_scalar(128.0)) };
    let ball: Vec<(Vec3, Rgb)> = (0..4096).map(|_| within(1.0).normalize() * 0.08).map(|p| (p, paint(&p))).collect();
    let mut grid = Grid::covering(Vec3::repeat(-0.08), Vec3::repeat(0.08));
    grid.accumulate(ball.iter().map(|&(point, rgb)| (point, colour::ranges(rgb), 2e-5)));
    let poses: Vec<Rigid> =
        (0..10_000).map(|_| pose::nudged(&Rigid::identity(), &within(0.01), &within(0.1))).collect();

    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    println!("SIMD      points  hypotheses  ns a point and hypothesis");
    for (name, level) in levels() {
        for (point_count, pose_count) in [(128, 100), (256, 100), (128, 10_000), (4096, 1000)] {
            let points: Points = ball[..point_count].iter().copied().collect();
            let jobs = [Job { grid: &grid, points: &points, poses: &poses[..pose_count] }];
            let time = |_| {
                let start = Instant::now();
                black_box(CpuScorer { level }.score(black_box(&jobs)));
                start.elapsed().as_secs_f64() * 1e9 / (point_count * pose_count) as f64
            };
            let mut times: Vec<f64> = pool.install(|| (0..WORK / (point_count * pose_count)).map(time).collect());
            times.sort_by(f64::total_cmp);
            println!("{name:9} {point_count:6}  {pose_count:10}  {:.2}", times[times.len() / 2]);
        }
    }
    Ok(())
}
