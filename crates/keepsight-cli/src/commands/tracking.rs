//! `demo`, `track` and `simulate`.

use crate::{console, flags};
use anyhow::{Context, Result};
use keepsight::sim::{self, Film, Simulation, Thing};
use keepsight::{Error, FileError, Frame, FrameResult, Run, Settings, State, TrackError};

pub fn demo(flags: &flags::Demo) -> Result<()> {
    let settings = flags.tuning.settings()?;
    let demo = sim::Demo::new(settings.seed);
    console::note(
        "Simulating a Kinect. First a hand shows it a carton, and three other things are learned from meshes.",
    );
    let run = flags.outputs.run(&flags.out, Default::default());
    let run = Run { library: Some(demo.library()?), settings, animation: true, ..run };
    console::note("Now from the far side, with a moving camera: the hand takes the carton away, and brings it back.");
    follow(&run, Film::FRAMES, demo.frames())
}

pub fn track(flags: &flags::Track) -> Result<()> {
    let library = flags.library.as_ref().map(keepsight::open_library).transpose()?;
    let settings = flags.tuning.settings()?;
    let settings = Settings { workspace: flags.pointing.workspace.or(settings.workspace), ..settings };
    let recording = super::open(&flags.input, &flags.reading.options())?;
    let (origin, count) = (recording.origin().clone(), recording.frames_left());
    let run = Run { settings, library, ..flags.outputs.run(&flags.out, origin) };
    let mut mask =
        flags.init_mask.as_deref().map(|path| keepsight::read_mask(path).map(|mask| (path, mask))).transpose()?;
    let mut picks = flags.pointing.picks();
    let frames = recording.map(|frame| match mask.take() {
        Some((path, mask)) => Ok(frame?.with_mask(mask).map_err(|error| FileError::new(path, error))?),
        None if picks.is_empty() => Ok(frame?),
        None => {
            let frame = frame?;
            let mask = keepsight::mask_of_picks(&frame, &std::mem::take(&mut picks)).map_err(TrackError::from)?;
            Ok(frame.with_mask(mask)?)
        }
    });
    let ended = follow(&run, count, frames);
    console::warn(&flags.input, &run.origin.losses());
    ended
}

fn follow(run: &Run, count: usize, frames: impl Iterator<Item = Result<Frame, Error>> + Send) -> Result<()> {
    let (was_interrupted, bar) = (console::catch_interrupts(), console::progress_bar(count)?);
    let progress = move |result: &FrameResult| {
        let tracked = result.objects().iter().filter(|object| object.state == State::Tracked).count();
        bar.set_message(format!("{} tracked", console::counted(tracked, "object")));
        bar.inc(1);
        was_interrupted()
    };
    let outcome = run.track(frames, progress)?;

    console::closing_summary(&outcome.summary);
    console::where_to_look(&run.out, run.report);
    if let Some(cause) = outcome.absence.filter(|_| outcome.summary.objects.is_empty()) {
        console::note(&format!("warning: no object was found: {cause}"));
    }
    let frames = console::counted(outcome.summary.frames as usize, "frame");
    outcome.stopped_by.map_or(Ok(()), Err).with_context(|| format!("stopped after {frames}, whose results are valid"))
}

pub fn simulate(flags: &flags::Simulate) -> Result<()> {
    let things = flags.meshes.iter().map(|path| sim::read_thing(path, flags.unit.map(|unit| unit.metres())));
    let things = if flags.meshes.is_empty() { Thing::samples(flags.seed) } else { things.collect::<Result<_, _>>()? };
    let mut simulation = Simulation::new(things, flags.seed);
    simulation.camera = sim::kinect::camera(flags.width);
    let film = Film { simulation, script: flags.script.into(), odometry: flags.odometry };
    let bar = console::progress_bar(flags.count)?;
    film.write(flags.count, &flags.out, move || bar.inc(1))?;
    console::report(&format!(
        "{} and their truth are in {}",
        console::counted(flags.count, "frame"),
        flags.out.display()
    ));
    Ok(())
}
