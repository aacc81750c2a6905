//! Discovery in single simulated frames of clutter, against their true labels.

use keepsight_core::{Frame, Id, Image, Mesh, Pick, Pose, pose, random};
use keepsight_geometry::{Absence, Cluster, Flaw, PickError, Scene, find_supports, picked, standing_clusters};
use keepsight_render::shapes::{cuboid, lathe, plain, sheet};
use keepsight_render::{Shot, Simulation, Staging, Thing};
use nalgebra::Vector3;

fn block(size: [f32; 3], rgb: [u8; 3]) -> Thing {
    Thing { meshes: cuboid(size.into(), |_| plain(rgb)) }
}

fn slab(corner: [f32; 3], across: [f32; 3], along: [f32; 3]) -> Mesh {
    sheet(corner.into(), across.into(), along.into(), plain([170, 175, 180]))
}

/// Each thing stands at x, y and z, turned by the fourth number.
fn shoot(things: Vec<(Thing, [f64; 4])>, world_from_camera: Pose) -> Shot {
    let world_from_things =
        things.iter().map(|(_, [x, y, z, turn])| Pose::new([*x, *y, *z].into(), Vector3::z() * *turn)).collect();
    let simulation = Simulation::new(things.into_iter().map(|(thing, _)| thing).collect(), 1);
    simulation.shoot(&Staging { world_from_things, world_from_camera, grip: None, gripper: None }, 0.0).unwrap()
}

fn camera_at(eye: [f64; 3], height: f64) -> Pose {
    pose::world_from_camera_looking(eye.into(), Vector3::z() * height)
}

fn with_scene<T>(frame: &Frame, work: impl FnOnce(&Scene) -> T) -> T {
    work(&Scene::new(frame, &find_supports(frame, None, &mut random::stream(0, 0, 0))))
}

/// The true label of a cluster that covers three quarters of one thing and little else; otherwise 0.
fn label_of(shot: &Shot, cluster: &Cluster) -> Id {
    let label = shot.labels[cluster.middle()];
    let both = cluster.pixels.iter().filter(|&&pixel| shot.labels[pixel] == label).count();
    let whole = shot.labels.pixels().iter().filter(|&&other| other == label).count();
    if 4 * both > 3 * whole && 10 * both > 9 * cluster.pixels.len() { label } else { 0 }
}

fn found(shot: &Shot) -> Vec<Id> {
    let mut labels = Vec::from_iter(
        with_scene(&shot.frame, |scene| standing_clusters(scene, None)).iter().map(|cluster| label_of(shot, cluster)),
    );
    labels.sort_unstable();
    labels
}

/// The carton with the can against it, and the mug on a book.
fn pile() -> Vec<(Thing, [f64; 4])> {
    let [carton, can, mug, _] = Thing::samples(2).try_into().unwrap();
    let book = block([0.2, 0.15, 0.02], [230, 230, 220]);
    vec![
        (carton, [0.0, 0.0, 0.0, 0.0]),
        (can, [0.09, 0.0, 0.0, 0.0]),
        (book, [-0.15, -0.02, 0.0, 0.0]),
        (mug, [-0.16, -0.01, 0.02, -0.6]),
    ]
}

#[test]
fn touching_and_stacked_things_are_told_apart_whichever_way_the_camera_hangs() {
    let tripod = camera_at([0.05, -0.6, 0.55], 0.05);
    for camera in [tripod, tripod * Pose::rotation(Vector3::z() * 3.1), camera_at([0.0, -0.02, 0.8], 0.0)] {
        assert_eq!(found(&shoot(pile(), camera)), [1, 2, 3, 4], "{camera}");
    }
}

#[test]
fn a_bowl_a_mug_and_a_bottle_stay_whole_from_every_side() {
    let [_, _, mug, bottle] = Thing::samples(3).try_into().unwrap();
    let bowl = Thing {
        meshes: vec![lathe(
            &[[0.0, 0.0], [0.04, 0.0], [0.09, 0.07], [0.086, 0.07], [0.04, 0.015], [0.0, 0.015]],
            plain([200, 60, 60]),
        )],
    };
    for (turn, height) in [(0.0, 0.35), (1.5, 0.5), (3.0, 0.7), (4.5, 0.5)] {
        let things = vec![
            (mug.clone(), [0.0, 0.0, 0.0, turn]),
            (bottle.clone(), [0.2, 0.0, 0.0, 0.0]),
            (bowl.clone(), [-0.22, 0.0, 0.0, 0.0]),
        ];
        assert_eq!(found(&shoot(things, camera_at([0.0, -0.6, height], 0.05))), [1, 2, 3], "{turn}");
    }
}

#[test]
fn a_box_is_one_thing_though_a_bottle_hides_its_middle() {
    let things = vec![
        (block([0.26, 0.05, 0.07], [40, 90, 200]), [0.0, 0.06, 0.0, 0.2]),
        (Thing::samples(0).remove(3), [0.0, -0.05, 0.0, 0.0]),
    ];
    assert_eq!(found(&shoot(things, camera_at([0.0, -0.7, 0.35], 0.05))), [1, 2]);
}

