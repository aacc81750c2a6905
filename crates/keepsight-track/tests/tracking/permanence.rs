//! Ids, states and contacts through hands, hiding, leaving and a moving camera.

use crate::common::{Run, film, restamped, simulation, without_colour};
use crate::{HANDLING, assert_within};
use keepsight_core::{Mesh, Paint, Pose, State};
use keepsight_render::{Script, Shot, Simulation, Staging, Thing};
use keepsight_track::Settings;
use nalgebra::{Point3, UnitQuaternion, Vector3};

/// The thing is tracked in this frame, with the id and the object frame that it began with.
fn assert_back(run: &Run, thing: usize, frame: usize) {
    let (state, error) = (run.object(run.id(thing), frame).state, run.error(thing, frame));
    assert!(state == State::Tracked && error.0 < 0.004 && error.1 < 3.0, "{state:?}, {error:?}");
}

fn painted(thing: &Thing, rgb: [u8; 3]) -> Thing {
    Thing { meshes: thing.meshes.iter().map(|mesh| Mesh { paint: Paint::Plain(rgb), ..mesh.clone() }).collect() }
}

#[test]
fn a_hidden_object_is_occluded_a_missing_one_is_lost_and_both_come_back() {
    let simulation = simulation(9);
    let shots = film(&simulation, 1.0, |time| {
        let mut staging = Staging::still(&simulation.things);
        if (0.2..0.6).contains(&time) {
            // The carton goes half way to the camera, in front of the mug, and the can is taken away.
            let mug = staging.world_from_things[2].translation.vector + Vector3::z() * 0.045;
            let between = mug.lerp(&staging.world_from_camera.translation.vector, 0.4);
            staging.world_from_things[0] = Pose::from(between - Vector3::z() * 0.075);
            staging.world_from_things[1].translation.x += 2.0;
        }
        staging
    });
    let run = Run::new(&shots, Settings::default());
    let states = |frame: usize| [1, 2].map(|thing| run.object(run.id(thing), frame).state);
    assert_eq!(states(12), [State::Lost, State::Occluded]);
    assert!(!run.results[12].labels.pixels().contains(&run.id(1)));
    assert_eq!(run.object(run.id(1), 12).fitting_distance, None);
    assert_eq!(states(29), [State::Tracked; 2]);
    assert_eq!(run.results[29].objects().len(), 4);
}

#[test]
fn an_object_that_is_put_down_elsewhere_keeps_its_id_and_frame() {
    let simulation = simulation(11);
    let shots = film(&simulation, 1.0, |time| {
        let mut staging = Staging::still(&simulation.things);
        if time > 0.2 {
            staging.world_from_things[0] *= Pose::new([0.12, 0.2, 0.0].into(), [0.0, 0.0, 0.5].into());
        }
        staging
    });
    let run = Run::new(&shots, Settings::default());
    assert_back(&run, 0, 29);
    assert_eq!(run.results[29].objects().len(), 4);
}

#[test]
fn a_newcomer_gets_an_id_once_it_lies_still() {
    let simulation = simulation(10);
    let shots = film(&simulation, 1.6, |time| {
        let mut staging = Staging::still(&simulation.things);
        staging.world_from_things[0].translation.x += (0.7 - time).max(0.0);
        staging
    });
    let run = Run::new(&shots, Settings::default());
    assert_eq!([21, 47].map(|frame| run.results[frame].objects().len()), [3, 4]);
    assert!(run.labels_on(1, 47).filter(|&id| id == 4).count() * 100 > 95 * run.labels_on(1, 47).count());
}

#[test]
fn an_object_that_has_tumbled_keeps_its_id_and_frame() {
    let simulation = simulation(12);
    // On its side, and then on its head. Its front still faces the camera.
    for (roll, height) in [(90.0f64, 0.05), (180.0, 0.075)] {
        let shots = film(&simulation, 0.8, |time| {
            let mut staging = Staging::still(&simulation.things);
            let turn = UnitQuaternion::from_euler_angles(0.0, roll.to_radians(), 0.3);
            if time > 0.2 {
                staging.world_from_things[0] *= Pose::translation(0.1, 0.1, height - 0.075)
                    * Pose::rotation_wrt_point(turn, Point3::new(0.0, 0.0, 0.075));
            }
            staging
        });
        let run = Run::new(&shots, Settings::default());
        assert_back(&run, 0, 23);
        assert_eq!(run.results[23].objects().len(), 4);
    }
}

#[test]
fn a_newcomer_with_the_shape_and_ground_colour_of_a_lost_object_is_not_taken_for_it() {
    let (before, after) = (simulation(13), Simulation::new(vec![Thing::samples(14).remove(0)], 13));
    let staging = |time: f64| {
        let mut staging = Staging::still(&before.things);
        staging.world_from_things[0].translation.x += if (0.2..0.4).contains(&time) { 2.0 } else { 0.0 };
        staging
    };
    let mut shots = film(&Simulation::new(before.things[..1].into(), 13), 0.4, staging);
    shots.extend(film(&after, 1.2, staging).split_off(12));
    let run = Run::new(&shots, Settings::default());
    assert!((7..36).all(|frame| run.object(1, frame).state != State::Tracked));
    assert_eq!(run.object(2, 35).state, State::Tracked);
}

