//! `keepsight._core`: conversion only. Settings cross as JSON, and the package's Python half gives it all names and types.

mod convert;
mod frames;
mod jobs;
mod naming;
mod tracking;

#[pyo3::pymodule]
mod _core {
    #[pymodule_export]
    use crate::frames::{Frame, Intake, Recording, Simulation, amended, look_at};
    #[pymodule_export]
    use crate::jobs::{defaults, demo, identify, info, main, read_settings, track};
    #[pymodule_export]
    use crate::naming::{Describer, Identifier, Library};
    #[pymodule_export]
    use crate::tracking::{Jcsd, Model, Tracker};
}
