//! From the paths that a user gives to the inputs to import.

use std::path::{Path, PathBuf};

use strum::VariantNames;
use walkdir::{DirEntry, WalkDir};

use crate::{Input, Kind, read::archive::is_record_name};

/// Why there is nothing to import.
#[derive(Debug, thiserror::Error)]
pub enum DiscoverError {
    /// A path cannot be read.
    #[error(transparent)]
    Unreadable(#[from] walkdir::Error),
    /// A folder's name is not a kind. Passing over it could silently lose an authority's list.
    #[error("{} is not named for a kind of feed; the kinds are {}", .0.display(), Kind::VARIANTS.join(", "))]
    UnknownKind(PathBuf),
    /// No file was found.
    #[error("{} holds no feed files", .0.display())]
    Empty(PathBuf),
    /// No kind's folder with files was found.
    #[error("{} has no folder of feed files named for a kind, such as cisa/", .0.display())]
    NoKinds(PathBuf),
}

/// The inputs in a directory that has one folder for each kind, in the order to import them.
pub fn inputs_in_directory(directory: &Path) -> Result<Vec<(Kind, Input)>, DiscoverError> {
    let mut inputs = Vec::new();
    for entry in visible(WalkDir::new(directory).max_depth(1)) {
        let entry = entry?;
        if entry.depth() == 1 && entry.file_type().is_dir() {
            let kind = entry.file_name().to_string_lossy().parse();
            let kind = kind.map_err(|_| DiscoverError::UnknownKind(entry.path().to_owned()))?;
            inputs.extend(inputs_under(kind, entry.path())?.into_iter().map(|input| (kind, input)));
        }
    }
    inputs.sort_by_key(|(kind, _)| *kind);
    if inputs.is_empty() { Err(DiscoverError::NoKinds(directory.to_owned())) } else { Ok(inputs) }
}

/// The inputs at a path, which is a file or a folder of files of one kind.
pub fn inputs_of_kind(kind: Kind, path: &Path) -> Result<Vec<Input>, DiscoverError> {
    let inputs = inputs_under(kind, path)?;
    if inputs.is_empty() { Err(DiscoverError::Empty(path.to_owned())) } else { Ok(inputs) }
}

fn inputs_under(kind: Kind, path: &Path) -> Result<Vec<Input>, DiscoverError> {
    // A checkout of the CVE list keeps its records here, and other things beside it.
    let records = path.join("cves");
    let path = if kind == Kind::Cve && records.is_dir() { &records } else { path };
    let (mut inputs, mut single_records) = (Vec::new(), Vec::new());
    for entry in visible(WalkDir::new(path)) {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_ascii_lowercase();
        let is_named_by_user = entry.depth() == 0;
        let is_data = !is_not_data(&name) && (kind != Kind::Nmap || name.contains(".nse"));
        if entry.file_type().is_dir() || !is_named_by_user && !is_data {
            continue;
        }
        if kind == Kind::Cve && !is_named_by_user && is_record_name(&name) {
            single_records.push(entry.into_path());
        } else {
            inputs.push(Input::File(entry.into_path()));
        }
    }
    if !single_records.is_empty() {
        inputs.push(Input::Folder { path: path.to_owned(), files: single_records });
    }
    Ok(inputs)
}

fn visible(walk: WalkDir) -> impl Iterator<Item = Result<DirEntry, walkdir::Error>> {
    let is_hidden = |entry: &DirEntry| {
        entry.depth() > 0 && entry.file_name().to_string_lossy().starts_with('.')
    };
    walk.follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(move |entry| !is_hidden(entry))
}

/// What publishers keep beside their feeds.
fn is_not_data(name: &str) -> bool {
    ["readme", "license", "licence", "delta.json", "deltalog.json", "recent_activities.json"]
        .iter()
        .any(|start| name.starts_with(start))
}
