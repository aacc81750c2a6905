//! The descriptor and its likelihood, against their definitions.

use fearless_simd::Level;
use keepsight_core::{Rgb, Rigid, Vec3, colour, pose, random};
use keepsight_track::jcsd::{CpuScorer, Grid, Job, Points, Scorer};
use rand::RngExt;

const CELL: f32 = 0.01;
const AREA: f32 = 1e-5;

fn grid_of(model: &[(Vec3, Rgb)]) -> Grid {
    let mut grid = Grid::covering(Vec3::repeat(-0.05), Vec3::repeat(0.05));
    grid.accumulate(model.iter().map(|&(position, rgb)| (position, colour::ranges(rgb), AREA)));
    grid
}

fn scores(grid: &Grid, points: &[(Vec3, Rgb)], poses: &[Rigid], level: Level) -> Vec<f32> {
    let points: Points = points.iter().copied().collect();
    CpuScorer { level }.score(&[Job { grid, points: &points, poses }]).remove(0)
}

/// The paper's likelihood of one point, with no grid stored: a sum over nodes and over the model's points.
fn likelihood(model: &[(Vec3, Rgb)], position: Vec3, rgb: Rgb) -> f32 {
    let tent = |offset: Vec3| offset.map(|along| (1.0 - along.abs() / CELL).max(0.0)).product();
    let correlation =
        |other: Rgb| colour::ranges(rgb).iter().zip(colour::ranges(other)).map(|(a, b)| a * b).sum::<f32>();
    let nodes = (0..8)
        .map(|corner| Vec3::from_fn(|axis, _| ((position[axis] / CELL).floor() + (corner >> axis & 1) as f32) * CELL));
    let density = |node: Vec3| {
        model.iter().map(|&(at, other)| tent(at - node) * correlation(other)).sum::<f32>() * AREA / (CELL * CELL)
    };
    nodes.map(|node| tent(position - node) * density(node)).sum()
}

#[test]
fn scores_equal_the_definition_at_every_simd_level() {
    for seed in 0..4 {
        let mut rng = random::stream(seed, 0, 0);
        let mut cloud = |count: usize, reach: f32| -> Vec<(Vec3, Rgb)> {
            (0..count).map(|_| (Vec3::from_fn(|_, _| rng.random_range(-reach..reach)), rng.random())).collect()
        };
        // Counts that fill no block or batch, and points that fall outside the grid.
        let (model, seen) = (cloud(400, 0.05), cloud(61, 0.1));
        let poses: Vec<Rigid> =
            cloud(53, 0.03).iter().map(|(shift, _)| Rigid::new(*shift, shift.zxy() * 30.0)).collect();
        let truth = |pose: &Rigid| {
            seen.iter().map(|(point, rgb)| likelihood(&model, pose::apply(&pose.inverse(), point), *rgb)).sum()
        };
        let truths: Vec<f32> = poses.iter().map(truth).collect();
        assert!(truths.iter().sum::<f32>() > 1.0);
        for level in [Level::new(), Level::baseline()] {
            for (score, truth) in scores(&grid_of(&model), &seen, &poses, level).iter().zip(&truths) {
                assert!((score - truth).abs() < 1e-5, "{score} against {truth}");
            }
        }
    }
}

#[test]
fn occluders_of_another_colour_add_nothing_to_a_score() {
    let (red, blue) = ([220, 30, 30], [30, 30, 220]);
    let sheet = |rgb: Rgb, z: f32| {
        (0..400).map(move |n| (Vec3::new((n % 20 - 10) as f32 * 0.004, (n / 20 - 10) as f32 * 0.004, z), rgb))
    };
    let object: Vec<_> = sheet(red, 0.0).collect();
    let poses = [0.0, -0.002, 0.004].map(|z| Rigid::translation(0.0, 0.0, z));
    let with = |occluder: Vec<(Vec3, Rgb)>| {
        scores(&grid_of(&object), &[object.clone(), occluder].concat(), &poses, Level::new())
    };

    let alone = with(Vec::new());
    assert!(alone[0] > alone[1] && alone[1] > alone[2], "the true pose scores best: {alone:?}");
    assert_eq!(with(sheet(blue, -0.004).collect()), alone);
    // The same occluder in the object's own colour does count, so it lies well within the kernel's reach.
    assert!(with(sheet(red, -0.004).collect()).iter().zip(&alone).all(|(with, alone)| *with > 1.2 * alone));
}
