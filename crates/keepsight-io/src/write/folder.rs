//! Taking a folder for output without harming anything that keepsight did not write.

use crate::error::{About, FileError, Result};
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

/// What one kind of output consists of.
pub struct Contents {
    /// A hidden file that says that the rest is keepsight's. It is there from the start, so a killed run has it too.
    pub marker: &'static str,
    pub files: &'static [&'static str],
    /// Folders of files that are named by a number, each with those files' extension.
    pub numbered: &'static [(&'static str, &'static str)],
}

/// An output folder, locked against other runs for as long as this lives.
#[derive(Debug)]
pub struct OutputFolder {
    root: PathBuf,
    _lock: File,
}

impl OutputFolder {
    /// Creates `root`, or clears an earlier output of this kind out of it. Other files in it are left alone.
    pub fn claim(root: &Path, contents: &Contents) -> Result<Self> {
        let marker = root.join(contents.marker);
        let names = contents.files.iter().chain(contents.numbered.iter().map(|(folder, _)| folder));
        if !marker.exists()
            && let Some(taken) = names.map(|name| root.join(name)).find(|path| path.symlink_metadata().is_ok())
        {
            return Err(FileError::new(&taken, "is in the way, and keepsight did not write it; choose another --out"));
        }
        fs::create_dir_all(root).map_err(|error| format!("{error}; choose another --out")).about(root)?;
        let lock = File::options().create(true).append(true).open(&marker).about(&marker)?;
        // Any other failure means a file system without locks, which is no reason to refuse it.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(FileError::new(root, "is being written by another run; wait for it, or choose another --out"));
        }

        for path in contents.files.iter().map(|name| root.join(name)).filter(|path| path.symlink_metadata().is_ok()) {
            fs::remove_file(&path).about(&path)?;
        }
        for &(name, extension) in contents.numbered {
            let folder = root.join(name);
            if folder.is_dir() {
                clear_numbered(&folder, extension).about(&folder)?;
            }
        }
        Ok(Self { root: root.into(), _lock: lock })
    }

    /// Creates one of its files, and the folder that holds it.
    pub fn create(&self, name: &str) -> Result<OutputFile> {
        let path = self.root.join(name);
        let folder = path.with_file_name("");
        fs::create_dir_all(&folder).about(&folder)?;
        Ok(OutputFile { file: File::create(&path).about(&path)?, path, length: 0 })
    }

    /// Writes one of its files whole, or not at all.
    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let mut file = self.create(name)?;
        file.append(bytes).inspect_err(|_| drop(fs::remove_file(&file.path)))
    }
}

fn clear_numbered(folder: &Path, extension: &str) -> std::io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let is_numbered = path.file_stem().is_some_and(|stem| stem.as_encoded_bytes().iter().all(u8::is_ascii_digit));
        if is_numbered && path.extension().is_some_and(|found| found == extension) {
            fs::remove_file(path)?;
        }
    }
    // This fails, as it should, if the user keeps files of their own there.
    drop(fs::remove_dir(folder));
    Ok(())
}

/// A file that grows by whole records.
#[derive(Debug)]
pub struct OutputFile {
    file: File,
    path: PathBuf,
    length: u64,
}

impl OutputFile {
    /// Adds a record. If the disk fills, the part that was written is taken back.
    pub fn append(&mut self, record: &[u8]) -> Result<()> {
        let written = std::io::Write::write_all(&mut self.file, record);
        written.inspect_err(|_| drop(self.file.set_len(self.length))).about(&self.path)?;
        self.length += record.len() as u64;
        Ok(())
    }
}

/// Refuses to replace a file of the user's. keepsight's own have `signature` near their start.
pub fn check_replaceable(path: &Path, signature: &str) -> std::result::Result<(), FileError> {
    let mut start = Vec::new();
    if let Ok(file) = File::open(path) {
        std::io::Read::read_to_end(&mut std::io::Read::take(file, 512), &mut start).about(path)?;
    }
    let is_own = start.is_empty() || String::from_utf8_lossy(&start).contains(signature);
    is_own.then_some(()).ok_or("is in the way, and keepsight did not write it; choose another name").about(path)
}
