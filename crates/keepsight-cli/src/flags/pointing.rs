//! The flags that say which objects are meant.

use clap::Args;
use keepsight::{Focus, Pick, Workspace};

#[derive(Args)]
#[command(next_help_heading = "Pointing")]
pub struct Pointing {
    /// Take only the object at this pixel of the first frame; `track` takes several
    #[arg(long, value_name = "X,Y", value_parser = |text: &str| pixels(text).map(Pick::Point))]
    init_point: Vec<Pick>,
    /// Take only the object in this box of the first frame; `track` takes several
    #[arg(long, value_name = "LEFT,TOP,RIGHT,BOTTOM", value_parser = |text: &str| pixels(text).map(Pick::Box))]
    init_box: Vec<Pick>,
    /// Find objects only in this box of the world frame, in metres
    #[arg(long, value_name = "X0,Y0,Z0,X1,Y1,Z1", allow_hyphen_values = true, value_parser = workspace)]
    pub workspace: Option<Workspace>,
}

impl Pointing {
    /// The points, and then the boxes.
    pub fn picks(&self) -> Vec<Pick> {
        [&self.init_point[..], &self.init_box].concat()
    }

    pub fn focus(&self) -> anyhow::Result<Focus> {
        let picks = self.picks();
        anyhow::ensure!(picks.len() < 2, "this command takes one object; give one --init-point or --init-box");
        Ok(Focus { pick: picks.first().copied(), workspace: self.workspace })
    }
}

fn numbers<const N: usize>(text: &str) -> Result<[f64; N], String> {
    let numbers = text.split(',').map(|part| part.trim().parse().ok().filter(|number: &f64| number.is_finite()));
    let numbers = numbers.collect::<Option<Vec<_>>>().and_then(|numbers| numbers.try_into().ok());
    numbers.ok_or_else(|| format!("write {N} numbers with commas between"))
}

/// Detectors give fractions of a pixel, and boxes that start just outside the image.
fn pixels<const N: usize>(text: &str) -> Result<[usize; N], String> {
    Ok(numbers(text)?.map(|number| number.round() as usize))
}

pub fn workspace(text: &str) -> Result<Workspace, String> {
    Ok(numbers(text)?.try_into()?)
}
