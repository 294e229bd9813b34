//! The data folder: who owns it, and who may use it now.

use std::{
    fs::{self, DirBuilder, File},
    io,
    os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, chown},
    path::{Path, PathBuf},
};

use nix::unistd::{Uid, User};

/// A socket's whole path must fit in 104 bytes on macOS.
const MAX_PATH_BYTES: usize = 103 - "/postgres/.s.PGSQL.5432".len();

/// Keeps one process from starting the server while another stops it.
pub(super) fn wait_for_turn(home: &Path) -> io::Result<File> {
    let turn = File::create(home.join("turn.lock"))?;
    turn.lock()?;
    Ok(turn)
}

pub(super) fn unprivileged_user() -> io::Result<Option<User>> {
    if !Uid::effective().is_root() {
        return Ok(None);
    }
    let nobody = User::from_name("nobody")?;
    nobody.map(Some).ok_or_else(|| {
        io::Error::other("root runs Postgres as `nobody`, and there is no such user")
    })
}

pub(super) fn prepare_home(home: &Path, runs_as: Option<&User>) -> io::Result<PathBuf> {
    fs::create_dir_all(home)?;
    let home = home.canonicalize()?;
    if home.as_os_str().len() > MAX_PATH_BYTES {
        return Err(io::Error::other(format!(
            "a socket there needs a path of at most {MAX_PATH_BYTES} bytes"
        )));
    }
    let folder = home.join("postgres");
    DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
    let found = fs::symlink_metadata(&folder)?;
    let owners = [Some(Uid::effective()), runs_as.map(|user| user.uid)];
    if !found.is_dir() || !owners.contains(&Some(Uid::from_raw(found.uid()))) {
        return Err(io::Error::other("its `postgres` is a link, or belongs to another user"));
    }
    fs::set_permissions(&folder, fs::Permissions::from_mode(0o700))?;
    if let Some(user) = runs_as {
        let is_closed =
            |path: &&Path| fs::metadata(path).is_ok_and(|found| found.mode() & 0o001 == 0);
        if let Some(closed) = home.ancestors().skip(1).find(is_closed) {
            let why =
                format!("root runs Postgres as `nobody`, who cannot enter {}", closed.display());
            return Err(io::Error::other(why));
        }
        fs::set_permissions(
            &home,
            fs::Permissions::from_mode(fs::metadata(&home)?.mode() | 0o001),
        )?;
        chown(&folder, Some(user.uid.as_raw()), Some(user.gid.as_raw()))?;
    }
    Ok(home)
}
