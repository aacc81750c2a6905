//! Splitting, merging, adding and removing tracks.

use crate::HANDLING;
use crate::common::{Run, film};
use keepsight_core::{Event, FrameResult, Pick, Pose, State, Vec3};
use keepsight_render::shapes::{cuboid, plain};
use keepsight_render::{Simulation, Staging, Thing};
use keepsight_track::{Settings, TrackError, Tracker};
use nalgebra::{Point3, UnitQuaternion, Vector3};

fn events(run: &Run) -> Vec<Event> {
    run.results.iter().flat_map(|result| result.events.clone()).collect()
}

fn ids(result: &FrameResult) -> Vec<u16> {
    result.objects().iter().map(|object| object.id).collect()
}

fn staged(simulation: &Simulation, poses: [Pose; 2]) -> Staging {
    Staging { world_from_things: poses.into(), ..Staging::still(&simulation.things) }
}

#[test]
fn two_flush_boxes_are_split_when_either_moves_and_the_larger_keeps_the_id() {
    let mut things = [7, 8].map(|seed| Thing::samples(seed).remove(0));
    things[1].meshes.iter_mut().flat_map(|mesh| &mut mesh.vertices).for_each(|vertex| vertex.x *= 0.6);
    let simulation = Simulation::new(things.into(), 7);
    // Far enough for the camera to see the side that the other box hid.
    for shifts in [[0.0, 0.25], [-0.25, 0.0]] {
        let shots = film(&simulation, 1.2, |time| {
            let [large, small] = shifts.map(|shift| shift * (time - 0.3).max(0.0));
            staged(
                &simulation,
                [Pose::translation(large, large / 2.0, 0.0), Pose::translation(0.08 + small, small / 2.0, 0.0)],
            )
        });
        let run = Run::new(&shots, Settings::default());
        assert_eq!((ids(&run.results[0]), events(&run)), (vec![1], vec![Event::Split { id: 1, part: 2 }]));
        assert!(run.error(0, 35).0 < 0.003, "{:?}", run.error(0, 35));
        for label in [1, 2] {
            let (right, all) =
                (run.labels_on(label, 35).filter(|&id| id == label).count(), run.labels_on(label, 35).count());
            assert!(100 * right > 95 * all, "{shifts:?}, thing {label}: {right} of {all}");
        }
    }
}

/// The can on a plain plinth, both turned by `turn` about their middle.
fn events_of_stack(turn: Vector3<f64>) -> (Vec<Event>, FrameResult) {
    let plinth = Thing { meshes: cuboid(Vec3::new(0.16, 0.14, 0.05), |_| plain([235, 235, 225])) };
    let simulation = Simulation::new(vec![plinth, Thing::samples(9).remove(1)], 9);
    let shots = film(&simulation, 1.8, |time| {
        let progress = (time - 0.3).max(0.0) / 1.5;
        let motion = Pose::translation(0.0, 0.0, 0.08 * progress)
            * Pose::rotation_wrt_point(UnitQuaternion::new(turn * progress), Point3::new(0.0, 0.0, 0.05));
        staged(&simulation, [motion, motion * Pose::translation(0.0, 0.0, 0.05)])
    });
    let run = Run::new(&shots, Settings::default());
    assert_eq!(ids(&run.results[0]).len(), 2);
    (events(&run), run.results.last().unwrap().clone())
}

#[test]
fn a_stack_is_merged_if_it_holds_together_when_tipped_but_not_if_it_is_only_carried() {
    let (events, last) = events_of_stack(Vector3::y());
    let ([Event::Merge { id, .. }], [whole]) = (&events[..], last.objects()) else { panic!("{events:?}") };
    assert!(whole.id == *id && whole.state == State::Tracked && (whole.size[2] - 0.16).abs() < 0.015, "{whole:?}");
    assert_eq!(events_of_stack(Vector3::z()).0, []);
}

#[test]
fn an_object_is_removed_for_good_and_added_again_at_any_frame() {
    let mut tracker = Tracker::new(Settings::default());
    let mug = HANDLING[0]
        .frame
        .camera()
        .pixel(&(HANDLING[0].camera_from_things[2] * Point3::new(0.0, 0.0, 0.04)).coords.cast())
        .unwrap();
    let (id, pick) = (tracker.step(&HANDLING[0].frame).unwrap().labels[mug], Pick::Point(mug.into()));
    assert!(matches!(tracker.add(&HANDLING[0].frame, pick), Err(TrackError::Pick(_))));
    tracker.remove(id).unwrap();
    assert!(matches!(tracker.remove(id), Err(TrackError::NoSuchObject(_))));
    for shot in &HANDLING[1..40] {
        let result = tracker.step(&shot.frame).unwrap();
        assert!(result.objects().len() == 3 && result.labels[mug] == 0 && tracker.models().len() == 3);
    }
    assert!(matches!(tracker.add(&HANDLING[3].frame, pick), Err(TrackError::NotLatest)));
    assert_eq!(tracker.add(&HANDLING[39].frame, pick).unwrap(), 5);
    let result = tracker.step(&HANDLING[40].frame).unwrap();
    assert!(result.objects().len() == 4 && result.labels[mug] == 5);
}
