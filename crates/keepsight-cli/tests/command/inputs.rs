//! Folders in each layout, and the ways in which they go wrong.

use super::{CAM_K, Desk, FRAMES, Value, fs, grey16, numbers};

/// Copies the scene's images to `folder`, as `depth/NAME.png` and `rgb/NAME.jpg`, with depth multiplied by `units`.
fn copy_images(desk: &Desk, folder: &str, units: u16, name: impl Fn(usize) -> String) {
    for frame in 0..FRAMES {
        desk.write(&format!("{folder}/rgb/{}.jpg", name(frame)), desk.read(&format!("scene/rgb/{frame:06}.jpg")));
        let mut depth = grey16(&desk.path(&format!("scene/depth/{frame:06}.png")));
        depth.iter_mut().for_each(|value| *value = value.saturating_mul(units));
        fs::create_dir_all(desk.path(&format!("{folder}/depth"))).unwrap();
        depth.save(desk.path(&format!("{folder}/depth/{}.png", name(frame)))).unwrap();
    }
}

fn assert_same_places(found: &[Value], wanted: &[Value]) {
    let places = |lines: &[Value]| -> Vec<f64> {
        let objects = lines.iter().flat_map(|line| line["objects"].as_array().unwrap());
        objects.flat_map(|object| (0..3).map(|row| object["camera_from_object"][row][3].as_f64().unwrap())).collect()
    };
    let (found, wanted) = (places(found), places(wanted));
    assert_eq!([found.len(), wanted.len()], [FRAMES * 4 * 3; 2]);
    assert!(found.iter().zip(&wanted).all(|(a, b)| (a - b).abs() < 0.001), "{found:?} against {wanted:?}");
}

