//! The kernel, held to the CPU's scores.

mod support;

use keepsight_gpu::{Adapters, Gpu, Switch};
use keepsight_track::jcsd::{CpuScorer, Scorer};
use std::io::Write;
use support::Case;

/// `None` skips the test, unless `KEEPSIGHT_NEEDS_GPU` is set.
fn gpu() -> Option<Gpu> {
    let opened = Gpu::open(Adapters::Any).inspect_err(|error| {
        assert!(std::env::var_os("KEEPSIGHT_NEEDS_GPU").is_none(), "{error}");
        // Unlike `eprintln`, this is not captured.
        drop(writeln!(std::io::stderr(), "SKIPPED: {error}"));
    });
    opened.ok()
}

fn assert_matches_cpu(gpu: &mut Gpu, cases: &[Case]) {
    let jobs = Vec::from_iter(cases.iter().map(Case::job));
    let found = gpu.score(&jobs).unwrap_or_else(|error| panic!("{error}"));
    let wanted = CpuScorer::default().score(&jobs);
    assert!(found.iter().map(Vec::len).eq(cases.iter().map(|case| case.poses.len())));
    assert!(wanted.concat().iter().any(|score| *score > 0.1));
    for (found, wanted) in found.concat().into_iter().zip(wanted.concat()) {
        assert!((found - wanted).abs() <= 1e-3 * wanted.max(0.01), "{found} against {wanted}");
    }
}

#[test]
fn batches_of_any_size_score_as_on_the_cpu() {
    let Some(mut gpu) = gpu() else { return };
    // The third is past lavapipe's limit on a loop, and the fourth past the workgroups of one dimension.
    let batches: [&[(usize, usize)]; 5] = [
        &[(1, 1), (63, 7), (0, 3), (65, 0), (129, 101), (1000, 33)],
        &[(300, 5); 32],
        &[(70_001, 3)],
        &[(9, 65_537), (3, 4)],
        &[(17, 2)],
    ];
    for (batch, sizes) in (0..).zip(batches) {
        let cases = (100 * batch..).zip(sizes).map(|(seed, &(points, poses))| Case::new(seed, points, poses));
        assert_matches_cpu(&mut gpu, &Vec::from_iter(cases));
    }
    assert!(gpu.score(&[]).unwrap().is_empty());
}

#[test]
fn only_a_changed_grid_is_sent_again() {
    let Some(mut gpu) = gpu() else { return };
    let mut cases = [1, 2, 3].map(|seed| Case::new(seed, 100, 10));
    assert_matches_cpu(&mut gpu, &cases);
    assert_matches_cpu(&mut gpu, &cases);
    assert_eq!(gpu.grids_sent(), 3);
    cases[1].grid.fade(0.5);
    assert_matches_cpu(&mut gpu, &cases);
    assert_eq!(gpu.grids_sent(), 4);
    // Enough changes to fill the device's room several times.
    for round in 0..30 {
        cases[round % 2].grid.accumulate((0..50).map(|n| ([0.002 * n as f32, 0.0, 0.0].into(), [0.125; 8], 1e-4)));
        assert_matches_cpu(&mut gpu, &cases);
    }
}

#[test]
fn a_software_adapter_is_not_taken_for_hardware() {
    let Some(best) = gpu() else { return };
    assert_eq!(Gpu::open(Adapters::Hardware).is_err(), best.is_software());
}

#[test]
fn the_cpu_scores_the_round_in_which_the_device_is_lost() {
    let Some(gpu) = gpu() else { return };
    let (device, switch, case) = (gpu.device(), Switch::from(gpu), Case::new(5, 500, 50));
    let on_cpu = CpuScorer::default().score(&[case.job()]);
    // The GPU adds in another order, so its last bits show that it did the work.
    assert!(switch.score(&[case.job()]) != on_cpu && switch.warning().is_none());
    device.destroy();
    for _ in 0..2 {
        assert_eq!(switch.score(&[case.job()]), on_cpu);
        assert!(switch.warning().is_some_and(|words| words.contains("the CPU has taken over")));
    }
}
