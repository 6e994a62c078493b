//! The frames of a replay file as bytes.
//!
//! A crash can cut the file anywhere, so it has no index and no ending. Each frame states its own length and hash, and
//! opening walks from one to the next. Frames resemble their neighbours, so each is compressed with the one before as
//! its dictionary.

use std::io::{self, BufReader, Read, Seek, SeekFrom};

use lz4_flex::block::{compress_with_dict, decompress_with_dict};
use twox_hash::XxHash3_64;

use crate::Error;
use crate::codec::fault::{Result, fault};
use crate::save::bytes::stream::io_error;
use crate::save::bytes::{REPLAY_MAGIC as MAGIC, binary};

const VERSION: u32 = 1;
/// The magic and the version.
pub(super) const FILE_HEADER: usize = 12;
const FRAME_HEADER: usize = 16;
/// The most that a frame may hold, unpacked.
const MAX_FRAME: usize = 1 << 30;
/// The bit of a frame's length that marks a keyframe.
const KEYFRAME: u32 = 1 << 31;
/// No byte of LZ4 stands for more than this many.
const MAX_RATIO: u64 = 255;

pub(super) fn file_header() -> Vec<u8> {
    [&MAGIC[..], &VERSION.to_le_bytes()].concat()
}

/// With its number as the seed, a frame is not valid anywhere else.
fn hash(frame: usize, bytes: &[u8]) -> u32 {
    XxHash3_64::oneshot_with_seed(frame as u64, bytes) as u32
}

/// A frame as it is stored. A keyframe has no `previous`.
pub(super) fn pack(frame: usize, delta: &[u8], previous: Option<&[u8]>) -> Result<Vec<u8>> {
    if delta.len() > MAX_FRAME {
        return Err(fault!("the frame has {} bytes, and the limit is {MAX_FRAME}", delta.len()));
    }
    let stored = compress_with_dict(delta, previous.unwrap_or_default());
    let len = delta.len() as u32 | if previous.is_none() { KEYFRAME } else { 0 };
    let words = [stored.len() as u32, len, hash(frame, &stored)].map(u32::to_le_bytes);
    let words = words.as_flattened();
    Ok([words, &hash(frame, words).to_le_bytes(), &stored].concat())
}

pub(super) trait ReplaySource: Read + Seek + Send + Sync {}
impl<T: Read + Seek + Send + Sync> ReplaySource for T {}

#[derive(Clone, Copy)]
struct FrameEntry {
    /// Of its header.
    offset: u64,
    stored_len: u32,
    len: u32,
    hash: u32,
}

pub(super) struct Frames {
    source: BufReader<Box<dyn ReplaySource>>,
    entries: Vec<FrameEntry>,
    /// They ascend from 0.
    keyframes: Vec<usize>,
    /// The frame that was last unpacked, its delta, and the size of all the deltas since its keyframe.
    latest: Option<(usize, Vec<u8>, u64)>,
    /// The most that a frame and those that it rests on may hold.
    limit: u64,
    /// Where the last whole frame ends.
    pub end: u64,
    /// Where the walk from header to header ended, and the number of the frame that was due there.
    stop: (u64, usize),
    pub size: u64,
}

impl Frames {
    pub fn scan(source: Box<dyn ReplaySource>, limit: u64) -> Result<Frames, Error> {
        let mut source = BufReader::new(source);
        let size = source.seek(SeekFrom::End(0)).map_err(io_error)?;
        let mut start = Vec::new();
        source
            .rewind()
            .and_then(|()| (&mut source).take(FILE_HEADER as u64).read_to_end(&mut start))
            .map_err(io_error)?;
        check_file_header(&start)?;
        let (entries, keyframes) = Default::default();
        let end = FILE_HEADER as u64;
        let mut frames =
            Frames { source, entries, keyframes, latest: None, limit, end, stop: (end, 0), size };
        while frames.scan_next().map_err(io_error)? {}
        // After a power cut, a file may have its length and not its last bytes.
        while let Some(last) = frames.len().checked_sub(1)
            && frames.stored(last).map_err(io_error)?.is_none()
        {
            frames.end = frames.entries.remove(last).offset;
        }
        Ok(frames)
    }

