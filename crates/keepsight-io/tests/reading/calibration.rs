use super::{Info, Saved, config};
use proptest::prelude::*;

proptest! {
    #![proptest_config(config(60))]

    #[test]
    fn every_form_gives_its_numbers(numbers in prop::array::uniform4(1.0f32..5000.0), k1 in 0.001f32..1.0, is_from_windows: bool) {
        let [fx, fy, cx, cy] = numbers;
        let (rows, bent) = (format!("{fx}, 0, {cx}, 0, {fy}, {cy}, 0, 0, 1"), format!("[{k1}, 0., 0., 0., 0.]"));
        let forms = [
            ("K.txt", format!("# by numpy\n{fx:e} 0 {cx:e}\n0\t{fy:e}\t{cy:e}\n0 0 1\n\n"), false),
            ("K.txt", format!("{fx} 0 {cx} 0\n0 {fy} {cy} 0\n0 0 1 0\n0 0 0 1"), false),
            ("bop.json", format!(r#"{{"3": {{"cam_K": [{rows}]}}, "8": {{"cam_K": [{rows}]}}}}"#), false),
            ("open3d.json", format!("{{\n\t\"intrinsic_matrix\": [{fx}, 0, 0, 0, {fy}, 0, {cx}, {cy}, 1]}}"), false),
            ("sdk.json", format!(r#"{{"fx": {fx}, "fy": {fy}, "ppx": {cx}, "ppy": "{cy}", "k1": {k1}}}"#), true),
            ("ros.yaml", format!("camera_matrix:\n  rows: 3\n  data: [{rows}]\ndistortion_coefficients:\n  data: {bent}"), true),
            ("echo.yaml", format!("distortion_model: plumb_bob\nD: {bent}\nK: [{rows}]\n---\nK: []\n---\n"), true),
            ("cv.yml", format!("%YAML:1.0\n---\ncameraMatrix: !!opencv-matrix\n   data: [ {rows} ]\ndistCoeffs: {bent}\n"), true),
        ];
        for (name, text, is_bent) in forms {
            let text = if is_from_windows { format!("\u{feff}{}", text.replace('\n', "\r\n")) } else { text };
            let Info::Camera { camera, .. } = Saved::new(name, text).info().unwrap() else { panic!("{name} is no camera") };
            prop_assert_eq!([camera.fx, camera.fy, camera.cx, camera.cy], numbers);
            prop_assert_eq!(camera.distortion.first(), is_bent.then_some(&k1));
        }
    }
}

#[test]
fn each_writers_depth_scale_is_understood() {
    for (written, metres) in [(0.00025, 0.00025), (0.1, 0.0001), (1.0, 0.001), (5000.0, 0.0002)] {
        let file = Saved::new("camera.yaml", format!("fx: 9\nfy: 9\ncx: 4\ncy: 3\ndepth_scale: {written}"));
        let Info::Camera { metres_per_unit: Some(found), .. } = file.info().unwrap() else {
            panic!("{written} is not read")
        };
        assert!((found / metres - 1.0f32).abs() < 1e-6);
    }
}

#[test]
fn what_is_ambiguous_is_refused_with_its_cause() {
    let one = "{fx: 9, fy: 9, cx: 4, cy: 3}";
    for (text, cause) in [
        ("525,5 0 319,5\n0 525,5 239,5\n0 0 1".into(), "camera matrix"),
        ("fx: 9\nfy: 9\ncx: 4".into(), "cy"),
        ("fx: 9\nfy: 9\ncx: 4\ncy: 3\nmodel: omni\ndist: [1]".into(), "omni"),
        (format!("colour: {one}\ndepth: {one}"), "colour_from_depth"),
        (format!("colour: {one}\ndepth: {one}\ncolour_from_depth: [1, 0, 0, 15, 0, 1, 0, 0, 0, 0, 1, 0]"), "metres"),
    ] {
        let problem = Saved::new("camera.yaml", &text).info().unwrap_err().problem;
        assert!(problem.contains(cause), "{text}: {problem}");
    }
}
