//! Reads the bytes of a save from a file or a stream.
//!
//! The source may be endless, enormous, or no save at all. So its start is looked at first, and the rest
//! is read in steps, with a look at the limit after each.

use std::io::{self, Read};
use std::path::Path;

use super::{OnProgress, binary, recognise};
use crate::Error;
use crate::codec::fault::fault;
use crate::save::Format;

/// How much is read between two looks at the limit.
const STEP: u64 = 1 << 20;
/// The most by which the buffer for a stream outgrows what has been read.
const GROWTH: u64 = 16;

pub(crate) fn io_error(error: io::Error) -> Error {
    Error::Io { kind: error.kind(), message: fault!("{error}").to_string() }
}

/// Puts the path in front of an error about a file.
pub(crate) fn in_file(path: &Path, mut error: Error) -> Error {
    match &mut error {
        Error::BadData(message) | Error::Io { message, .. } => {
            *message = fault!("{}: {message}", path.display()).to_string()
        }
        Error::Unregistered { file, .. } => *file = Some(path.into()),
        _ => {}
    }
    error
}

/// Reads a whole save, and gives up as soon as it is plain that it is none, or too large.
pub(in crate::save) fn read_all(
    from: &mut dyn Read,
    size: Option<u64>,
    limit: u64,
    progress: OnProgress<'_>,
) -> Result<Vec<u8>, Error> {
    let check = |size: u64| match size > limit {
        true => Err(fault!("the save is larger than the limit of {limit} bytes")),
        false => Ok(()),
    };
    let mut bytes = Vec::new();
    let mut read_more =
        |bytes: &mut Vec<u8>, most| (&mut *from).take(most).read_to_end(bytes).map_err(io_error);
    read_more(&mut bytes, 4096)?;
    let stated = (recognise(&bytes)? == Format::Binary).then(|| binary::stated_size(&bytes)).transpose()?;
    check(size.or(stated).unwrap_or(0))?;
    // Only a size that the file system vouches for is worth allocating.
    _ = bytes.try_reserve_exact(size.unwrap_or(0) as usize);
    loop {
        check(bytes.len() as u64)?;
        progress(size.map_or(0.0, |size| (bytes.len() as f32 / size as f32).min(1.0)));
        let mut step = STEP.min(limit.saturating_add(1));
        if let (None, Some(stated)) = (size, stated)
            && stated > bytes.len() as u64
        {
            // A size that is only claimed is believed as far as the bytes so far bear it out. Counting down from it
            // leaves only a small part to be copied as the buffer grows.
            let mut believed = stated;
            while believed > GROWTH * bytes.len() as u64 {
                believed = believed.div_ceil(GROWTH);
            }
            if bytes.len() == bytes.capacity() || believed == stated {
                _ = bytes.try_reserve_exact(believed as usize - bytes.len());
            }
            step = step.min(((bytes.capacity() - bytes.len()) as u64).max(1));
        }
        if read_more(&mut bytes, step)? == 0 {
            return Ok(bytes);
        }
    }
}
