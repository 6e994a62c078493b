//! The subcommand that shows files in a browser.

use std::path::PathBuf;
use std::sync::Arc;

use sinew::save::SaveFile;
use sinew::{Error, Replay};
use sinew_remote::{Archive, RemoteOptions};
use sinew_term::Result;

use super::commands::open;
use super::opener::Opener;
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

struct Frames(Replay);

impl Archive for Frames {
    fn frames(&self) -> usize {
        self.0.len()
    }

    fn labels(&self) -> Vec<String> {
        Vec::new()
    }

    fn open(&mut self, frame: usize) -> Result<Arc<SaveFile>, Error> {
        self.0.frame(frame).map(Arc::new)
    }
}

pub fn run(files: &[PathBuf], opener: &Opener, port: Option<u16>) -> Result {
    let name = |path: &PathBuf| text::shown(&name_among(path, files));
    let title = text::clipped(&Vec::from_iter(files.iter().map(name)).join(", "), 60);
    let options = RemoteOptions::new().port(port).title(title).quiet(true);
    let save = |path: &PathBuf| Ok((name(path), Arc::new(open(path, opener)?)));
    let remote = match opener.lone_replay(files)? {
        Some((replay, _)) => options.start_on(Frames(replay))?,
        None => options.start_on(Saves(files.iter().map(save).collect::<Result<_>>()?))?,
    };
    sinew_term::print(remote.url())?;
    remote.serve();
    Ok(())
}
