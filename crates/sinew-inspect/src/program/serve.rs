//! The subcommand that shows files in a browser.

use std::path::PathBuf;
use std::sync::Arc;

use sinew::Error;
use sinew::save::{LoadOptions, SaveFile};
use sinew_remote::{Archive, Options};
use sinew_term::Result;

use super::commands::open;
use super::viewer::name_among;
use crate::text;

struct Saves(Vec<(String, Arc<SaveFile>)>);

impl Archive for Saves {
    fn frames(&self) -> usize {
        self.0.len()
    }

    fn labels(&self) -> Vec<String> {
        self.0.iter().map(|save| save.0.clone()).collect()
    }

    fn open(&mut self, frame: usize) -> Result<Arc<SaveFile>, Error> {
        Ok(self.0[frame].1.clone())
    }
}

pub fn run(files: &[PathBuf], options: &LoadOptions, port: Option<u16>) -> Result {
    let save = |path: &PathBuf| Ok((text::shown(&name_among(path, files)), Arc::new(open(path, options)?)));
    let saves = Saves(files.iter().map(save).collect::<Result<_>>()?);
    let title = text::clipped(&saves.labels().join(", "), 60);
    let remote = Options::new().port(port).title(title).quiet(true).start_on(saves)?;
    sinew_term::print(remote.url())?;
    remote.serve();
    Ok(())
}
