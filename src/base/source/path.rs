//! Path arithmetic that does not touch the disk.

use std::path::{Component, Path, PathBuf};

/// `base/relative` with `.` and `..` worked out, as Go's `filepath.Clean` does.
pub fn join(base: &Path, relative: impl AsRef<Path>) -> PathBuf {
    let mut joined = base.to_path_buf();
    for component in relative.as_ref().components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => {
                joined.pop();
            }
            other => joined.push(other),
        }
    }
    joined
}

/// The way from the directory `base` to `path`, with forward slashes. Both must be absolute.
pub fn relative(base: &Path, path: &Path) -> String {
    if let Some(below) =
        path.to_str().zip(base.to_str()).and_then(|(path, base)| path.strip_prefix(base)?.strip_prefix('/'))
        && cfg!(unix)
        && !below.is_empty()
        && !below.ends_with('/')
    {
        return below.to_owned();
    }
    let shared = base.components().zip(path.components()).take_while(|(a, b)| a == b).count();
    let up = base.components().skip(shared).map(|_| "..".into());
    let down = path.components().skip(shared).map(|part| part.as_os_str().to_string_lossy());
    let parts: Vec<_> = up.chain(down).collect();
    if parts.is_empty() { ".".to_owned() } else { parts.join("/") }
}

/// As [`Path::starts_with`], for clean paths. Comparing bytes is several times faster than comparing components.
pub fn is_within(path: &Path, directory: &Path) -> bool {
    let directory = directory.as_os_str().as_encoded_bytes();
    let is_separator = |byte: &u8| std::path::is_separator(char::from(*byte));
    let rest = path.as_os_str().as_encoded_bytes().strip_prefix(directory);
    rest.is_some_and(|rest| rest.first().is_none_or(is_separator) || directory.last().is_none_or(is_separator))
}

/// The last component, or "" if there is none or it is not UTF-8.
pub fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or("")
}

/// The directory that holds `path`. A root is its own parent.
pub fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// Whether this is a source file of Terraform or OpenTofu.
pub fn is_terraform_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "tf" || extension == "tofu")
}
