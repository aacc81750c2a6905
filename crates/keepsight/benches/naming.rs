//! Prints the time of a whole view, from the frame to the belief, on one thread, against libraries of three sizes.

#![expect(clippy::print_stdout, reason = "the table is the result")]

use keepsight::sim::{Script, Simulation, Thing, shapes};
use keepsight::{Identifier, IdentifySettings, LearnedObject, Lesson, Library, Vec3};
use std::error::Error;
use std::sync::Arc;

/// The moments of a walk half way round at which the views are taken.
const TIMES: [f64; 6] = [0.0, 2.5, 3.5, 4.5, 5.5, 8.0];

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn main() -> Result<(), Box<dyn Error>> {
    let learn = |thing: &Thing| Lesson::of_mesh(&thing.meshes, Vec3::z()).finish(String::new());
    let samples = Thing::samples(0);
    // Twenty other objects, repeated to fill the library: the work is the same as if they all differed.
    let other = |n: u8| {
        let (side, paint) =
            (|step: u8| 0.05 + 0.02 * f32::from(n * step % 7), || shapes::plain([40 + 10 * n, 200 - 7 * n, 90]));
        let can = || {
            vec![shapes::lathe(&[[0.0, 0.0], [side(2) / 2.0, 0.0], [side(2) / 2.0, side(3)], [0.0, side(3)]], paint())]
        };
        learn(&Thing {
            meshes: if n.is_multiple_of(2) {
                shapes::cuboid(Vec3::new(side(1), side(2), side(5)), |_| paint())
            } else {
                can()
            },
        })
    };
    let (known, others) =
        (samples.iter().map(learn).collect::<Result<Vec<_>, _>>()?, (0..20).map(other).collect::<Result<Vec<_>, _>>()?);

    println!("objects  ms a view  ms a first view, which always searches");
    for count in [10, 100, 1000] {
        let objects = known.iter().chain(others.iter().cycle()).take(count).enumerate();
        let library = Arc::new(Library::new(
            objects.map(|(n, object)| LearnedObject { name: n.to_string(), ..object.clone() }).collect(),
        ));
        let (pool, mut times) = (rayon::ThreadPoolBuilder::new().num_threads(1).build()?, Vec::new());
        for thing in &samples {
            let simulation = Simulation::new(vec![thing.clone()], 0);
            let mut identifier = Identifier::new(library.clone(), IdentifySettings::default());
            for time in TIMES {
                let staging = Script::Orbit.staging(&simulation.things, time);
                let frame = simulation.shoot(&staging, time)?.frame.with_odometry(staging.world_from_camera)?;
                times.push(pool.install(|| identifier.step(&frame).compute_ms));
            }
        }
        let first_views = times.iter().copied().step_by(TIMES.len()).collect();
        println!("{count:7}  {:9.1}  {:.1}", median(times), median(first_views));
    }
    Ok(())
}
