use std::fmt::Display;
use std::path::{Path, PathBuf};

/// A file or folder that could not be read or written.
#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct FileError {
    /// Which one.
    pub path: PathBuf,
    /// The cause and, where there is one, the mend.
    pub problem: String,
}

impl FileError {
    /// A problem with `path`.
    pub fn new(path: &Path, problem: impl Display) -> Self {
        Self { path: path.into(), problem: problem.to_string() }
    }
}

pub type Result<T> = std::result::Result<T, FileError>;

/// The outcome of work on bytes, whose file the caller knows. The problem reads on from that file's name.
pub type Parsed<T> = std::result::Result<T, String>;

/// Names the file that an error is about.
pub trait About<T> {
    fn about(self, path: &Path) -> Result<T>;
}

impl<T, E: Display> About<T> for std::result::Result<T, E> {
    fn about(self, path: &Path) -> Result<T> {
        self.map_err(|error| FileError::new(path, error))
    }
}
