//! `ros`.

use crate::{console, flags};
use anyhow::Result;
use keepsight::Settings;
use keepsight_ros::{Names, Node, Notice};

pub fn ros(flags: &flags::Ros) -> Result<()> {
    let settings = flags.tuning.settings()?;
    let node = Node {
        names: Names::parse(&flags.ros_args)?,
        reading: flags.source.options(),
        settings: Settings { workspace: flags.workspace.or(settings.workspace), ..settings },
        library: flags.library.clone(),
        services: !flags.no_services,
    };
    let tell = |notice: Notice| match notice {
        Notice::Reading(origin) => super::introduce(origin.depth.as_ref(), origin),
        Notice::Warning(words) => console::note(&format!("warning: {words}")),
        Notice::Done(words) => console::note(words),
    };
    let (frames, losses) = node.run(tell, console::catch_interrupts())?;
    console::report(
        &[vec![format!("Tracked {}", console::counted(frames as usize, "frame"))], losses].concat().join("; "),
    );
    Ok(())
}
