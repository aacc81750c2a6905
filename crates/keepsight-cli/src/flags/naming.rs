//! The flags of `learn`, `identify`, `describe` and `library`.

use super::{Pointing, Reading, Unit, positive, within};
use clap::{Args, ValueEnum};
use keepsight::{FileError, IdentifyMethod, IdentifySettings, Settings};
use std::path::PathBuf;

#[derive(Args)]
pub struct Learn {
    /// The library file, which is created if need be
    pub library: PathBuf,
    /// Meshes (OBJ, PLY, STL, glTF) or recordings of one object; the first sets the model's frame
    #[arg(value_name = "SOURCE", required = true)]
    pub sources: Vec<PathBuf>,
    /// The object's name [default: the first source's]
    #[arg(long)]
    pub name: Option<String>,
    /// Replace an object of the same name
    #[arg(long)]
    pub replace: bool,
    /// The unit of the meshes [default: what their format or size makes plain]
    #[arg(long)]
    pub unit: Option<Unit>,
    /// The least angle between the views that are kept of a recording [default: 4.6]
    #[arg(long, value_name = "DEGREES", value_parser = positive)]
    pub spacing_deg: Option<f64>,
    #[command(flatten)]
    pub pointing: Pointing,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
pub struct Identify {
    /// A recording of one still object; its masks/ folder is used if it has one
    pub input: PathBuf,
    /// The library file
    #[arg(long, value_name = "FILE")]
    pub library: PathBuf,
    /// The folder for the results; an earlier result in it is replaced
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    /// Leave out report.html
    #[arg(long)]
    pub no_report: bool,
    /// Settings in TOML; the flags override it
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// How views are compared [default: verified]
    #[arg(long)]
    method: Option<MethodName>,
    /// How the paper's method combines views; it has no other way
    #[arg(long, value_parser = ["sir"])]
    filter: Option<String>,
    /// The probability at which it decides [default: 0.99]
    #[arg(long, value_name = "P", value_parser = probability)]
    confidence: Option<f32>,
    /// Particles of the paper's filter [default: one for every six stored views]
    #[arg(long, value_name = "N", value_parser = within(Settings::PARTICLES))]
    particles: Option<usize>,
    /// Chooses the random numbers of the paper's filter [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The next view keeps the camera's height
    #[arg(long)]
    fixed_height: bool,
    /// The next view's least and greatest distance from the object, in metres
    #[arg(long, value_name = "MIN:MAX", value_parser = distances)]
    range: Option<[f32; 2]>,
    /// Degrees, anticlockwise from the first view, in which the next view cannot be; may be repeated
    #[arg(long, value_name = "FROM:TO", value_parser = pair, allow_hyphen_values = true)]
    blocked_deg: Vec<[f32; 2]>,
    #[command(flatten)]
    pub pointing: Pointing,
    #[command(flatten)]
    pub reading: Reading,
}

impl Identify {
    pub fn settings(&self) -> anyhow::Result<IdentifySettings> {
        let file: Result<Option<IdentifySettings>, FileError> =
            self.config.as_deref().map(keepsight::read_settings).transpose();
        let mut settings = file?.unwrap_or_default();
        let by_filter = self.filter.as_ref().map(|_| IdentifyMethod::Pvhk);
        settings.method = self.method.map(Into::into).or(by_filter).unwrap_or(settings.method);
        anyhow::ensure!(
            by_filter.is_none_or(|method| method == settings.method),
            "--filter sir belongs to --method pvhk"
        );
        settings.confidence = self.confidence.unwrap_or(settings.confidence);
        settings.particles = self.particles.or(settings.particles);
        settings.seed = self.seed.unwrap_or(settings.seed);
        settings.reach.fixed_height |= self.fixed_height;
        settings.reach.range = self.range.or(settings.reach.range);
        settings.reach.blocked_deg.extend(&self.blocked_deg);
        settings.check().map_err(anyhow::Error::msg)?;
        Ok(settings)
    }
}

#[derive(Args)]
pub struct Describe {
    /// A recording of one object; its masks/ folder is used if it has one
    pub input: PathBuf,
    /// Whose descriptor to print
    #[arg(long, default_value = "verified")]
    pub method: MethodName,
    /// Also print each vertex and its temperature at three times
    #[arg(long)]
    pub heat: bool,
    #[command(flatten)]
    pub pointing: Pointing,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
pub struct Library {
    /// The library file
    pub library: PathBuf,
    /// Remove this object
    #[arg(long, value_name = "NAME", group = "action")]
    pub remove: Option<String>,
    /// Rename an object
    #[arg(long, num_args = 2, value_names = ["NAME", "NEW_NAME"], action = clap::ArgAction::Set, group = "action")]
    pub rename: Vec<String>,
    /// Print the paper's confusion matrix, a line of JSON for each stored view
    #[arg(long, group = "action")]
    pub confusion: bool,
    /// Write a page of the objects, and of which can be confused from where [default: LIBRARY's name with .html]
    #[arg(long, value_name = "FILE", group = "action")]
    pub report: Option<Option<PathBuf>>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum MethodName {
    /// Heat kernel and size, verified in depth and colour
    Verified,
    /// The paper's Partial View Heat Kernel
    Pvhk,
}

impl From<MethodName> for IdentifyMethod {
    fn from(name: MethodName) -> Self {
        match name {
            MethodName::Verified => Self::Verified,
            MethodName::Pvhk => Self::Pvhk,
        }
    }
}

fn probability(text: &str) -> Result<f32, String> {
    let confidence = text.parse().map_err(|_| "it must be a number")?;
    IdentifySettings { confidence, ..IdentifySettings::default() }.check().map(|()| confidence)
}

fn pair(text: &str) -> Result<[f32; 2], &'static str> {
    let number = |part: &str| part.trim().parse().ok().filter(|value: &f32| value.is_finite());
    text.split_once(':')
        .and_then(|(a, b)| Some([number(a)?, number(b)?]))
        .ok_or("write two numbers with a colon between")
}

fn distances(text: &str) -> Result<[f32; 2], String> {
    let (range, mut settings) = (pair(text)?, IdentifySettings::default());
    settings.reach.range = Some(range);
    settings.check().map(|()| range)
}
