//! The rasteriser against geometry, and the Kinect model against the figures in its paper.

use keepsight_core::{Camera, Image, Mesh, Pose, Vec3, random};
use keepsight_render::{Body, Rendering, kinect, render, shapes};

fn wall(depth: f32, half_width: f32, slope: f32) -> Mesh {
    let corner = Vec3::new(-half_width, -9.0, depth - slope * half_width);
    shapes::sheet(corner, Vec3::new(2.0, 0.0, 2.0 * slope) * half_width, Vec3::y() * 18.0, shapes::plain([200; 3]))
}

fn see(meshes: &[Mesh], camera: &Camera) -> Rendering {
    let bodies: Vec<_> =
        meshes.iter().zip(1..).map(|(mesh, label)| Body { mesh, world_from_mesh: Pose::identity(), label }).collect();
    render(&bodies, camera, &Pose::identity())
}

fn capture(meshes: &[Mesh]) -> Image<f32> {
    let camera = kinect::camera(640);
    kinect::capture(&see(meshes, &camera), &camera, &mut random::stream(1, 0, 0)).0
}

#[test]
fn a_slanted_wall_has_its_exact_depth_at_every_pixel() {
    let camera = kinect::camera(160);
    let rendering = see(&[wall(2.0, 3.0, 0.5)], &camera);
    for (x, y) in camera.rect().pixels(1) {
        let truth = 2.0 / (1.0 - 0.5 * camera.point(x, y, 1.0).x);
        assert!((rendering.depth[(x, y)] - truth).abs() < 1e-4, "at {x}, {y}");
    }
}

#[test]
fn a_ball_covers_its_disc_and_hides_the_wall() {
    let (camera, centre) = (kinect::camera(640), Vec3::z());
    let rendering =
        see(&[shapes::capsule(centre, centre + Vec3::z() * 1e-6, 0.1, [9; 3]), wall(2.0, 3.0, 0.0)], &camera);
    let area = rendering.labels.pixels().iter().filter(|&&label| label == 1).count() as f32;
    let truth = std::f32::consts::PI * (525.0 * 0.1f32.asin().tan()).powi(2);
    assert!((area / truth - 1.0).abs() < 0.02, "{area} against {truth}");
}

#[test]
fn at_five_metres_the_step_is_seven_centimetres_and_the_noise_four() {
    let mut depths = capture(&[wall(5.0, 9.0, 0.0)]).pixels().to_vec();
    let sigma = (depths.iter().map(|depth| f64::from(depth - 5.0).powi(2)).sum::<f64>() / depths.len() as f64).sqrt();
    assert!((0.033..0.042).contains(&sigma), "{sigma}");
    depths.sort_by(f32::total_cmp);
    depths.dedup();
    let step = depths.windows(2).find(|pair| pair[1] > 5.0).map(|pair| pair[1] - pair[0]).unwrap();
    assert!((0.065..0.075).contains(&step), "{step}");
}

#[test]
fn the_projector_casts_a_shadow_as_wide_as_the_change_in_disparity() {
    let depth = capture(&[wall(1.0, 0.1, 0.0), wall(2.0, 3.0, 0.0)]);
    let blind = |columns: std::ops::Range<usize>| {
        (0..480).map(|y| depth.row(y)[columns.clone()].iter().filter(|&&value| value == 0.0).count()).sum::<usize>()
            as f32
            / 480.0
    };
    assert!((blind(0..320) - 525.0 * 0.075 * 0.5).abs() < 1.0, "{}", blind(0..320));
    assert_eq!(blind(320..640), 0.0);
}
