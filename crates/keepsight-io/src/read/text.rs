use crate::error::{About, FileError};
use std::path::Path;

/// A text file as an editor saved it: UTF-8, or whatever its byte order mark says.
pub fn read_text(path: &Path) -> Result<String, FileError> {
    Ok(encoding_rs::UTF_8.decode(&std::fs::read(path).about(path)?).0.into_owned())
}

/// The numbered lines that hold more than a `#` comment, without the comment.
pub fn content_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = text.lines().map(|line| line.split('#').next().unwrap_or_default().trim());
    (1..).zip(lines).filter(|(_, line)| !line.is_empty())
}
