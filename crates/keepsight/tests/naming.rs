//! Identification, against the simulator's truth.

use keepsight::sim::{Grip, Shot, Simulation, Staging, Thing};
use keepsight::{
    Belief, Decision, Frame, Identifier, IdentifyMethod, IdentifySettings, Image, Lesson, Library, Pose, Reach, Vec3,
    View,
};
use keepsight_core::pose::world_from_camera_looking;
use nalgebra::Vector3;
use std::sync::{Arc, LazyLock};

const NAMES: [&str; 5] = ["carton", "can", "mug", "glass", "bottle"];

/// The glass is the mug without its handle.
fn thing(name: &str) -> Thing {
    let samples = Thing::samples(0);
    match name {
        "glass" => Thing { meshes: samples[2].meshes[..1].to_vec() },
        "bottle" => samples[3].clone(),
        _ => samples[NAMES.iter().position(|other| *other == name).unwrap()].clone(),
    }
}

/// Everything but the bottle.
static LIBRARY: LazyLock<Arc<Library>> = LazyLock::new(|| {
    let learn = |name: &&str| Lesson::of_mesh(&thing(name).meshes, Vec3::z()).finish(name.to_string()).unwrap();
    Arc::new(Library::new(NAMES[..4].iter().map(learn).collect()))
});

/// A camera at an azimuth and an elevation in degrees. From azimuth 180 the mug's handle is straight behind it.
fn camera_at(azimuth: f64, elevation: f64, distance: f64) -> Pose {
    let ((sin, cos), (rise, level)) = (azimuth.to_radians().sin_cos(), elevation.to_radians().sin_cos());
    world_from_camera_looking(
        Vector3::new(cos * level, sin * level, rise) * distance + Vector3::z() * 0.05,
        Vector3::z() * 0.05,
    )
}

struct Walk {
    simulation: Simulation,
    staging: Staging,
    identifier: Identifier,
    time: f64,
}

impl Walk {
    fn new(name: &str, settings: IdentifySettings) -> Self {
        let staging = Staging {
            world_from_things: vec![Pose::identity()],
            world_from_camera: Pose::identity(),
            grip: None,
            gripper: None,
        };
        Self {
            simulation: Simulation::new(vec![thing(name)], 1),
            staging,
            identifier: Identifier::new(LIBRARY.clone(), settings),
            time: 0.0,
        }
    }

    fn round(name: &str) -> Self {
        Self::new(name, IdentifySettings::default())
    }

    fn shoot(&mut self, world_from_camera: Pose) -> Shot {
        (self.staging.world_from_camera, self.time) = (world_from_camera, self.time + 1.0);
        self.simulation.shoot(&self.staging, self.time).unwrap()
    }

    fn look(&mut self, world_from_camera: Pose) -> Belief {
        let frame = self.shoot(world_from_camera).frame.with_odometry(world_from_camera).unwrap();
        self.identifier.step(&frame)
    }
}

fn assert_named(belief: &Belief, name: &str) {
    assert!(belief.decision == Decision::Identified && belief.best.as_deref() == Some(name), "{name}: {belief:?}");
}

#[test]
fn a_carton_is_named_and_placed_however_it_lies_and_the_camera_rolls() {
    let on_its_side = Pose::new([0.0, 0.07, 0.0275].into(), Vector3::x() * std::f64::consts::FRAC_PI_2);
    for (world_from_thing, roll, distance) in
        [(Pose::identity(), 0.0, 0.6), (Pose::identity(), 2.0, 1.2), (on_its_side, -0.7, 0.8)]
    {
        let mut walk = Walk::round("carton");
        walk.staging.world_from_things[0] = world_from_thing;
        let cameras =
            [-50.0, 10.0].map(|azimuth| camera_at(azimuth, 40.0, distance) * Pose::rotation(Vector3::z() * roll));
        let [_, belief] = cameras.map(|camera| walk.look(camera));
        assert_named(&belief, "carton");
        let error = cameras[1].inv_mul(&world_from_thing).inv_mul(&belief.camera_from_model.unwrap());
        assert!(error.translation.vector.norm() < 0.005 && error.rotation.angle() < 0.06, "{error}");
    }
}

#[test]
fn it_copes_without_colour_without_odometry_and_with_a_hand_in_the_way() {
    for case in 0..3 {
        let mut walk = Walk::round("carton");
        walk.staging.grip = (case == 2).then_some(Grip { thing: 0, reach: 1.0 });
        let beliefs = [-60.0, -120.0, -20.0].map(|azimuth| {
            let (camera, mut shot) = (camera_at(azimuth, 35.0, 0.8), walk.shoot(camera_at(azimuth, 35.0, 0.8)));
            shot.frame = match case {
                0 => Frame::new(*shot.frame.camera(), shot.frame.depth().clone(), 0)
                    .unwrap()
                    .with_odometry(camera)
                    .unwrap(),
                1 => shot.frame,
                _ => shot
                    .frame
                    .with_mask(shot.labels.map(|label| u16::from(label == 1)))
                    .unwrap()
                    .with_odometry(camera)
                    .unwrap(),
            };
            walk.identifier.step(&shot.frame)
        });
        assert_named(&beliefs[2], "carton");
    }
}

#[test]
fn a_stranger_is_unknown() {
    let mut walk = Walk::round("bottle");
    let beliefs = [0.0, 50.0, 100.0].map(|azimuth| walk.look(camera_at(azimuth, 40.0, 0.8)));
    assert!(beliefs.iter().all(|belief| belief.decision != Decision::Identified));
    assert!(beliefs[2].decision == Decision::Unknown && beliefs[2].camera_from_model.is_none());
}

