//! Reads tar archives that nobody vouches for.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Read};
#[cfg(unix)]
use std::os::unix::fs::symlink;
#[cfg(windows)]
use std::os::windows::fs::symlink_file as symlink;
use std::path::{Path, PathBuf};

use flate2::read::MultiGzDecoder;

use crate::base::source::path;

const MAX_UNPACKED_BYTES: u64 = 1 << 30;
/// Helm's own limit on the size of an unpacked chart.
const MAX_CHART_BYTES: u64 = 100 << 20;
const MAX_ENTRIES: usize = 200_000;
const MAX_DEPTH: usize = 100;
/// Names that are not unpacked. No build reads them, and in a vendor directory they would change what git keeps.
const LEFT_OUT: [&str; 3] = [".git", ".gitignore", ".gitattributes"];

/// What to do with the directory that holds all of an archive.
#[derive(Clone, Copy)]
pub enum Top {
    Keep,
    Drop,
}

/// Refuses what is not a packaged chart, such as the login page of a proxy.
pub fn check_chart(bytes: &[u8]) -> Result<(), String> {
    let mut is_chart = false;
    visit(MultiGzDecoder::new(bytes), MAX_CHART_BYTES, |steps, _| {
        is_chart |= matches!(steps, [_, "Chart.yaml"]);
        Ok(())
    })?;
    if is_chart { Ok(()) } else { Err("it is not a chart: the archive has no Chart.yaml".to_owned()) }
}

/// An artifact's layer is a tar archive, gzipped or not.
pub fn unpack_layer(bytes: &[u8], directory: &Path, top: Top) -> Result<(), String> {
    if bytes.starts_with(&[0x1f, 0x8b]) {
        unpack(MultiGzDecoder::new(bytes), directory, top)
    } else {
        unpack(bytes, directory, top)
    }
}

/// Unpacks into `directory`, which is a real path and empty. Only plain files, and links that stay inside it, are made.
pub fn unpack(tar: impl Read, directory: &Path, top: Top) -> Result<(), String> {
    let mut links: BTreeMap<PathBuf, PathBuf> = BTreeMap::new();
    visit(tar, MAX_UNPACKED_BYTES, |steps, entry| {
        let steps = steps.get(usize::from(matches!(top, Top::Drop))..).unwrap_or_default();
        let path = steps.iter().fold(directory.to_path_buf(), |path, step| path.join(step));
        if steps.is_empty() || steps.iter().any(|step| LEFT_OUT.iter().any(|name| step.eq_ignore_ascii_case(name))) {
            return Ok(());
        }
        let kind = entry.header().entry_type();
        if kind.is_symlink() {
            links.extend(entry.link_name()?.map(|target| (path, target.into_owned())));
        } else if kind.is_file() {
            fs::create_dir_all(path::parent(&path))?;
            io::copy(entry, &mut fs::File::create(path)?)?;
        }
        Ok(())
    })?;
    add_links(directory, &links).map_err(|error| format!("the archive's links cannot be made: {error}"))
}

/// Links come last and get their directories first, so that nothing is ever written through one.
fn add_links(directory: &Path, links: &BTreeMap<PathBuf, PathBuf>) -> io::Result<()> {
    for link in links.keys() {
        fs::create_dir_all(path::parent(link))?;
    }
    let mut made = Vec::new();
    for (link, target) in links {
        if target.is_relative() && symlink(target, link).is_ok() {
            made.push(link);
        }
    }
    // One link may lead through another, so all are judged before any is removed.
    made.retain(|link| !link.canonicalize().is_ok_and(|real| real.starts_with(directory)));
    for escaping in made {
        fs::remove_file(escaping)?;
    }
    Ok(())
}

/// Calls `each` for every entry, with the components of its path. At most `max_bytes` are read.
fn visit<R: Read>(
    tar: R,
    max_bytes: u64,
    each: impl FnMut(&[&str], &mut tar::Entry<io::Take<R>>) -> io::Result<()>,
) -> Result<(), String> {
    let mut archive = tar::Archive::new(tar.take(max_bytes));
    let result = visit_entries(&mut archive, max_bytes, each);
    if archive.into_inner().limit() == 0 { Err(too_large(max_bytes)) } else { result }
}

fn visit_entries<R: Read>(
    archive: &mut tar::Archive<R>,
    max_bytes: u64,
    mut each: impl FnMut(&[&str], &mut tar::Entry<R>) -> io::Result<()>,
) -> Result<(), String> {
    for (index, entry) in archive.entries().map_err(broken)?.enumerate() {
        let mut entry = entry.map_err(broken)?;
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let steps: Vec<&str> = name.split(['/', '\\']).filter(|step| !matches!(*step, "" | ".")).collect();
        if name.starts_with(['/', '\\']) || steps.contains(&"..") || (cfg!(windows) && name.contains(':')) {
            return Err(format!("the archive holds {name}, which lies outside its directory"));
        }
        if entry.size() > max_bytes {
            return Err(too_large(max_bytes));
        }
        if index >= MAX_ENTRIES || steps.len() > MAX_DEPTH {
            return Err(format!(
                "the archive holds more than {MAX_ENTRIES} files, or more than {MAX_DEPTH} directories inside each other"
            ));
        }
        each(&steps, &mut entry).map_err(broken)?;
    }
    Ok(())
}

fn broken(error: io::Error) -> String {
    format!("the archive cannot be unpacked: {}", error.to_string().lines().next().unwrap_or_default())
}

fn too_large(max_bytes: u64) -> String {
    format!("the archive unpacks to more than {} MiB", max_bytes >> 20)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_long_archive_of_small_files_is_cut_off() {
        let mut header = tar::Header::new_gnu();
        header.set_path("file").unwrap();
        header.set_size(512);
        header.set_cksum();
        let bytes = [header.as_bytes(), &[0; 512][..]].concat().repeat(2_000);
        let mut stream = &bytes[..];
        let result = super::visit(&mut stream, 1 << 20, |_, _| Ok(()));
        assert_eq!(result.unwrap_err(), "the archive unpacks to more than 1 MiB");
        assert_eq!(bytes.len() - stream.len(), 1 << 20);
    }
}
