//! What the user sees while a command runs, and when it ends.

use anyhow::Context;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use keepsight::Summary;
use std::io::Write;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

/// A line on standard error. A closed stream is no reason to stop the work.
pub fn note(line: &str) {
    drop(writeln!(std::io::stderr(), "{line}"));
}

pub fn warn(input: &Path, warnings: &[String]) {
    warnings.iter().for_each(|warning| note(&format!("warning: {}: {warning}", input.display())));
}

/// From now on Ctrl-C does not end the program. The function given breaks if it was pressed since the last break.
pub fn catch_interrupts() -> impl Fn() -> ControlFlow<()> {
    static PRESSED: AtomicBool = AtomicBool::new(false);
    // This fails if the host program has a handler of its own, which then keeps the signal.
    drop(ctrlc::set_handler(|| PRESSED.store(true, Ordering::Relaxed)));
    || if PRESSED.swap(false, Ordering::Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}

/// A line of a result that exists only on standard output, so a failure to write it must be told.
pub fn emit(line: &impl std::fmt::Display) -> anyhow::Result<()> {
    writeln!(std::io::stdout(), "{line}").context("standard output")
}

/// A line on standard output, about results that are safe in files.
pub fn report(line: &str) {
    drop(writeln!(std::io::stdout(), "{line}"));
}

/// A bar on standard error, if that is a terminal. It clears itself when dropped.
pub fn progress_bar(frames: usize) -> anyhow::Result<ProgressBar> {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} frames, {eta} left  {msg}")?;
    Ok(ProgressBar::new(frames as u64).with_style(style).with_finish(ProgressFinish::AndClear))
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn closing_summary(summary: &Summary) {
    let (objects, frames) = (counted(summary.objects.len(), "object"), counted(summary.frames as usize, "frame"));
    report(&format!("{objects} in {frames}, {:.1} ms of tracking a frame", summary.mean_compute_ms));
    if !summary.objects.is_empty() {
        report("   id  size (cm)           from frame  tracked  at the end");
    }
    for object in &summary.objects {
        let (id, first, [x, y, z]) = (object.id, object.first_frame, object.size.map(|metres| 100.0 * metres));
        let share = 100 * object.frames_tracked / (summary.frames - first);
        let state =
            object.merged_into.map_or(format!("{:?}", object.state).to_lowercase(), |whole| format!("part of {whole}"));
        let name = object.name.as_ref().map(|name| format!(", {name:?}")).unwrap_or_default();
        report(&format!("{id:5}  {x:4.1} x {y:4.1} x {z:4.1}  {first:10}  {share:6}%  {state}{name}"));
    }
}

pub fn where_to_look(out: &Path, has_report: bool) {
    let page = has_report.then(|| format!("; open {}", out.join("report.html").display()));
    report(&format!("Results are in {}{}", out.display(), page.unwrap_or_default()));
}
