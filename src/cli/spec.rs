//! A spec that is named on the command line, and the files beside it.

use std::path::Path;

use super::input;
use super::output::complain;
use crate::operation::{File, Outcome};
use crate::program::spec::{Listing, SpecFile};

pub fn read(path: &Path) -> Outcome<SpecFile> {
    let mut file = input::open(path)?;
    let name = file.name.clone();
    file.parse(File::LARGEST_TEXT_MIB, |text| -> crate::Result<_> {
        let listing = Listing::of(text)?;
        for warning in listing.warnings() {
            complain(warning);
        }
        Ok(SpecFile { name, text: text.into(), files: listing.read_files(path.parent().unwrap_or(path))? })
    })
}
