//! Supports, discovery, registration and the solver, on simulated frames whose truth is known.

use keepsight_core::{Frame, Image, Pose, Rigid, Vec3, pose, random};
use keepsight_geometry::{Prior, Registration, Scene, Support, SurfaceModel, align, find_supports, standing_clusters};
use keepsight_render::{Grip, Shot, Simulation, Staging, Thing};

fn table(seed: u64) -> (Simulation, Staging) {
    let simulation = Simulation::new(Thing::samples(seed), seed);
    let staging = Staging::still(&simulation.things);
    (simulation, staging)
}

fn support_of(shot: &Shot) -> Vec<Support> {
    find_supports(&shot.frame, None, &mut random::stream(0, 0, 0))
}

#[test]
fn the_table_is_found_with_its_noise_whichever_way_up_the_camera_is() {
    for roll in [0.0, 1.6, 3.1] {
        let (simulation, mut staging) = table(0);
        staging.world_from_camera *= Pose::rotation(nalgebra::Vector3::z() * roll);
        let shot = simulation.shoot(&staging, 0.0).unwrap();
        let (support, world_from_camera) = (support_of(&shot)[0], pose::rigid(&staging.world_from_camera));
        let height = world_from_camera.translation.z;
        assert!((world_from_camera.rotation * support.up - Vec3::z()).norm() < 0.002);
        assert!((support.camera_height - height).abs() < 0.001);
        let errors = shot.frame.camera().rect().pixels(1).filter_map(|pixel| {
            let point = shot.frame.point(pixel).filter(|_| shot.labels[pixel] == 0)?;
            let true_depth = point.z * height / (height - pose::apply(&world_from_camera, &point).z);
            ((true_depth - 1.0).abs() < 0.05 && (point.z - 1.0).abs() < 0.1).then_some(point.z - true_depth)
        });
        let squares: Vec<f32> = errors.map(|error| error * error).collect();
        let sigma = (squares.iter().sum::<f32>() / squares.len() as f32).sqrt();
        assert!((support.noise.sigma(1.0) / sigma - 1.0).abs() < 0.25, "{support:?} against {sigma}");
    }
}

#[test]
fn each_object_is_one_cluster_and_a_reaching_arm_is_none() {
    for seed in 0..3 {
        let (simulation, mut staging) = table(seed);
        staging.grip = Some(Grip { thing: 0, reach: 0.8 });
        let shot = simulation.shoot(&staging, 0.0).unwrap();
        let clusters = standing_clusters(&Scene::new(&shot.frame, &support_of(&shot)), None);
        let mut found: Vec<_> =
            clusters.iter().map(|cluster| shot.labels[cluster.pixels[cluster.pixels.len() / 2]]).collect();
        for (cluster, label) in clusters.iter().zip(&found) {
            assert!(cluster.pixels.iter().all(|&pixel| shot.labels[pixel] == *label));
        }
        found.sort_unstable();
        assert_eq!(found, [1, 2, 3, 4]);
    }
}

#[test]
fn colour_that_is_out_of_register_is_measured() {
    let (simulation, staging) = table(1);
    let frame = simulation.shoot(&staging, 0.0).unwrap().frame;
    for offset in [[0, 0], [3, -2], [-4, 1]] {
        let back = Scene { colour_offset: offset.map(|pixels: isize| -pixels), ..Scene::new(&frame, &[]) };
        let shifted = frame.clone().with_colour(Image::from_fn(640, 480, |x, y| back.rgb((x, y)))).unwrap();
        let mut registration = Registration::default();
        (0..2).for_each(|_| registration.observe(&Scene::new(&shifted, &[])));
        assert_eq!(registration.offset(), offset);
    }
}

/// The error, in metres and radians, of aligning a first view of `thing` to a frame in which it has moved.
fn error_after(thing: usize, motion: Pose, in_colour: bool) -> (f32, f32) {
    let (simulation, mut staging) = table(2);
    let shoot = |staging: &Staging, time: f64| {
        let mut shot = simulation.shoot(staging, time).unwrap();
        if !in_colour {
            shot.frame = Frame::new(simulation.camera, shot.frame.depth().clone(), 0).unwrap();
        }
        shot
    };
    let first = shoot(&staging, 0.0);
    let (supports, start) = (support_of(&first), pose::rigid(&first.camera_from_things[thing]));
    let pixels: Vec<_> =
        simulation.camera.rect().pixels(2).filter(|&pixel| usize::from(first.labels[pixel]) == thing + 1).collect();
    let model = SurfaceModel::snapshot(&Scene::new(&first.frame, &supports), &start, &pixels, 8);

    staging.world_from_things[thing] *= motion;
    let second = shoot(&staging, 1.0);
    let prior = Prior { camera_from_object: start, shift_sigma: 0.05, turn_sigma: 0.5, resting: None };
    let found: Rigid = align(&model, &Scene::new(&second.frame, &supports), &start, &prior);
    let (shift, turn) = pose::nudge_between(&pose::rigid(&second.camera_from_things[thing]), &found);
    (shift.norm(), turn.norm())
}

#[test]
fn a_moved_carton_is_found_again() {
    let (metres, radians) = error_after(0, Pose::new([0.008, -0.006, 0.005].into(), [0.03, -0.04, 0.08].into()), true);
    assert!(metres < 0.0015 && radians < 0.015, "{metres} m, {radians} rad");
}

#[test]
fn the_spin_of_a_can_shows_in_colour_alone() {
    let spin = Pose::rotation([0.0, 0.0, 0.1].into());
    let ((_, with_colour), (_, without)) = (error_after(1, spin, true), error_after(1, spin, false));
    assert!(with_colour < 0.025 && without > 0.07, "{with_colour} and {without} rad");
}
