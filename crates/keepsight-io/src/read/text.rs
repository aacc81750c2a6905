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

/// A calibration or settings file. Anything long was given by mistake, and is refused unread.
pub fn read_small_text(path: &Path) -> Result<String, FileError> {
    const MAX_BYTES: u64 = 32 << 20;
    if std::fs::metadata(path).about(path)?.len() > MAX_BYTES {
        return Err(FileError::new(path, "is far too long to be a calibration or settings"));
    }
    read_text(path)
}

/// Whether a file's extension is one of these, in any letter case.
pub fn ends_in(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|end| extensions.iter().any(|extension| end.eq_ignore_ascii_case(extension)))
}
