//! Writes the files of a project. A reader sees the old file or the new one, whole.

use std::borrow::Cow;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// Linux gives up after as many (`MAXSYMLINKS` in include/linux/namei.h).
const MAX_LINKS: usize = 40;

/// Creates or replaces the file at `path`, whose directory must exist. `root` is the real path of the project.
///
/// A file that is there keeps its mode, its owner and its line ends. A link stays, and the file that it leads
/// to is written. Nothing is written outside the project or in `.git`, whatever links lead there.
pub fn replace(root: &Path, path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = destination(root, path)?;
    let temporary = match fs::metadata(&path) {
        Ok(old) if old.is_file() => temporary_beside(&path, &with_line_ends_of(&fs::read(&path)?, bytes), Some(&old))?,
        Ok(_) => return Err(io::Error::other("it is not a regular file")),
        Err(error) if error.kind() == io::ErrorKind::NotFound => temporary_beside(&path, bytes, None)?,
        Err(error) => return Err(error),
    };
    temporary.persist(&path).map(drop).map_err(|failure| failure.error)
}

/// Like [`replace`], but fails with [`io::ErrorKind::AlreadyExists`] if the file is there.
pub fn create(root: &Path, path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = destination(root, path)?;
    temporary_beside(&path, bytes, None)?.persist_noclobber(&path).map(drop).map_err(|failure| failure.error)
}

/// The real path of the file that `path` stands for, which need not exist.
fn destination(root: &Path, path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_path_buf();
    for _ in 0..MAX_LINKS {
        let Some((directory, name)) = path.parent().zip(path.file_name()) else {
            return Err(io::Error::other("it is not a regular file"));
        };
        let directory = directory.canonicalize()?;
        let real = directory.join(name);
        if real.is_symlink() {
            path = directory.join(real.read_link()?);
            continue;
        }
        let inside = real.strip_prefix(root).map_err(|_| io::Error::other("it leads outside the project"))?;
        if inside.iter().any(|part| part.eq_ignore_ascii_case(".git")) {
            return Err(io::Error::other("it leads into .git"));
        }
        return Ok(real);
    }
    Err(io::Error::other("its links lead in a circle"))
}

/// Gives `new` Windows line ends if `old` has only those, and `new` has none yet.
fn with_line_ends_of<'a>(old: &[u8], new: &'a [u8]) -> Cow<'a, [u8]> {
    let mut old_breaks = memchr::memchr_iter(b'\n', old).peekable();
    let is_crlf = old_breaks.peek().is_some() && old_breaks.all(|at| old[..at].ends_with(b"\r"));
    if !is_crlf || new.contains(&b'\r') {
        return Cow::Borrowed(new);
    }
    let lines: Vec<&[u8]> = new.split(|&byte| byte == b'\n').collect();
    Cow::Owned(lines.join(b"\r\n".as_slice()))
}

/// The temporary file is removed when it is dropped. No deployer takes its name for a manifest's.
fn temporary_beside(path: &Path, bytes: &[u8], old: Option<&fs::Metadata>) -> io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".seaworthy-").suffix(".tmp");
    // A new file gets what the umask leaves. One that replaces another stays private until it has that one's mode.
    #[cfg(unix)]
    if old.is_none() {
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    }
    let mut temporary = builder.tempfile_in(crate::base::source::path::parent(path))?;
    temporary.write_all(bytes)?;
    if let Some(old) = old {
        // A change of owner clears the set-user-ID bit, so the mode comes second.
        #[cfg(unix)]
        copy_owner(old, temporary.as_file())?;
        temporary.as_file().set_permissions(old.permissions())?;
    }
    temporary.as_file().sync_all()?;
    Ok(temporary)
}

#[cfg(unix)]
fn copy_owner(old: &fs::Metadata, file: &fs::File) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, fchown};

    let new = file.metadata()?;
    if new.uid() == old.uid() && new.gid() == old.gid() {
        return Ok(());
    }
    fchown(file, Some(old.uid()), Some(old.gid()))
        .map_err(|error| io::Error::new(error.kind(), format!("its owner cannot be kept: {error}")))
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};

    use super::*;

    /// An empty project, in a directory that has room for files outside it.
    fn project() -> (tempfile::TempDir, PathBuf) {
        let top = tempfile::tempdir().unwrap();
        let root = top.path().canonicalize().unwrap().join("project");
        fs::create_dir(&root).unwrap();
        (top, root)
    }

    fn entries(directory: &Path) -> usize {
        fs::read_dir(directory).unwrap().count()
    }

    #[test]
    fn the_link_the_mode_the_owner_and_the_line_ends_stay() {
        let (_top, root) = project();
        let real = root.join("real");
        fs::write(&real, "a\r\n").unwrap();
        fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
        if real.metadata().unwrap().uid() == 0 {
            chown(&real, Some(1234), Some(4321)).unwrap();
        }
        let old = real.metadata().unwrap();
        symlink("real", root.join("link")).unwrap();

        replace(&root, &root.join("link"), b"b\nc\n").unwrap();

        let new = real.metadata().unwrap();
        assert!(root.join("link").is_symlink());
        assert_eq!(fs::read(&real).unwrap(), b"b\r\nc\r\n");
        assert_eq!((new.mode(), new.uid(), new.gid()), (old.mode(), old.uid(), old.gid()));
        assert_eq!(entries(&root), 2);
    }

    #[test]
    fn mixed_line_ends_are_not_made_uniform() {
        assert_eq!(&*with_line_ends_of(b"a\r\nb\n", b"c\n"), b"c\n");
        assert_eq!(&*with_line_ends_of(b"a\r\n", b"c\r\nd\n"), b"c\r\nd\n");
        assert_eq!(&*with_line_ends_of(b"", b"c\n"), b"c\n");
    }

    #[test]
    fn a_new_file_has_the_usual_mode_and_replaces_nothing() {
        let (_top, root) = project();
        fs::write(root.join("usual"), "").unwrap();
        create(&root, &root.join("new"), b"a").unwrap();
        assert_eq!(root.join("new").metadata().unwrap().mode(), root.join("usual").metadata().unwrap().mode());
        assert_eq!(create(&root, &root.join("new"), b"b").unwrap_err().kind(), io::ErrorKind::AlreadyExists);
        assert_eq!(fs::read(root.join("new")).unwrap(), b"a");
        assert_eq!(entries(&root), 2);
    }

    #[test]
    fn no_link_leads_a_write_out_of_the_project() {
        let (top, root) = project();
        fs::write(top.path().join("outside"), "kept").unwrap();
        fs::create_dir(root.join(".git")).unwrap();
        let links = [("file", "../outside"), ("dangling", "../new"), ("up", ".."), ("git", ".git/x"), ("loop", "loop")];
        for (name, target) in links {
            symlink(target, root.join(name)).unwrap();
        }
        for name in ["file", "dangling", "up/outside", "git", "loop"] {
            assert!(replace(&root, &root.join(name), b"lost").is_err(), "{name}");
        }
        assert_eq!(fs::read(top.path().join("outside")).unwrap(), b"kept");
        assert_eq!((entries(top.path()), entries(&root.join(".git"))), (2, 0));
    }
}
