//! `learn`, `identify`, `describe` and `library`.

use super::{Desk, Value, fs, numbers};

const FACES: [[usize; 4]; 6] = [[0, 1, 3, 2], [4, 5, 7, 6], [0, 1, 5, 4], [2, 3, 7, 6], [0, 2, 6, 4], [1, 3, 7, 5]];
/// A library of format version 1, with one object named "wedge". Every later build must open it: never write it again.
const VERSION_1: &[u8] = include_bytes!("version-1.ksl");

/// A brick with one sloping end and one sloping side, so that it has no symmetry. Its origin is away from it.
fn wedge(scale: f32) -> Vec<[f32; 3]> {
    let corner = |n: usize| {
        let [x, y, z] = [0, 1, 2].map(|axis| (n >> axis & 1) as f32);
        [0.2 + x * (0.15 - 0.06 * z), y * (0.08 - 0.035 * x), z * 0.1].map(|metres| metres * scale)
    };
    (0..8).map(corner).collect()
}

fn triangles() -> Vec<[usize; 3]> {
    FACES.iter().flat_map(|&[a, b, c, d]| [[a, b, c], [a, c, d]]).collect()
}

fn obj(scale: f32) -> String {
    let vertices = wedge(scale).into_iter().map(|[x, y, z]| format!("v {x} {y} {z}\n"));
    vertices.chain(FACES.map(|[a, b, c, d]| format!("f {} {} {} {}\n", a + 1, b + 1, c + 1, d + 1))).collect()
}

impl Desk {
    fn with_wedge() -> Self {
        let desk = Self::new();
        desk.write("wedge.obj", obj(1.0));
        desk.succeeds("simulate wedge.obj --out walk --script orbit --odometry --count 1");
        desk
    }

    fn prints(&self, line: &str) -> String {
        let output = assert_cmd::cargo::cargo_bin_cmd!("keepsight")
            .current_dir(&self.0)
            .args(line.split(' '))
            .assert()
            .success();
        String::from_utf8(output.get_output().stdout.clone()).unwrap()
    }

    fn names(&self, library: &str) -> Vec<String> {
        self.prints(&format!("library {library}")).lines().map(|line| line.split('\t').next().unwrap().into()).collect()
    }

    fn last_belief(&self, words: &str) -> Value {
        self.succeeds(&format!("identify {words} --out out"));
        self.lines("out/beliefs.jsonl").pop().unwrap()
    }

    /// How far, in millimetres, the belief puts the wedge's corners from where `scene` truly has them.
    fn corner_error(&self, belief: &Value, scene: &str, frame: usize) -> f64 {
        let (truth, pose) = (
            &self.json(&format!("{scene}/scene_gt.json"))[frame.to_string()][0],
            numbers(&belief["camera_from_model"]),
        );
        let (rotation, translation) = (numbers(&truth["cam_R_m2c"]), numbers(&truth["cam_t_m2c"]));
        let error = |corner: &[f32; 3], row: usize| {
            let turned = (0..3).map(|axis| (pose[4 * row + axis] - rotation[3 * row + axis]) * f64::from(corner[axis]));
            (1000.0 * (turned.sum::<f64>() + pose[4 * row + 3]) - translation[row]).abs()
        };
        wedge(1.0).iter().flat_map(|corner| (0..3).map(move |row| error(corner, row))).fold(0.0, f64::max)
    }
}

