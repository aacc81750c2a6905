//! Tracking with a library, against the simulator's truth.

use keepsight::sim::{Demo, Film, Script, Simulation, Staging, Thing};
use keepsight::{FrameResult, Lesson, Library, Pose, Settings, State, Tracker, Vec3};
use std::sync::Arc;

fn tracker(library: Arc<Library>) -> Tracker {
    let mut tracker = Tracker::new(Settings::default());
    tracker.set_library(Some(library));
    tracker
}

/// Each object's name, in the order of the things that they are.
fn names(result: &FrameResult, camera_from_things: &[Pose]) -> Vec<Option<String>> {
    let name = |thing: &Pose| {
        let distance = |pose: &Pose| (1e3 * thing.inv_mul(pose).translation.vector.xy().norm()) as u32;
        Some(result.objects().iter().min_by_key(|object| distance(&object.camera_from_object))?.identity.clone()?.name)
    };
    camera_from_things.iter().map(name).collect()
}

#[test]
fn a_carton_that_was_shown_once_is_named_from_the_far_side_and_keeps_its_name_while_away() {
    let mut tracker = tracker(Demo::new(3).library().unwrap());
    let film = Film { simulation: Simulation::new(Thing::samples(3), 4), script: Script::Errand, odometry: false };
    let mut was_lost = false;
    for (shot, number) in film.shots((0..170).step_by(2)).zip((0..).step_by(2)) {
        let shot = shot.unwrap();
        let result = tracker.step(&shot.frame).unwrap();
        let carton =
            result.objects().iter().find(|object| object.identity.as_ref().is_some_and(|is| is.name == "carton"));
        was_lost |= carton.is_some_and(|carton| carton.state == State::Lost);
        if [20, 168].contains(&number) {
            assert_eq!(
                names(&result, &shot.camera_from_things),
                ["carton", "can", "mug", "bottle"].map(|name| Some(name.into()))
            );
            assert!(result.objects().len() == 4 && carton.unwrap().state == State::Tracked);
        }
    }
    assert!(was_lost);
}

#[test]
fn twins_share_a_name_a_stranger_has_none_and_the_pose_is_the_meshes_own() {
    let samples = Thing::samples(5);
    let learned = [(0, "carton"), (1, "can"), (2, "mug")]
        .map(|(thing, name)| Lesson::of_mesh(&samples[thing].meshes, Vec3::z()).finish(name.into()).unwrap());
    let mut tracker = tracker(Arc::new(Library::new(learned.into())));
    let simulation = Simulation::new([0, 0, 2, 3].map(|thing| samples[thing].clone()).into(), 5);
    let staging = Staging::still(&simulation.things);
    let shots = (0..20).map(|number| simulation.shoot(&staging, f64::from(number) / 10.0).unwrap());
    let (result, truth) =
        Vec::from_iter(shots.map(|shot| (tracker.step(&shot.frame).unwrap(), shot.camera_from_things))).pop().unwrap();
    assert_eq!(
        names(&result, &truth),
        [Some("carton"), Some("carton"), Some("mug"), None].map(|name| name.map(String::from))
    );
    let cartons =
        result.objects().iter().filter_map(|object| object.identity.as_ref()).filter(|is| is.name == "carton");
    for identity in cartons {
        let is_true = |thing: &Pose| {
            let error = thing.inv_mul(&identity.camera_from_model);
            error.translation.vector.norm() < 0.006 && error.rotation.angle() < 0.06
        };
        assert!(identity.probability >= 0.99 && truth[..2].iter().any(is_true));
    }
}

#[test]
fn a_model_is_learned_only_from_the_sides_that_were_seen() {
    let simulation = Simulation::new(Thing::samples(6), 6);
    let (staging, mut tracker) = (Staging::still(&simulation.things), Tracker::new(Settings::default()));
    let results =
        (0..6).map(|number| tracker.step(&simulation.shoot(&staging, f64::from(number) / 30.0).unwrap().frame));
    let eye = Vec::from_iter(results)[5].as_ref().unwrap().objects()[0].camera_from_object.inverse().translation.vector;
    let views = keepsight::learn_model("front", &tracker.models()[0]).unwrap().views;
    assert!(
        views.len() > 4
            && views.iter().all(|view| view.camera_from_model.inverse().translation.vector.angle(&eye) < 0.45)
    );
}
