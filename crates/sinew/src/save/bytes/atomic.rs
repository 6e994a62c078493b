//! Replaces a file so that a crash or a full disk leaves either the old one or the new one.
//!
//! Writing over a save destroys it before the new one is whole. So the new one is written beside it under a
//! temporary name, synced to disk, and renamed into place, which the file system does in one step.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

type WriteContents<'a> = &'a mut dyn FnMut(&mut dyn Write) -> io::Result<()>;

/// Fills a temporary file beside `path`, syncs it, and renames it over `path`. After an error, the old file
/// stands.
pub(crate) fn replace(path: &Path, fill: WriteContents<'_>) -> io::Result<()> {
    replace_with(path, fill, &File::sync_all)
}

fn replace_with(
    path: &Path,
    fill: WriteContents<'_>,
    sync: &dyn Fn(&File) -> io::Result<()>,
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
    let create = |path: &Path| create_like(path, old.as_ref());
    let (mut file, temporary) =
        tempfile::Builder::new().prefix(".sinew-").suffix(".tmp").make_in(folder, create)?.into_parts();
    fill(&mut file)?;
    sync(&file).or_else(|error| if cannot_sync(&error) { Ok(()) } else { Err(error) })?;
    drop(file);
    temporary.persist(&path)?;
    // This makes the rename durable. The new file is in place whatever happens, so a failure is no error.
    _ = File::open(folder).and_then(|folder| sync(&folder));
    Ok(())
}

/// Makes a file as any other is made, since tempfile's own would be readable by its owner alone. It gets the
/// owner, group and permissions of `old` as far as that is allowed: the save matters more than they do.
fn create_like(path: &Path, old: Option<&Metadata>) -> io::Result<File> {
    let Some(old) = old else { return File::create_new(path) };
    #[cfg(not(unix))]
    let file = File::create_new(path)?;
    #[cfg(unix)]
    let file = {
        use std::os::unix::fs::{MetadataExt, OpenOptionsExt, fchown};
        // Whoever opens it before its permissions are set could go on reading, so it starts no more open.
        let file = File::options().write(true).create_new(true).mode(old.mode() & 0o777).open(path)?;
        // Only root may give a file away, but anyone may give it to a group of theirs.
        _ = fchown(&file, None, Some(old.gid()));
        _ = fchown(&file, Some(old.uid()), None);
        file
    };
    _ = file.set_permissions(old.permissions());
    Ok(file)
}

/// Whether the file system has no sync at all, as some shared folders do not. Any other error means lost data.
fn cannot_sync(error: &io::Error) -> bool {
    /// The standard library gives this code of Apple's no kind.
    const APPLE_ENOTSUP: i32 = 45;
    matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported)
        || (cfg!(target_vendor = "apple") && error.raw_os_error() == Some(APPLE_ENOTSUP))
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

    #[test]
    fn a_failed_sync_is_an_error_exactly_if_the_old_file_stands() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("game.sav");
        for (of_folder, kind, stands) in [
            (false, ErrorKind::InvalidInput, "new"),
            (false, ErrorKind::Unsupported, "new"),
            (false, ErrorKind::StorageFull, "old"),
            (false, ErrorKind::Other, "old"),
            (true, ErrorKind::StorageFull, "new"),
            (true, ErrorKind::Other, "new"),
        ] {
            fs::write(&path, "old").unwrap();
            let sync =
                |file: &File| if file.metadata()?.is_dir() == of_folder { Err(kind.into()) } else { Ok(()) };
            let outcome = replace_with(&path, &mut |out| out.write_all(b"new"), &sync);
            assert_eq!(
                (fs::read_to_string(&path).unwrap().as_str(), outcome.is_ok()),
                (stands, stands == "new")
            );
            assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
        }
    }

    #[cfg(unix)]
    #[test]
    fn the_owner_and_group_survive() {
        use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("game.sav");
        let rights = || fs::metadata(&path).map(|about| (about.uid(), about.gid(), about.mode())).unwrap();
        fs::write(&path, "old").unwrap();
        // Only root can do this. For anyone else the file stays their own.
        _ = chown(&path, Some(1234), Some(5678));
        fs::set_permissions(&path, fs::Permissions::from_mode(0o666)).unwrap();
        let before = rights();
        replace(&path, &mut |out| out.write_all(b"new")).unwrap();
        assert_eq!((rights(), fs::read(&path).unwrap()), (before, b"new".to_vec()));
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