#[test]
fn every_mesh_format_gives_the_pose_in_its_own_frame() {
    let desk = Desk::with_wedge();
    let vertices = wedge(100.0).into_iter().map(|[x, y, z]| format!("{x} {y} {z}\n"));
    let header = "ply\nformat ascii 1.0\nelement vertex 8\nproperty float x\nproperty float y\nproperty float z\n\
                  element face 6\nproperty list uchar int vertex_indices\nend_header\n";
    desk.write(
        "cm.ply",
        header.to_owned()
            + &vertices.chain(FACES.map(|[a, b, c, d]| format!("4 {a} {b} {c} {d}\n"))).collect::<String>(),
    );

    let floats = |triangle: [usize; 3], scale: f32| {
        triangle.into_iter().flat_map(move |n| wedge(scale)[n]).flat_map(f32::to_le_bytes)
    };
    let records =
        triangles().into_iter().flat_map(|triangle| [0; 12].into_iter().chain(floats(triangle, 1000.0)).chain([0; 2]));
    desk.write(
        "mm.STL",
        format!("{:80}", "solid, though binary").bytes().chain(12u32.to_le_bytes()).chain(records).collect::<Vec<_>>(),
    );

    desk.write("wedge.bin", triangles().into_iter().flat_map(|triangle| floats(triangle, 10.0)).collect::<Vec<_>>());
    let gltf = serde_json::json!({
        "asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0, "scale": [0.1, 0.1, 0.1]}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}], "buffers": [{"uri": "wedge.bin", "byteLength": 432}],
        "bufferViews": [{"buffer": 0, "byteLength": 432}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 36, "type": "VEC3", "min": [2, 0, 0], "max": [3.5, 0.8, 1]}],
    });
    desk.write("scaled.gltf", gltf.to_string());

    desk.fails("learn objects.ksl cm.ply", 1, &["cm.ply", "--unit"]);
    for source in ["wedge.obj", "cm.ply --unit cm", "mm.STL", "scaled.gltf"] {
        desk.succeeds(&format!("learn objects.ksl {source} --name wedge --replace"));
        let belief = desk.last_belief("walk --library objects.ksl");
        assert!(belief["best"] == "wedge" && desk.corner_error(&belief, "walk", 0) < 5.0, "{source}: {belief}");
    }
    for (name, content) in [
        ("cut.stl", &desk.read("mm.STL")[..300]),
        ("cut.ply", &desk.read("cm.ply")[..200]),
        ("empty.obj", b""),
        ("empty.stl", b""),
        ("bad.glb", b"glTF"),
    ] {
        desk.write(name, content);
        desk.fails(&format!("learn objects.ksl {name}"), 1, &[name]);
    }
}

#[test]
fn a_recording_is_learned_by_odometry_or_by_tracking_and_joins_a_mesh() {
    let desk = Desk::with_wedge();
    desk.succeeds("simulate wedge.obj --out round --script orbit --odometry --count 150 --width 480 --seed 5");
    for flags in ["--frames ::3", "--ignore-odometry"] {
        desk.succeeds(&format!("learn objects.ksl round {flags} --name wedge --replace"));
        assert_eq!(
            desk.last_belief("round --frames 50::45 --library objects.ksl")["decision"],
            "identified",
            "{flags}"
        );
    }
    // The recording comes second, so its views are moved into the mesh's frame.
    desk.succeeds("learn objects.ksl wedge.obj round --frames ::3 --replace");
    let listing = desk.prints("library objects.ksl");
    let sides: Vec<f32> = listing.split_whitespace().filter_map(|word| word.parse().ok()).collect();
    assert!(
        sides[3] > 300.0 && sides.iter().zip([15.0, 8.0, 10.0]).all(|(side, truth)| (side - truth).abs() < 2.0),
        "{listing}"
    );
    desk.fails("learn objects.ksl scene --ignore-odometry", 1, &["4 objects", "--init-point"]);
}