#[test]
fn every_layout_gives_the_same_objects() {
    let desk = Desk::new();
    let wanted = desk.track("scene --ignore-odometry");

    // Unpadded numbers that cross a power of ten, stray files, and calibration as Windows saves it.
    copy_images(&desk, "plain", 1, |frame| format!("frame_{}", frame + 7));
    desk.write("plain/depth/._frame_7.png", "left by macOS");
    desk.write("plain/depth/notes.txt", "");
    let utf16: Vec<u8> =
        format!("\u{feff}{}", CAM_K.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    desk.write("plain/cam_K.txt", utf16);
    let plain = desk.track("plain");
    assert_same_places(&plain, &wanted);
    assert_eq!(plain[0]["stamp_ns"], 233_333_333);

    let stamp = |frame: usize| format!("1305031229.{:06}", 100_000 + 33_333 * frame);
    copy_images(&desk, "tum", 5, stamp);
    for (kind, extension, late) in [("depth", "png", ""), ("rgb", "jpg", "9")] {
        let lines = (0..FRAMES).map(|frame| format!("{0}{late} {kind}/{0}.{extension}\n", stamp(frame)));
        desk.write(&format!("tum/{kind}.txt"), format!("# timestamp filename\n{}", lines.collect::<String>()));
    }
    desk.fails("track tum --out out", 1, &["calibration", "--camera"]);
    desk.write("camera.json", r#"{"fx": 525, "fy": 525, "cx": 319.5, "cy": 239.5, "width": 640}"#);
    let tum = desk.track("tum --camera camera.json");
    assert_same_places(&tum, &wanted);
    assert_eq!(tum[1]["stamp_ns"], 1_305_031_229_133_333_000i64);

    fs::rename(desk.path("tum"), desk.path("rgbd_dataset_freiburg3_desk")).unwrap();
    desk.write("fr3.txt", "535.4, 0, 320.1\n0, 539.2, 247.6\n0, 0, 1");
    assert_same_places(
        &desk.track("rgbd_dataset_freiburg3_desk"),
        &desk.track("rgbd_dataset_freiburg3_desk --camera fr3.txt"),
    );
}

#[test]
fn depth_alone_is_tracked_with_a_warning() {
    let desk = Desk::new();
    fs::remove_dir_all(desk.path("scene/rgb")).unwrap();
    assert!(desk.succeeds("track scene --out out --overlay").contains("only depth"));
    assert_eq!(desk.lines("out/tracks.jsonl")[FRAMES - 1]["objects"].as_array().unwrap().len(), 4);
}

#[test]
fn frames_are_sliced_and_keep_their_own_times() {
    let desk = Desk::new();
    let lines = desk.track("scene --frames -5::2 --fps 10");
    let frames: Vec<_> =
        lines.iter().map(|line| (line["frame"].as_u64().unwrap(), line["time"].as_f64().unwrap())).collect();
    assert_eq!(frames, [(0, 0.1), (1, 0.3), (2, 0.5)]);
    desk.fails("track scene --out out --frames 50:", 1, &["--frames", "6 frames"]);
}

#[test]
fn a_mask_in_grey_or_in_colour_picks_the_objects() {
    let desk = Desk::new();
    let truth = grey16(&desk.path("scene/true_labels/000000.png"));
    let mask =
        |paint: [[u8; 3]; 5]| image::RgbImage::from_fn(640, 480, |x, y| paint[usize::from(truth[(x, y)][0])].into());
    let ids = |lines: Vec<Value>| -> Vec<f64> {
        lines[FRAMES - 1]["objects"].as_array().unwrap().iter().flat_map(|o| numbers(&o["id"])).collect()
    };
    mask([[0; 3], [255; 3], [0; 3], [9; 3], [0; 3]]).save(desk.path("grey.png")).unwrap();
    assert_eq!(ids(desk.track("scene --init-mask grey.png")), [9.0, 255.0]);
    mask([[0; 3], [128, 0, 0], [0, 128, 0], [0; 3], [0, 0, 128]]).save(desk.path("colour.png")).unwrap();
    assert_eq!(ids(desk.track("scene --init-mask colour.png")), [1.0, 2.0, 3.0]);

    mask([[0; 3]; 5]).save(desk.path("empty.png")).unwrap();
    desk.fails("track scene --out out --init-mask empty.png", 1, &["mask marks 0 objects"]);
    image::GrayImage::new(32, 24).save(desk.path("small.png")).unwrap();
    desk.fails("track scene --out out --init-mask small.png", 1, &["small.png", "32x24", "640x480"]);
}

#[test]
fn a_wrong_calibration_or_unit_is_refused_with_its_mend() {
    let desk = Desk::new();
    copy_images(&desk, "fine", 10, |frame| frame.to_string());
    desk.fails("track fine --out out", 1, &["no calibration", "--camera", "cam_K.txt"]);
    desk.write("fine/cam_K.txt", "525 0 0\n0 525 0\n319.5 239.5 1");
    desk.fails("track fine --out out", 1, &["cam_K.txt", "fx 0 cx"]);
    desk.write("fine/cam_K.txt", "1400 0 960\n0 1400 540\n0 0 1");
    desk.fails("track fine --out out --depth-scale 0.0001", 1, &["640x480", "--camera"]);
    desk.write("fine/cam_K.txt", CAM_K);
    desk.fails("track fine --out out", 1, &["0.png", "--depth-scale"]);
    desk.fails("track scene --out out --depth-scale 1", 1, &["000000.png", "--depth-scale"]);
    image::GrayImage::new(640, 480).save(desk.path("scene/depth/000000.png")).unwrap();
    desk.fails("track scene --out out", 1, &["000000.png", "16-bit"]);
    assert!(!desk.path("out").exists());
    assert_eq!(desk.track("fine --depth-scale 0.0001")[0]["objects"].as_array().unwrap().len(), 4);
}

#[test]
fn a_broken_image_stops_the_run_and_leaves_the_results_so_far() {
    for (name, threads) in [("depth/000004.png", 1), ("rgb/000004.jpg", 2)] {
        let (desk, path) = (Desk::new(), format!("scene/{name}"));
        desk.write(&path, &desk.read(&path)[..5000]);
        desk.fails(&format!("track scene --out out --threads {threads}"), 1, &[name, "4 frames", "replace it"]);
        assert_eq!(
            [
                desk.lines("out/tracks.jsonl").len(),
                desk.names_in("out/labels").len(),
                desk.names_in("out/models").len()
            ],
            [4; 3]
        );
        assert_eq!(desk.json("out/summary.json")["complete"], false);
    }
}

#[test]
fn a_wrong_call_exits_with_2_and_other_failures_with_1() {
    let desk = Desk::new();
    for flag in ["--frames 3", "--particles 0", "--method icp", "--fps 0", "--depth-scale nan", "--threads 0"] {
        desk.fails(&format!("track scene --out out {flag}"), 2, &[flag.split(' ').next().unwrap()]);
    }
    desk.fails("track nowhere --out out", 1, &["nowhere"]);
    desk.fails("track scene/depth --out out", 1, &["depth/", "cam_K.txt"]);
    desk.write("typo.toml", "partcles = 5");
    desk.fails("track scene --out out --config typo.toml", 1, &["typo.toml", "partcles", "particles"]);
}
