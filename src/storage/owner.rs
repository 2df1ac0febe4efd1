//! Creating files and folders in a ledger so that its owner can use them, whoever runs the command.

use std::fs::{File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::Path;

use rustix::fs::{Mode, OFlags, mkdirat, openat};
use rustix::io::Errno;

const SUPERUSER: u32 = 0;
const FILE_MODE: u32 = 0o666;
const FOLDER_MODE: u32 = 0o777;
const SET_GROUP_ID: u32 = 0o2000;

/// Opens `name` for writing. Only a file that this call creates is handed over.
pub(super) fn create_file(ledger: &Path, name: &str) -> io::Result<File> {
    let place = Place::of(ledger, name)?;
    let flags = OFlags::RDWR | OFlags::CLOEXEC;
    match openat(&place.folder, place.name, flags | OFlags::CREATE | OFlags::EXCL, Mode::from_raw_mode(FILE_MODE as _))
    {
        Ok(created) => {
            let file = File::from(created);
            place.hand_over(&file, FILE_MODE)?;
            Ok(file)
        }
        Err(Errno::EXIST) => Ok(openat(&place.folder, place.name, flags, Mode::empty())?.into()),
        Err(error) => Err(error.into()),
    }
}

pub(super) fn create_folder(ledger: &Path, name: &str) -> io::Result<()> {
    let place = Place::of(ledger, name)?;
    mkdirat(&place.folder, place.name, Mode::from_raw_mode(FOLDER_MODE as _))?;
    let created = open_folder(&place.folder, place.name, OFlags::NOFOLLOW)?;
    place.hand_over(&created, FOLDER_MODE | SET_GROUP_ID)
}

/// Where something new goes. The folder is held open, so that nobody can swap it meanwhile.
struct Place<'a> {
    folder: File,
    name: &'a str,
    /// The directory whose owner is to have the new entry.
    model: Metadata,
}

impl<'a> Place<'a> {
    /// `name` lies in the ledger's directory, or in one of its folders.
    fn of(ledger: &Path, name: &'a str) -> io::Result<Self> {
        let root = File::open(ledger)?;
        let model = root.metadata()?;
        let Some((folder_name, name)) = name.split_once('/') else { return Ok(Self { folder: root, name, model }) };
        match open_folder(&root, folder_name, OFlags::NOFOLLOW) {
            Ok(folder) => Ok(Self { folder, name, model }),
            // A link may lead out of the ledger, and must not win its owner a file in someone else's folder.
            Err(Errno::LOOP | Errno::NOTDIR) => {
                let folder = open_folder(&root, folder_name, OFlags::empty())?;
                Ok(Self { model: folder.metadata()?, folder, name })
            }
            Err(error) => Err(error.into()),
        }
    }

    /// Gives `created` to the owner. Only root may do that, so any other user shares it instead: it gets
    /// the directory's group, and those of the directory's permissions that are in `mode_mask`.
    fn hand_over(&self, created: &File, mode_mask: u32) -> io::Result<()> {
        let found = created.metadata()?;
        let owner = self.model.uid();
        if found.uid() == owner || owner == SUPERUSER {
            return Ok(());
        }
        if fchown(created, Some(owner), Some(self.model.gid())).is_err() {
            let has_group = fchown(created, None, Some(self.model.gid())).is_ok();
            let directory_mode = self.model.mode() & mode_mask;
            // The members of some other group are strangers to the ledger, and get what strangers get.
            let for_strangers = directory_mode & 0o007;
            let shared = if has_group { directory_mode } else { for_strangers << 3 | for_strangers };
            created.set_permissions(Permissions::from_mode(found.mode() & 0o7777 | shared))?;
        }
        // Syncing the data later would not make the new owner durable.
        created.sync_all()
    }
}

fn open_folder(parent: &File, name: &str, flags: OFlags) -> Result<File, Errno> {
    openat(parent, name, flags | OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty()).map(File::from)
}