#[test]
fn a_library_is_edited_without_losing_anything() {
    let desk = Desk::with_wedge();
    std::thread::scope(|scope| {
        for name in ["a", "b", "../<c>"] {
            let desk = &desk;
            scope.spawn(move || desk.succeeds(&format!("learn objects.ksl wedge.obj --name {name}")));
        }
    });
    let before = desk.read("objects.ksl");
    desk.fails("learn objects.ksl wedge.obj --name a", 1, &["\"a\"", "--replace"]);
    desk.fails("library objects.ksl --rename a b", 1, &["already has"]);
    desk.fails("library objects.ksl --remove z", 1, &["\"z\""]);
    // A write that fails, as on a full disk.
    fs::create_dir(desk.path(".objects.ksl.new")).unwrap();
    desk.fails("library objects.ksl --remove a", 1, &["objects.ksl"]);
    fs::remove_dir(desk.path(".objects.ksl.new")).unwrap();
    assert!(desk.read("objects.ksl") == before);

    desk.write(".objects.ksl.new", "left by a run that was killed");
    desk.succeeds("library objects.ksl --remove a");
    desk.succeeds("library objects.ksl --rename b é");
    let mut names = desk.names("objects.ksl");
    names.sort();
    assert_eq!(names, ["../<c>", "é"]);
}

#[test]
fn a_version_1_library_opens_and_a_damaged_or_newer_one_is_refused() {
    let desk = Desk::with_wedge();
    desk.write("old.ksl", VERSION_1);
    assert_eq!(desk.names("old.ksl"), ["wedge"]);
    let belief = desk.last_belief("walk --library old.ksl");
    assert!(belief["best"] == "wedge" && belief["probability"].as_f64() > Some(0.9), "{belief}");

    let changed = |at: usize| [&VERSION_1[..at], &[VERSION_1[at] + 1], &VERSION_1[at + 1..]].concat();
    let cases = [
        (changed(3000), "damaged"),
        (VERSION_1[..5000].to_vec(), "damaged"),
        (changed(21), "version 2"),
        (obj(1.0).into(), "not a keepsight library"),
    ];
    for (content, word) in cases {
        desk.write("bad.ksl", &content);
        desk.fails("identify walk --library bad.ksl --out out", 1, &["bad.ksl", word]);
        desk.fails("learn bad.ksl walk --name more", 1, &["bad.ksl", word]);
        assert!(desk.read("bad.ksl") == content);
    }
}

#[test]
fn masks_pick_the_object_to_describe() {
    let desk = Desk::new();
    let first = |flags: &str| {
        serde_json::from_str::<Value>(&desk.prints(&format!("describe scene --frames :1{flags}"))).unwrap()
    };
    assert!(first("")["skipped"].as_str().unwrap().contains("4 objects"));

    let mut mask = super::grey16(&desk.path("scene/true_labels/000000.png"));
    mask.iter_mut().for_each(|label| *label = u16::from(*label == 1));
    fs::create_dir(desk.path("scene/masks")).unwrap();
    mask.save(desk.path("scene/masks/000000.png")).unwrap();
    let (default, published) = (first(""), first(" --method pvhk"));
    assert_eq!([numbers(&default["profile"]).len(), numbers(&published["pvhk"]).len()], [32; 2]);
    // The carton's front and top, 10 by 15 and 10 by 5.5 cm, seen from about 38 degrees above.
    assert!((0.013..0.018).contains(&default["area"].as_f64().unwrap()), "{default}");
}

#[test]
fn a_model_that_track_wrote_is_learned_and_names_a_later_track() {
    let desk = Desk::new();
    desk.track("scene");
    desk.succeeds("learn shown.ksl out/models/2.ply --name shown");
    let model = desk.read("out/models/2.ply");
    desk.write("cut.ply", &model[..model.len() / 2]);
    desk.fails("learn shown.ksl cut.ply", 1, &["cut.ply"]);
    desk.fails("track scene --library nowhere.ksl --out out", 1, &["nowhere.ksl"]);

    let lines = desk.track("scene --library shown.ksl");
    let objects = lines.last().unwrap()["objects"].as_array().unwrap();
    assert_eq!(
        Vec::from_iter(objects.iter().map(|object| object["identity"]["name"].as_str())),
        [None, Some("shown"), None, None]
    );
    let [model, object] =
        [&objects[1]["identity"]["camera_from_model"], &objects[1]["camera_from_object"]].map(super::numbers);
    assert!([3, 7, 11].iter().all(|&at| (model[at] - object[at]).abs() < 0.005), "{model:?} {object:?}");
}
