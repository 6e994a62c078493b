use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Context as _, bail, ensure};
use sinew::World;

use super::check::saved_components;
use crate::{Result, Stage, lock};

/// The file that a game resumes from and saves to. See [`PlayArgs::save_slot`](crate::PlayArgs::save_slot).
///
/// While it or a clone lives, no other game can claim the same file, so keep it for as long as you play.
#[derive(Clone, Debug)]
pub struct SaveSlot {
    path: PathBuf,
    resume: bool,
    progress: Arc<Mutex<Progress>>,
    _lock: Arc<Lock>,
}

#[derive(Debug)]
struct Progress {
    /// The file is another game's, and no copy of it has been kept yet.
    owes_backup: bool,
    /// The components that a later run will know when it resumes, and those already warned of.
    known: Option<BTreeSet<String>>,
}

impl SaveSlot {
    pub(crate) fn claim(path: &Path, resume: bool) -> Result<SaveSlot> {
        let names_folder = path.as_os_str().to_string_lossy().ends_with(std::path::is_separator);
        ensure!(!names_folder && !path.is_dir(), "it is a folder");
        ensure!(path.is_file() || !path.exists(), "it is not a regular file");
        if let Some(folder) = path.parent() {
            ensure!(!folder.is_file(), "{} is not a folder", folder.display());
            fs::create_dir_all(folder)?;
        }
        let lock = Lock::take(path.with_added_extension("lock"))?;
        let exists = path.try_exists()?;
        let progress = Arc::new(Mutex::new(Progress { owes_backup: exists && !resume, known: None }));
        Ok(SaveSlot { path: path.to_owned(), resume: resume && exists, progress, _lock: Arc::new(lock) })
    }

    /// The file to write.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The file to read, if it existed at the start and the player did not ask for `--new`.
    pub fn resume_from(&self) -> Option<&Path> {
        self.resume.then_some(&self.path)
    }

    /// Replaces the new game on `stage` with the saved one, if there is one to resume, and says whether there
    /// was. Set up the new game first, systems and all: that is how the world knows the save's types.
    ///
    /// Either way it [checks](Stage::check_saving) that this game could be saved and resumed.
    pub fn resume(&self, stage: &mut Stage) -> Result<bool> {
        stage.check_saving()?;
        lock(&self.progress).known = Some(saved_components(&stage.world, 0));
        let Some(path) = self.resume_from() else { return Ok(false) };
        stage.world.load(path).context("cannot resume (the file is untouched; --new starts over)")?;
        Ok(true)
    }

    /// Saves `world`. If the player started over, the old file is first [kept](SaveSlot::keep_backup).
    ///
    /// A component that the world did not know at [`resume`](SaveSlot::resume) is saved too, with a warning
    /// that the next run needs it registered.
    pub fn save(&self, world: &World) -> Result {
        if lock(&self.progress).owes_backup {
            self.keep_backup()?;
        }
        world.save(&self.path)?;
        if let Some(known) = &mut lock(&self.progress).known {
            for name in saved_components(world, 1).into_iter().filter(|name| known.insert(name.clone())) {
                log::warn!("to resume this save, call world.register::<{name}>() at the start");
            }
        }
        Ok(())
    }

    /// Copies the file, if there is one, to the first free name of `FILE.bak`, `FILE.2.bak` and so on,
    /// and gives that name. Call it before starting over.
    pub fn keep_backup(&self) -> Result<Option<PathBuf>> {
        let copy = || -> io::Result<Option<PathBuf>> {
            if !self.path.try_exists()? {
                return Ok(None);
            }
            let mut backup = self.path.with_added_extension("bak");
            let mut number = 1;
            while backup.symlink_metadata().is_ok() {
                number += 1;
                backup = self.path.with_added_extension(number.to_string()).with_added_extension("bak");
            }
            fs::copy(&self.path, &backup)?;
            Ok(Some(backup))
        };
        let backup = copy().with_context(|| format!("cannot keep a copy of {}", self.path.display()))?;
        lock(&self.progress).owes_backup = false;
        Ok(backup)
    }
}

/// A lock on a file beside the save, since the save itself is replaced by each write. The system lets go
/// of it when the process dies, so one that is left behind blocks nobody.
#[derive(Debug)]
struct Lock {
    path: PathBuf,
    file: File,
}

impl Lock {
    fn take(path: PathBuf) -> Result<Lock> {
        loop {
            let file = File::options().create(true).append(true).read(true).open(&path)?;
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => bail!("it is open in another game"),
                // Its last holder removed it between our opening and our locking it.
                Ok(()) if is_unlinked(&file) => {}
                // A file system without locks is no reason not to play.
                Ok(()) | Err(TryLockError::Error(_)) => return Ok(Lock { path, file }),
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // One that holds anything is somebody's own file.
        if self.file.metadata().is_ok_and(|metadata| metadata.len() == 0) {
            let _ = fs::remove_file(&self.path);
        }
    }
}

#[cfg(unix)]
fn is_unlinked(file: &File) -> bool {
    file.metadata().is_ok_and(|metadata| std::os::unix::fs::MetadataExt::nlink(&metadata) == 0)
}

#[cfg(not(unix))]
fn is_unlinked(_file: &File) -> bool {
    false
}
