//! Path arithmetic that does not touch the disk.

use std::path::{Component, Path, PathBuf};

/// `base/relative` with `.` and `..` worked out, as Go's `filepath.Clean` does.
pub fn join(base: &Path, relative: impl AsRef<Path>) -> PathBuf {
    let mut joined = PathBuf::with_capacity(base.as_os_str().len() + 1 + relative.as_ref().as_os_str().len());
    joined.push(base);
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
    if let Some(below) = below(base, path)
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

/// As [`Path::strip_prefix`], for clean paths. None also if the rest is not UTF-8.
pub fn below<'a>(directory: &Path, path: &'a Path) -> Option<&'a str> {
    let rest =
        is_within(path, directory).then(|| &path.as_os_str().as_encoded_bytes()[directory.as_os_str().len()..])?;
    Some(std::str::from_utf8(rest).ok()?.trim_start_matches(std::path::is_separator))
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
    let last = path.as_os_str().as_encoded_bytes().rsplit(|byte| std::path::is_separator(char::from(*byte))).next();
    match last {
        // Working out components is slow, and only these need it.
        None | Some(b"" | b"." | b"..") => path.file_name().and_then(|name| name.to_str()).unwrap_or(""),
        Some(name) => std::str::from_utf8(name).unwrap_or(""),
    }
}

/// The name up to its first dot: `values` for `values.yaml.gotmpl`.
pub fn bare_name(path: &Path) -> &str {
    name(path).split('.').next().unwrap_or_default()
}

/// As [`Path::extension`], and several times faster.
pub fn extension(path: &Path) -> Option<&str> {
    let name = name(path);
    let dot = name.bytes().rposition(|byte| byte == b'.').filter(|position| *position > 0)?;
    Some(&name[dot + 1..])
}

/// The directory that holds `path`. A root is its own parent.
pub fn parent(path: &Path) -> &Path {
    // Working out components is slow, and a clean path in UTF-8 needs none.
    if cfg!(unix)
        && let Some(text) = path.to_str()
        && let Some(slash) = memchr::memrchr(b'/', text.as_bytes()).filter(|slash| *slash > 0)
        && !matches!(&text[slash..], "/" | "/.")
        && !text[..slash].ends_with(['/', '.'])
    {
        return Path::new(&text[..slash]);
    }
    path.parent().unwrap_or(path)
}

/// Those of the sorted paths that lie in `directory`, at any depth.
pub fn all_within<'a>(directory: &Path, sorted: &'a [PathBuf]) -> &'a [PathBuf] {
    all_within_by(directory, sorted, PathBuf::as_path)
}

/// Like [`all_within`], for items that are sorted by their paths.
pub fn all_within_by<'a, T>(directory: &Path, sorted: &'a [T], path_of: impl Fn(&T) -> &Path) -> &'a [T] {
    let rest = &sorted[sorted.partition_point(|item| path_of(item) < directory)..];
    &rest[..rest.partition_point(|item| path_of(item).starts_with(directory))]
}

/// Each relative path that `path` ends with, from the empty one to the longest.
pub fn tails(path: &Path) -> impl Iterator<Item = &Path> {
    path.ancestors().filter_map(|above| path.strip_prefix(above).ok())
}

/// Each run of files that lie side by side, with their directory. A subdirectory may split a directory's files in two.
pub fn runs_of_siblings(files: &[PathBuf]) -> impl Iterator<Item = (&Path, &[PathBuf])> {
    let runs = files.chunk_by(|first, second| parent(first).as_os_str() == parent(second).as_os_str());
    runs.map(|siblings| (parent(&siblings[0]), siblings))
}

/// Whether this is a source file of Terraform or OpenTofu.
pub fn is_terraform_file(path: &Path) -> bool {
    matches!(extension(path), Some("tf" | "tofu"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parent_is_that_of_the_standard_library() {
        for text in ["", "/", "a", "/a", "/a/b", "a/b/", "a/b/.", "a/./b", "a//b", "a/..", "../a", "./a", "a./é"] {
            let path = Path::new(text);
            assert_eq!(parent(path).as_os_str(), path.parent().unwrap_or(path).as_os_str(), "{text}");
        }
    }
}
