//! `demo` and `simulate`.

use super::{Desk, numbers};

#[test]
fn the_demo_follows_and_names_four_objects() {
    let desk = Desk::new();
    desk.succeeds("demo --overlay");
    let summary = desk.json("keepsight-demo/summary.json");
    let objects = summary["objects"].as_array().unwrap();
    let mut names = Vec::from_iter(objects.iter().map(|object| object["name"].as_str().unwrap()));
    names.sort_unstable();
    assert_eq!(names, ["bottle", "can", "carton", "mug"]);
    // The carton is out of view for two and a half seconds.
    let least = |name: &serde_json::Value| Some(if name == "carton" { 150 } else { 234 });
    assert!(
        objects
            .iter()
            .all(|object| object["state"] == "tracked" && object["frames_tracked"].as_u64() > least(&object["name"]))
    );
    assert_eq!(desk.names_in("keepsight-demo/overlays").len(), 240);
}

#[test]
fn a_mesh_in_millimetres_is_rendered_where_its_truth_says() {
    let desk = Desk::new();
    let corners = (0..8).map(|n| format!("v {} {} {}\n", 80 * (n & 1), 60 * (n >> 1 & 1), 100 * (n >> 2)));
    desk.write(
        "brick.obj",
        corners.collect::<String>() + "f 1 2 4 3\nf 5 6 8 7\nf 1 2 6 5\nf 3 4 8 7\nf 1 3 7 5\nf 2 4 8 6\n",
    );
    desk.fails("simulate brick.obj --unit m --out brick", 1, &["brick.obj", "--unit"]);
    desk.succeeds("simulate brick.obj --unit mm --out brick --count 1");

    let truth = &desk.json("brick/scene_gt.json")["0"][0];
    let (rotation, translation) = (numbers(&truth["cam_R_m2c"]), numbers(&truth["cam_t_m2c"]));
    let object = &desk.track("brick")[0]["objects"][0];
    let (pose, centre) = (numbers(&object["camera_from_object"]), numbers(&object["object_from_box"]));
    for row in 0..3 {
        let true_mm =
            translation[row] + (0..3).map(|axis| rotation[3 * row + axis] * [40.0, 30.0, 50.0][axis]).sum::<f64>();
        let found_mm = 1000.0 * (0..4).map(|axis| pose[4 * row + axis] * centre[4 * axis + 3]).sum::<f64>();
        assert!((found_mm - true_mm).abs() < 5.0, "{found_mm} against {true_mm}");
    }
}
