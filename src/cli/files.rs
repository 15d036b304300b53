//! Writes files so that each appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

/// A link, unlike a rename, fails if something is there.
pub fn create(path: &Path, text: &str) -> io::Result<()> {
    through_draft(path, text.as_bytes(), |draft| fs::hard_link(draft, path))
}

/// Creates or replaces. A link that is there is replaced, not followed.
pub fn write(path: &Path, text: &str) -> io::Result<()> {
    through_draft(path, text.as_bytes(), |draft| fs::rename(draft, path))
}

/// Keeps the file's permissions.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let permissions = fs::metadata(path)?.permissions();
    through_draft(path, bytes, |draft| fs::set_permissions(draft, permissions).and_then(|()| fs::rename(draft, path)))
}

fn through_draft(path: &Path, bytes: &[u8], publish: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
    let draft = path.with_extension(format!("{}.tmp", std::process::id()));
    let mut file = File::create_new(&draft)?;
    let written = file.write_all(bytes).and_then(|()| file.sync_all());
    drop(file);
    let published = written.and_then(|()| publish(&draft));
    published.and(if draft.exists() { fs::remove_file(&draft) } else { Ok(()) })
}