#[test]
fn standing_still_makes_it_no_surer() {
    for with_odometry in [true, false] {
        let (mut walk, camera) = (Walk::round("glass"), camera_at(180.0, 30.0, 0.8));
        let frames = [(); 5]
            .map(|()| walk.shoot(camera).frame)
            .map(|frame| if with_odometry { frame.with_odometry(camera).unwrap() } else { frame });
        let beliefs: Vec<Belief> = frames.iter().cycle().take(100).map(|frame| walk.identifier.step(frame)).collect();
        assert!(
            beliefs.iter().all(
                |belief| belief.decision == Decision::Undecided && belief.probabilities == beliefs[0].probabilities
            )
        );
    }
}

#[test]
fn it_does_not_say_glass_before_it_has_seen_where_the_handle_would_be() {
    for name in ["glass", "mug"] {
        let mut walk = Walk::round(name);
        for azimuth in (-25..=25).step_by(5) {
            assert_eq!(
                walk.look(camera_at(180.0 + f64::from(azimuth), 25.0, 0.8)).decision,
                Decision::Undecided,
                "{name} at {azimuth}"
            );
        }
    }
}

#[test]
fn following_the_next_view_tells_the_mug_from_the_glass() {
    let mut views = 0;
    for (name, start) in [("mug", 170.0), ("mug", 195.0), ("glass", 0.0), ("glass", 77.0)] {
        let mut walk = Walk::round(name);
        let mut belief = walk.look(camera_at(start, 30.0, 0.8));
        while let Some(next) = belief.next_view.filter(|_| belief.frame < 6) {
            belief = walk.look(next.world_from_camera);
        }
        assert_named(&belief, name);
        views += belief.frame + 1;
    }
    assert!(views <= 10, "{views} views for four walks");
}

#[test]
fn the_next_view_keeps_to_its_limits() {
    let next_view = |reach: Reach| {
        Walk::new("glass", IdentifySettings { reach, ..Default::default() }).look(camera_at(0.0, 30.0, 0.8)).next_view
    };
    let next =
        next_view(Reach { fixed_height: true, range: Some([0.55, 0.6]), blocked_deg: vec![[70.0, 350.0]] }).unwrap();
    let (eye, gaze) = (next.world_from_camera.translation.vector, next.world_from_camera * Vector3::z());
    let to_object = Vector3::z() * 0.05 - eye;
    assert!(
        (eye.z - 0.45).abs() < 0.005 && (to_object.norm() - 0.6).abs() < 0.03 && gaze.angle(&to_object) < 0.08,
        "{eye}"
    );
    assert!(next.azimuth_change_deg == 60.0 && (eye.y.atan2(eye.x).to_degrees() - 60.0).abs() < 3.0, "{next:?}");
    assert_eq!(next_view(Reach { fixed_height: true, range: None, blocked_deg: vec![[5.0, 355.0]] }), None);
}

#[test]
fn a_view_that_cannot_be_used_gives_no_name_and_says_why() {
    let mut walk = Walk::round("can");
    let shot = walk.shoot(camera_at(0.0, 40.0, 0.8));
    let clear =
        Image::from_fn(
            640,
            480,
            |x, y| if shot.labels[(x, y)] == 1 && y % 4 != 0 { 0.0 } else { shot.frame.depth()[(x, y)] },
        );
    let clear = Frame::new(*shot.frame.camera(), clear, 0).unwrap();
    let four = Simulation::new(Thing::samples(0), 0);
    let frames = [
        (clear.clone().with_mask(shot.labels.clone()).unwrap(), "has depth"),
        (clear, ""),
        (four.shoot(&Staging::still(&four.things), 0.0).unwrap().frame, "4 objects"),
        (Frame::new(*shot.frame.camera(), shot.labels.map(|_| 1.0), 0).unwrap(), "no object"),
    ];
    for (frame, reason) in frames {
        let belief = walk.identifier.step(&frame);
        assert!(belief.best.is_none() && belief.skipped.as_ref().is_some_and(|why| why.contains(reason)), "{belief:?}");
    }
}

/// The paper's own example: both objects are learned on one ring of views, and the walk starts with the handle hidden.
#[test]
fn the_published_filter_waits_for_the_handle_and_then_says_mug() {
    let ring = |name: &str| {
        let (mut walk, mut lesson) = (Walk::round(name), Lesson::new(0.01));
        for camera in (0..60).map(|step| camera_at(6.0 * f64::from(step), 30.0, 0.8)) {
            let shot = walk.shoot(camera);
            lesson.add(&View::new(&shot.frame, &shot.labels), &camera.inverse());
        }
        lesson.finish(name.into()).unwrap()
    };
    let settings = IdentifySettings { method: IdentifyMethod::Pvhk, particles: Some(60), ..Default::default() };
    let identifier = Identifier::new(Arc::new(Library::new(vec![ring("glass"), ring("mug")])), settings);
    let mut walk = Walk { identifier, time: 100.0, ..Walk::round("mug") };
    let beliefs: Vec<Belief> =
        (0..20).map(|step| walk.look(camera_at(180.0 + 6.0 * f64::from(step), 30.0, 0.8))).collect();
    assert_eq!((beliefs[0].decision, beliefs[0].particles.len()), (Decision::Undecided, 60));
    assert_named(beliefs.iter().find(|belief| belief.decision != Decision::Undecided).unwrap_or(&beliefs[19]), "mug");
}
