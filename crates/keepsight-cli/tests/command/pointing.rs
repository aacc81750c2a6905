//! `--workspace`, `--init-point` and `--init-box`.

use super::{Desk, grey16};

impl Desk {
    /// The mean pixel of the thing with this true label in the first frame, as a flag takes it.
    fn point_on(&self, label: u16) -> String {
        let labels = grey16(&self.path("scene/true_labels/000000.png"));
        let pixels = Vec::from_iter(labels.enumerate_pixels().filter(|(_, _, value)| value.0 == [label]));
        let sums = pixels.iter().fold((0, 0), |sums, (x, y, _)| (sums.0 + x, sums.1 + y));
        format!("{},{}", sums.0 / pixels.len() as u32, sums.1 / pixels.len() as u32)
    }

    /// The true label that lies most under each id of the first frame, by rising id.
    fn things_followed(&self, flags: &str) -> Vec<u16> {
        let count = self.track(&format!("scene {flags}"))[0]["objects"].as_array().unwrap().len() as u16;
        let (truth, found) =
            (grey16(&self.path("scene/true_labels/000000.png")), grey16(&self.path("out/labels/000000.png")));
        let shared = |id: u16, label: u16| truth.iter().zip(found.iter()).filter(|&pair| pair == (&label, &id)).count();
        (1..=count).map(|id| (0..=4).max_by_key(|&label| shared(id, label)).unwrap()).collect()
    }
}

#[test]
fn track_follows_only_what_is_pointed_at() {
    let desk = Desk::new();
    let (bottle, can) = (desk.point_on(4), desk.point_on(2));
    assert_eq!(desk.things_followed(&format!("--init-point {bottle} --init-point {can}")), [4, 2]);
    let [x, y] = <[f32; 2]>::try_from(Vec::from_iter(can.split(',').map(|number| number.parse().unwrap()))).unwrap();
    assert_eq!(desk.things_followed(&format!("--init-box {},{},{},{}", x - 30.5, y - 45.0, x + 30.5, y + 45.0)), [2]);
    // The carton is at the front right of the odometry's world.
    assert_eq!(desk.things_followed("--workspace 0,-1,-0.1,1,0,1"), [1]);
    desk.write("space.toml", "workspace = [0, -1, -0.1, 1, 0, 1]");
    assert_eq!(desk.things_followed("--config space.toml"), [1]);

    assert!(desk.succeeds("track scene --out out --workspace 0,0,100,300,300,900").contains("outside the workspace"));
    desk.fails("track scene --out out --workspace 1,0,0,0,1,1", 2, &["least"]);
    desk.fails("track scene --out out --init-point 5", 2, &["2 numbers"]);
    desk.fails("track scene --out out --init-point 900,5", 1, &["900,5", "640 by 480"]);
    desk.fails("track scene --out out --init-point 320,450", 1, &["320,450", "nothing"]);
    desk.fails(&format!("track scene --out out --init-point {can} --init-point {can}"), 1, &["followed already"]);
}

#[test]
fn learn_and_identify_list_the_candidates_and_then_stay_on_the_one_chosen() {
    let desk = Desk::new();
    desk.succeeds("simulate --out scene --script orbit --odometry --count 91 --width 400");
    let (carton, mug) = (desk.point_on(1), desk.point_on(3));
    for odometry in ["", " --ignore-odometry"] {
        desk.fails(&format!("learn things.ksl scene --frames :3{odometry}"), 1, &["4 objects", "--init-point"]);
    }
    for (name, point) in [("carton", &carton), ("mug", &mug)] {
        desk.succeeds(&format!("learn things.ksl scene --frames ::10 --name {name} --init-point {point}"));
    }
    let identify = "identify scene --library things.ksl --out named --frames ::15";
    assert!(desk.succeeds(identify).contains("4 objects are in view; choose one with --init-point"));
    for flags in [
        format!("--init-point {mug}"),
        format!("--init-point {mug} --ignore-odometry"),
        "--workspace 0,0,-0.1,1,1,1".into(),
    ] {
        desk.succeeds(&format!("{identify} {flags}"));
        let beliefs = desk.lines("named/beliefs.jsonl");
        for belief in &beliefs {
            assert!(
                belief["best"] == "mug" && belief["skipped"].is_null(),
                "{flags}: {} {}",
                belief["best"],
                belief["skipped"]
            );
        }
    }
    desk.fails(&format!("{identify} --init-point {mug} --init-point {carton}"), 1, &["one object"]);
}
