use super::{Access, Directory, OpenFile};
use crate::Result;

/// A file under a temporary name, which takes its real name only when it is whole and durable.
pub(crate) struct Draft {
    dir: Directory,
    /// Gone once the draft is published.
    name: Option<String>,
    file: OpenFile,
    len: u64,
}

impl Draft {
    pub fn create(dir: &Directory, name: &str) -> Result<Self> {
        // A draft that an earlier crash left may be linked under its real name too.
        dir.remove(name)?;
        let file = dir.open(name, Access::Create)?;
        Ok(Self { dir: dir.clone(), name: Some(name.into()), file, len: 0 })
    }

    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.file.write(self.len, bytes)?;
        self.len += bytes.len() as u64;
        Ok(())
    }

    /// `name` is in the same directory as the draft.
    pub fn publish(mut self, name: &str) -> Result<()> {
        self.file.sync()?;
        if let Some(draft) = &self.name {
            self.dir.rename(draft, name)?;
        }
        self.name = None;
        self.dir.sync_dir(name.rsplit_once('/').map_or(Directory::ROOT, |(parent, _)| parent))
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if let Some(name) = &self.name {
            // A draft that stays behind wastes space and harms nothing.
            let _ = self.dir.remove(name);
        }
    }
}

impl Directory {
    /// Gives `name` these bytes, durably. A crash leaves the old file or the new one.
    pub fn replace(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let mut draft = Draft::create(self, &format!("{name}.draft"))?;
        draft.append(bytes)?;
        draft.publish(name)
    }
}
