//! Replaces a file so that a crash or a full disk leaves either the old one or the new one.
//!
//! Writing over a save destroys it before the new one is whole. So the new one is written beside it under a
//! temporary name, synced to disk, and renamed into place, which the file system does in one step.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

/// Fills a temporary file beside `path`, syncs it, and renames it over `path`.
pub(in crate::save) fn replace(
    path: &Path,
    fill: &mut dyn FnMut(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let old = match fs::metadata(path) {
        Ok(old) => Some(old),
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    match &old {
        // A pipe or a device has no contents to protect, and must not be renamed over.
        Some(old) if !old.is_file() => return fill(&mut File::options().write(true).open(path)?),
        Some(old) if old.permissions().readonly() => {
            return Err(io::Error::new(ErrorKind::PermissionDenied, "the file is read-only"));
        }
        _ => {}
    }

    let path = follow_links(path);
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // Made as any other file is, since tempfile's own would be readable by its owner alone.
    let create = |path: &Path| File::create_new(path);
    let (mut file, temporary) =
        tempfile::Builder::new().prefix(".sinew-").suffix(".tmp").make_in(folder, create)?.into_parts();
    if let Some(old) = old {
        // Some file systems have no permissions to set, and the save matters more.
        let _ = file.set_permissions(old.permissions());
    }
    fill(&mut file)?;
    file.sync_all()?;
    drop(file);
    temporary.persist(&path)?;
    sync_folder(folder)
}

/// The file that `path` leads to, whether or not it exists yet, so that a link stays a link.
fn follow_links(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..40 {
        let Ok(target) = fs::read_link(&path) else { break };
        path.pop();
        path.push(target);
    }
    path
}

/// Makes the rename durable. Windows and some network file systems cannot sync a folder.
fn sync_folder(folder: &Path) -> io::Result<()> {
    let Ok(folder) = File::open(folder) else { return Ok(()) };
    folder.sync_all().or_else(|error| match error.kind() {
        ErrorKind::InvalidInput | ErrorKind::Unsupported | ErrorKind::PermissionDenied => Ok(()),
        _ => Err(error),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_disk_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("game.sav");
        replace(&path, &mut |out| out.write_all(b"old")).unwrap();
        let error = replace(&path, &mut |out| {
            out.write_all(b"half of the n")?;
            assert_eq!(fs::read(&path)?, b"old");
            Err(ErrorKind::StorageFull.into())
        });
        assert_eq!(error.unwrap_err().kind(), ErrorKind::StorageFull);
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[cfg(unix)]
    #[test]
    fn links_and_permissions_survive() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let folder = tempfile::tempdir().unwrap();
        let (link, real) = (folder.path().join("link"), folder.path().join("real"));
        symlink("real", &link).unwrap();
        replace(&link, &mut |out| out.write_all(b"one")).unwrap();
        let ordinary = File::create(folder.path().join("ordinary")).unwrap();
        assert_eq!(fs::metadata(&real).unwrap().permissions(), ordinary.metadata().unwrap().permissions());
        fs::set_permissions(&real, fs::Permissions::from_mode(0o600)).unwrap();
        replace(&link, &mut |out| out.write_all(b"two")).unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o600);

        fs::set_permissions(&real, fs::Permissions::from_mode(0o400)).unwrap();
        assert!(replace(&link, &mut |out| out.write_all(b"three")).is_err());
        assert_eq!(fs::read(&real).unwrap(), b"two");
    }
}