#[test]
fn an_arm_in_the_colour_of_a_lost_object_is_not_taken_for_it() {
    let mut simulation = simulation(15);
    simulation.things[1] = painted(&simulation.things[1], simulation.hand_rgb);
    let shots = film(&simulation, 1.6, |time| {
        let mut staging = Script::Handle.staging(&simulation.things, time);
        staging.world_from_things[1].translation.x += if time > 0.15 { 3.0 } else { 0.0 };
        staging
    });
    let run = Run::new(&shots, Settings::default());
    assert!((5..shots.len()).all(|frame| run.object(run.id(1), frame).state != State::Tracked));
    assert_eq!(run.results.last().unwrap().objects().len(), 4);
}

#[test]
fn only_the_thing_in_the_hand_is_held_and_only_the_pushed_one_is_touched() {
    let run = Run::new(&HANDLING, Settings::default());
    let ids = [0, 1, 2, 3].map(|thing| run.id(thing));
    let held = |frame: usize| ids.map(|id| run.object(id, frame).held);
    assert!((36..205).all(|frame| held(frame) == [true, false, false, false]));
    assert!((0..15).chain(230..240).all(|frame| held(frame) == [false; 4]));
    let touching = |frame: usize| ids.map(|id| run.object(id, frame).touching.clone());
    assert!((0..175).all(|frame| touching(frame).iter().all(Vec::is_empty)));
    assert!((192..240).all(|frame| touching(frame) == [vec![ids[1]], vec![ids[0]], vec![], vec![]]));
}

#[test]
fn motion_follows_the_stamps_at_any_rate_and_through_dropped_frames() {
    let at_60 =
        HANDLING.iter().map(|shot| Shot { frame: restamped(&shot.frame, shot.frame.stamp_ns() / 2), ..shot.clone() });
    let with_gaps = HANDLING.iter().enumerate().filter(|(number, _)| number % 11 < 7).map(|(_, shot)| shot.clone());
    for shots in [Vec::from_iter(at_60), HANDLING.iter().step_by(3).cloned().collect(), with_gaps.collect()] {
        assert_within(&Run::new(&shots, Settings::default()), 0, 0.006, 5.0, 0.94);
    }
}

#[test]
fn the_covariance_shows_the_spin_that_depth_cannot_measure() {
    let shots =
        Vec::from_iter(HANDLING[..10].iter().map(|shot| Shot { frame: without_colour(&shot.frame), ..shot.clone() }));
    let run = Run::new(&shots, Settings::default());
    let sigma = |thing: usize, axis: Vector3<f64>| {
        let axis = (shots[9].camera_from_things[thing].rotation * axis).cast::<f32>();
        axis.dot(&(run.object(run.id(thing), 9).covariance.fixed_view::<3, 3>(3, 3) * axis)).sqrt().to_degrees()
    };
    let (carton_spin, can_tilt, can_spin) = (sigma(0, Vector3::z()), sigma(1, Vector3::x()), sigma(1, Vector3::z()));
    assert!(carton_spin < 2.0 && can_tilt < 2.0 && can_spin > 20.0, "{carton_spin} {can_tilt} {can_spin}");
    assert!(run.error(1, 9).1 < 1.0, "the can must not spin");
}

#[test]
fn a_hidden_object_stays_where_it_is_while_the_camera_moves() {
    let simulation = simulation(16);
    // The camera turns away until the table's left is out of view, and has moved when it turns back.
    let shots = film(&simulation, 2.0, |time| {
        let mut staging = Script::Orbit.staging(&simulation.things, time);
        staging.world_from_camera *=
            Pose::rotation(Vector3::y() * 0.65 * (time * std::f64::consts::FRAC_PI_2).sin().powi(2));
        staging
    });
    let run = Run::new(&shots, Settings::default());
    assert_eq!(run.object(run.id(3), 30).state, State::Lost);
    assert!(run.error(3, 30).0 < 0.015, "{:?}", run.error(3, 30));
    assert_back(&run, 3, 59);
    assert_eq!(run.results[59].objects().len(), 4);
}

#[test]
fn a_wrist_camera_carries_what_it_is_too_near_to_measure() {
    let simulation = simulation(17);
    let staging = |time: f64| Script::Fetch.staging(&simulation.things, 2.0 * time);
    let mut shots = film(&simulation, Script::DURATION / 2.0, staging);
    for with_odometry in [false, true] {
        let run = Run::new(&shots, Settings::default());
        let (carton, last) = (run.id(0), shots.len() - 1);
        assert!(run.results.iter().all(|result| result.objects().len() == 4));
        // It is carried 22 cm.
        assert!(run.worst_error(0).0 < 0.03, "{with_odometry}: {:?}", run.worst_error(0));
        assert!(
            (48..80)
                .map(|frame| run.object(carton, frame))
                .all(|object| object.state == State::Occluded && object.held)
        );
        (0..4).for_each(|thing| assert_back(&run, thing, last));
        for shot in &mut shots {
            let world_from_camera = staging(shot.frame.stamp_ns() as f64 / 1e9).world_from_camera;
            shot.frame = shot.frame.clone().with_odometry(world_from_camera).unwrap();
        }
    }
}