    /// The words of the header at the reader's place, if it is whole and is that of the frame due at `stop`.
    fn header(&mut self) -> io::Result<Option<[u32; 3]>> {
        let mut words = [[0; 4]; 4];
        if self.size - self.stop.0 < FRAME_HEADER as u64 {
            return Ok(None);
        }
        self.source.read_exact(words.as_flattened_mut())?;
        let [stored_len, len, stored_hash, own_hash] = words.map(u32::from_le_bytes);
        Ok((own_hash == hash(self.stop.1, words[..3].as_flattened())).then_some([
            stored_len,
            len,
            stored_hash,
        ]))
    }

    /// Says whether there was another whole frame.
    fn scan_next(&mut self) -> io::Result<bool> {
        let Some([stored_len, len, hash]) = self.header()? else { return Ok(false) };
        let end = self.end + FRAME_HEADER as u64 + u64::from(stored_len);
        if end > self.size || (self.entries.is_empty() && len & KEYFRAME == 0) {
            return Ok(false);
        }
        self.keyframes.extend((len & KEYFRAME != 0).then_some(self.len()));
        self.entries.push(FrameEntry { offset: self.end, stored_len, len: len & !KEYFRAME, hash });
        (self.end, self.stop) = (end, (end, self.len()));
        self.source.seek_relative(stored_len.into()).map(|()| true)
    }

    /// Whether the file ends as a crash leaves it: in the start of a frame, or in zeros. It looks where the walk
    /// stopped, since damage that hides a header may also have spoiled the frames before it.
    pub fn has_torn_end(&mut self) -> io::Result<bool> {
        self.source.seek(SeekFrom::Start(self.stop.0))?;
        if self.size - self.stop.0 < FRAME_HEADER as u64 || self.header()?.is_some() {
            return Ok(true);
        }
        let other = (&mut self.source).bytes().find(|byte| !matches!(byte, Ok(0)));
        Ok(other.transpose()?.is_none())
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// The last one at or before the frame.
    pub fn keyframe_of(&self, frame: usize) -> usize {
        self.keyframes[self.keyframes.partition_point(|&keyframe| keyframe <= frame) - 1]
    }

    /// `None` if the bytes fail their hash.
    fn stored(&mut self, frame: usize) -> io::Result<Option<Vec<u8>>> {
        let entry = self.entries[frame];
        // A step forwards keeps the buffer.
        let step = (entry.offset + FRAME_HEADER as u64).wrapping_sub(self.source.stream_position()?);
        self.source.seek_relative(step.cast_signed())?;
        let mut stored = vec![0; entry.stored_len as usize];
        self.source.read_exact(&mut stored)?;
        Ok((hash(frame, &stored) == entry.hash).then_some(stored))
    }

    /// The bytes of a frame's delta.
    pub fn unpack(&mut self, frame: usize) -> Result<&[u8], Error> {
        let keyframe = self.keyframe_of(frame);
        let usable = self.latest.take().filter(|latest| (keyframe..=frame).contains(&latest.0));
        let (next, mut delta, mut total) =
            usable.map_or((keyframe, Vec::new(), 0), |(at, delta, total)| (at + 1, delta, total));
        for at in next..=frame {
            let FrameEntry { offset, stored_len, len, .. } = self.entries[at];
            total += u64::from(len);
            if total > self.limit {
                return Err(fault!("frame {frame} needs more than the limit of {} bytes", self.limit).into());
            }
            let stored = self
                .stored(at)
                .map_err(io_error)?
                .filter(|_| u64::from(len) <= MAX_RATIO * u64::from(stored_len));
            let unpacked = stored.and_then(|stored| decompress_with_dict(&stored, len as usize, &delta).ok());
            delta = unpacked.ok_or_else(|| fault!("frame {at}, at byte {offset}, is damaged"))?;
        }
        Ok(&self.latest.insert((frame, delta, total)).1)
    }
}

fn check_file_header(start: &[u8]) -> Result<()> {
    if start.starts_with(binary::MAGIC) {
        return Err(fault!("this is a Sinew save, not a replay"));
    }
    if !MAGIC.starts_with(&start[..start.len().min(MAGIC.len())]) {
        return Err(fault!("this is not a Sinew replay: it starts with \"{}\"", start.escape_ascii()));
    }
    match start.get(MAGIC.len()..).and_then(|version| version.try_into().ok()).map(u32::from_le_bytes) {
        None => Err(fault!("the replay is cut short at byte {}, before its first frame", start.len())),
        Some(VERSION) => Ok(()),
        Some(version) => {
            Err(fault!("the replay has format version {version}, but this program reads only {VERSION}"))
        }
    }
}