#[test]
fn things_are_found_on_a_shelf_and_under_it_and_the_wall_is_not() {
    let [carton, can, mug, _] = Thing::samples(4).try_into().unwrap();
    let shelf = Thing {
        meshes: vec![
            slab([-0.7, 0.1, 0.25], [1.4, 0.0, 0.0], [0.0, 0.25, 0.0]),
            slab([-0.7, 0.35, 0.0], [1.4, 0.0, 0.0], [0.0, 0.0, 1.0]),
        ],
    };
    let things = vec![
        (carton, [-0.15, -0.1, 0.0, 0.4]),
        (can, [0.1, 0.3, 0.25, 0.0]),
        (mug, [-0.1, 0.2, 0.25, 0.0]),
        (shelf, [0.0; 4]),
    ];
    assert_eq!(found(&shoot(things, camera_at([0.0, -0.7, 0.7], 0.2))), [1, 2, 3]);
}

#[test]
fn a_bin_with_sloping_walls_is_no_object() {
    let [_, can, mug, _] = Thing::samples(5).try_into().unwrap();
    let walls = [1.0, -1.0].into_iter().flat_map(|side| {
        [
            slab([0.15 * side, -0.5, 0.0], [0.4 * side, 0.0, 0.3], [0.0, 1.0, 0.0]),
            slab([-0.6, 0.1 * side, 0.0], [1.2, 0.0, 0.0], [0.0, 0.4 * side, 0.3]),
        ]
    });
    let things = vec![
        (can, [0.105, 0.0, 0.0, 0.0]),
        (mug, [-0.05, 0.055, 0.0, 4.0]),
        (Thing { meshes: walls.collect() }, [0.0; 4]),
    ];
    assert_eq!(found(&shoot(things, camera_at([0.0, -0.1, 0.7], 0.0))), [1, 2]);
}

#[test]
fn things_are_found_with_no_support_in_view() {
    let mut shot = shoot(pile()[..2].into(), camera_at([0.05, -0.6, 0.55], 0.05));
    let depth =
        Image::from_fn(640, 480, |x, y| if shot.labels[(x, y)] == 0 { 0.0 } else { shot.frame.depth()[(x, y)] });
    shot.frame =
        Frame::new(*shot.frame.camera(), depth, 0).unwrap().with_colour(shot.frame.colour().unwrap().clone()).unwrap();
    assert_eq!(found(&shot), [1, 2]);
}

#[test]
fn a_point_or_a_box_picks_one_of_a_pile() {
    let shot = shoot(pile(), camera_at([0.05, -0.6, 0.55], 0.05));
    let pick = |pick: Pick| with_scene(&shot.frame, |scene| picked(scene, &shot.labels.map(|_| 0), pick));
    for label in 1..=4 {
        let truth = Cluster::of(
            &Scene::new(&shot.frame, &[]),
            shot.frame.camera().rect().pixels(1).filter(|&pixel| shot.labels[pixel] == label),
        )
        .unwrap();
        let ((x, y), rect) = (truth.middle(), truth.rect().grown(4));
        for way in [Pick::Point([x, y]), Pick::Box([rect.left, rect.top, rect.right, rect.bottom])] {
            assert_eq!(label_of(&shot, &pick(way).unwrap()), label, "{way}");
        }
    }
    assert!(matches!(pick(Pick::Point([320, 440])), Err(PickError::Empty(_))));
    assert!(matches!(pick(Pick::Point([640, 3])), Err(PickError::Outside(..))));
    assert!(matches!(pick(Pick::Box([700, 0, usize::MAX, 9])), Err(PickError::Outside(..))));
}

#[test]
fn when_nothing_is_found_the_cause_is_named() {
    let cause = |things, eye: [f64; 3]| with_scene(&shoot(things, camera_at(eye, 0.0)).frame, Absence::of);
    let tripod = [0.0, -0.3, 0.7];
    assert_eq!(cause(vec![], [0.0, -0.01, 0.25]), Absence::NoDepth);
    assert_eq!(cause(vec![], tripod), Absence::Bare);
    let at_side = Thing { meshes: vec![lathe(&[[0.05, 0.0], [0.05, 0.1], [0.0, 0.1]], plain([9; 3]))] };
    assert!(matches!(
        cause(vec![(at_side, [0.43, 0.0, 0.0, 0.0])], tripod),
        Absence::Flawed(580.., _, Flaw::LeavesView)
    ));
    let far = shoot(vec![], camera_at(tripod, 0.0)).frame;
    let far = Frame::new(*far.camera(), far.depth().map(|depth| 10.0 * depth), 0).unwrap();
    assert_eq!(with_scene(&far, Absence::of), Absence::NoSupport);
}
