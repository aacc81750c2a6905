//! The fast heat kernel against its definition: a sum over the thirty lowest eigenpairs.

use keepsight_core::{Frame, Mesh, Portrait, Pose, Vec3, pose, random};
use keepsight_identify::heat::{Graph, Kernel};
use keepsight_identify::{Descriptor, View};
use keepsight_render::{Body, Thing, kinect, render, shapes};
use nalgebra::{DMatrix, Vector3};
use rand::RngExt;

fn portrait(meshes: &[Mesh], world_from_camera: &Pose, noisy: bool) -> Portrait {
    let camera = kinect::camera(640);
    let bodies: Vec<_> = meshes.iter().map(|mesh| Body { mesh, world_from_mesh: Pose::identity(), label: 1 }).collect();
    let seen = render(&bodies, &camera, world_from_camera);
    let (depth, _, mask) = if noisy {
        kinect::capture(&seen, &camera, &mut random::stream(0, 0, 0))
    } else {
        (seen.depth, seen.colour, seen.labels)
    };
    View::new(&Frame::new(camera, depth, 0).unwrap(), &mask).sit(0).unwrap().portrait
}

fn looking(eye: [f64; 3]) -> Pose {
    pose::world_from_camera_looking(Vector3::from(eye) + Vector3::z() * 0.05, Vector3::z() * 0.05)
}

/// λ₂, and each vertex's temperature at t = 1 / λ₂ over the final temperature.
fn by_definition(graph: &Graph) -> (f64, Vec<f64>) {
    let (count, roots) = (graph.vertices.len(), Vec::from_iter(graph.vertices.iter().map(|vertex| vertex.mass.sqrt())));
    let mut laplacian = DMatrix::<f64>::zeros(count, count);
    for &(a, b, weight) in &graph.edges {
        for (row, column, sign) in [(a, a, 1.0), (b, b, 1.0), (a, b, -1.0), (b, a, -1.0)] {
            laplacian[(row, column)] += sign * weight / (roots[row] * roots[column]);
        }
    }
    let (eigen, mut order) = (laplacian.symmetric_eigen(), Vec::from_iter(0..count));
    order.sort_by(|&a, &b| eigen.eigenvalues[a].total_cmp(&eigen.eigenvalues[b]));
    let (scale, total_mass) = (eigen.eigenvalues[order[1]], roots.iter().map(|root| root * root).sum::<f64>());
    let mut temperatures = vec![0.0; count];
    for &mode in &order[..30] {
        let value = |vertex: usize| eigen.eigenvectors[(vertex, mode)] / roots[vertex];
        let at_source: f64 = (0..count).map(|vertex| value(vertex) * graph.vertices[vertex].source).sum();
        for (vertex, temperature) in temperatures.iter_mut().enumerate() {
            *temperature += total_mass * (-eigen.eigenvalues[mode] / scale).exp() * value(vertex) * at_source;
        }
    }
    (scale, temperatures)
}

#[test]
fn the_kernel_equals_a_dense_eigendecomposition() {
    let grey = || shapes::plain([200; 3]);
    let middle = Vec3::z() * 0.05;
    // Without noise and seen square on, these have repeated eigenvalues and a source that misses the second mode.
    let symmetric = [
        vec![shapes::capsule(middle, middle + Vec3::z() * 1e-6, 0.05, [200; 3])],
        shapes::cuboid(Vec3::repeat(0.1), |_| grey()),
        shapes::cuboid(Vec3::new(0.24, 0.05, 0.1), |_| grey()),
        vec![shapes::lathe(&[[0.0, 0.0], [0.04, 0.0], [0.04, 0.1], [0.0, 0.1]], grey())],
    ];
    let mut portraits: Vec<Portrait> =
        symmetric.iter().map(|meshes| portrait(meshes, &looking([0.0, -0.8, 0.0]), false)).collect();
    let mut rng = random::stream(0, 0, 0);
    for thing in Thing::samples(0).iter().cycle().take(24) {
        let (turn, height) = (rng.random_range(0.0..6.3f64), rng.random_range(0.0..0.9));
        portraits.push(portrait(&thing.meshes, &looking([0.7 * turn.cos(), 0.7 * turn.sin(), height]), true));
    }
    for (index, portrait) in portraits.iter().enumerate() {
        for graph in [Graph::of(portrait), Graph::published(portrait)] {
            let (kernel, (scale, truth)) = (Kernel::of(&graph), by_definition(&graph));
            let errors = kernel
                .temperatures(truth.len(), 1.0)
                .into_iter()
                .zip(truth)
                .map(|(fast, dense)| (fast / dense - 1.0).abs());
            let (worst, scale_error) = (errors.fold(0.0, f64::max), (kernel.scales()[0] / scale - 1.0).abs());
            assert!(
                worst < 1e-3 && scale_error < 1e-3,
                "view {index} of {} vertices: {worst}, {scale_error}",
                graph.vertices.len()
            );
        }
    }
}

#[test]
fn a_rectangle_has_its_own_size_and_eigenvalue_at_any_distance_and_roll() {
    let sheet = [shapes::sheet(Vec3::new(-0.1, 0.0, 0.0), Vec3::x() * 0.2, Vec3::z() * 0.1, shapes::plain([200; 3]))];
    for (distance, roll) in [(0.5, 0.0), (1.1, 0.0), (0.8, 0.6)] {
        let pose = looking([0.0, -distance, 0.0]) * Pose::rotation(Vector3::z() * roll);
        let descriptor = Descriptor::of(&portrait(&sheet, &pose, false));
        // With eight neighbours the graph's Laplacian is twice the continuous one, whose λ₂ is (π / length)².
        let truths = [0.02, 0.2 / 12f32.sqrt(), 0.1 / 12f32.sqrt(), 2.0 * (std::f32::consts::PI / 0.2).powi(2)];
        let found = [descriptor.area, descriptor.extents[0], descriptor.extents[1], descriptor.eigenvalues[0]];
        assert!(
            found.iter().zip(truths).all(|(found, truth)| (found / truth - 1.0).abs() < 0.12),
            "{found:?} against {truths:?}"
        );
    }
}
