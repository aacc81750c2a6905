//! A board before a slanted wall, whose depth is known from any camera.

use super::{ReadOptions, Recording, Saved, config};
use keepsight_core::{Camera, Pose, pose};
use nalgebra::{Point3, Vector3};
use proptest::prelude::*;

/// The depth at a pixel of a camera whose pose in the colour camera is given, and whether it is the board's.
fn depth(camera: &Camera, pose: &Pose, (x, y): (usize, usize)) -> (f64, bool) {
    let (eye, ray) = (pose * Point3::origin(), pose * camera.point(x, y, 1.0).cast::<f64>());
    let to_board = (0.5 - eye.z) / ray.z;
    let wall = Vector3::new(-0.4, 0.2, 1.0);
    let is_board = (eye + to_board * ray).coords.xy().amax() < 0.1;
    (if is_board { to_board } else { (1.0 - wall.dot(&eye.coords)) / wall.dot(&ray) }, is_board)
}

proptest! {
    #![proptest_config(config(40))]

    #[test]
    fn depth_lands_where_the_colour_camera_would_measure_it(
        shift in prop::array::uniform3(-0.05..0.05),
        turn in prop::array::uniform3(-0.05..0.05),
        is_upside_down: bool,
        scale in 0.5f32..3.0,
    ) {
        let roll = Pose::rotation(Vector3::z() * if is_upside_down { std::f64::consts::PI } else { 0.0 });
        let colour_from_depth = Pose::new(shift.into(), turn.into()) * roll;
        let (source, target) = (Camera::centred(200, 160, 120.0), Camera::centred((100.0 * scale) as usize, (80.0 * scale) as usize, 120.0 * scale));
        let lens = |Camera { width, height, fx, fy, cx, cy }| format!("{{width: {width}, height: {height}, fx: {fx}, fy: {fy}, cx: {cx}, cy: {cy}}}");
        let text = format!("depth: {}\ncolour: {}\ncolour_from_depth: {:?}\ndepth_scale: 0.0001", lens(source), lens(target), pose::rows(&colour_from_depth));
        let file = Saved::new("camera.yaml", text);
        let units = |x, y| [(1e4 * depth(&source, &colour_from_depth, (x as usize, y as usize)).0).round() as u16].into();
        image::ImageBuffer::<image::Luma<u16>, _>::from_fn(200, 160, units).save(file.1.path().join("depth_0.png")).unwrap();
        image::RgbImage::new(target.width as u32, target.height as u32).save(file.1.path().join("rgb_0.png")).unwrap();

        let frame = Recording::open(file.1.path(), &ReadOptions::default()).unwrap().next().unwrap().unwrap();
        prop_assert_eq!(frame.camera(), &target);
        for pixel in target.rect().pixels(1) {
            let ((truth, is_board), found) = (depth(&target, &Pose::identity(), pixel), f64::from(frame.depth()[pixel]));
            // How far the ray passes from the board's edge, in depth pixels. The board's shadow is up to 14 wide.
            let from_edge = (target.point(pixel.0, pixel.1, 0.5).xy().amax() - 0.1).abs() / source.footprint(0.5);
            if is_board && from_edge > 1.2 || from_edge > 16.0 {
                prop_assert!((found - truth).abs() < 0.0003, "{pixel:?} is at {found}, not {truth}");
            } else if from_edge > 1.2 {
                prop_assert!(found == 0.0 || (found - truth).abs() < 0.005, "{pixel:?} is at {found}, not {truth}");
            }
        }
    }
}
