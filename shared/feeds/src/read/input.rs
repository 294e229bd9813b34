//! Opening an input: decompressed, decoded, and within the limits.

use std::{
    cell::Cell,
    fmt,
    fs::File,
    io::{self, BufRead, BufReader, Cursor, Read},
    path::PathBuf,
    rc::Rc,
    sync::Arc,
};

use files::BadBytes;

use super::archive::RecordFile;

pub(super) const MIB: u64 = 1 << 20;

/// Also what stops a decompression bomb, which yields bytes but no records.
pub(super) const MAX_RECORD: u64 = 16 * MIB;
pub(super) const MAX_INPUT: u64 = 16 * 1024 * MIB;

/// Something to import in one transaction.
#[derive(Clone, Debug)]
pub enum Input {
    /// A file, plain or gzipped, or a zip of the CVE list.
    File(PathBuf),
    /// Files that hold one record each, as in the CVE list's repository.
    Folder {
        /// The folder, as the user named it.
        path: PathBuf,
        /// The files in it that the feed reads.
        files: Vec<PathBuf>,
    },
    /// The same from an archive, with its name.
    Records(String, Arc<[RecordFile]>),
    /// A file's name and contents.
    Bytes(String, Arc<[u8]>),
}

/// UTF-8 text, as far as the file is.
pub(crate) type Reader = Box<dyn BufRead>;

impl Input {
    /// Its size as stored, for showing progress.
    pub fn size(&self) -> u64 {
        let size_of = |path: &PathBuf| path.metadata().map_or(0, |found| found.len());
        match self {
            Self::File(path) => size_of(path),
            Self::Folder { files, .. } => files.iter().map(size_of).sum(),
            Self::Records(_, files) => files.iter().map(|file| file.bytes.len() as u64).sum(),
            Self::Bytes(_, bytes) => bytes.len() as u64,
        }
    }

    /// Without its folder.
    pub(crate) fn file_name(&self) -> String {
        let path = PathBuf::from(self.to_string());
        path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Its bytes as they are stored.
    pub(crate) fn open_raw(&self, meter: &Meter) -> io::Result<Reader> {
        let stored: Box<dyn Read> = match self {
            Self::File(path) | Self::Folder { path, .. } => Box::new(File::open(path)?),
            Self::Records(..) => return Err(io::ErrorKind::IsADirectory.into()),
            Self::Bytes(_, bytes) => Box::new(Cursor::new(Arc::clone(bytes))),
        };
        let counts = Rc::clone(&meter.0);
        Ok(Box::new(BufReader::new(Counted(stored, move |count| {
            counts.stored.update(|total| total + count);
            Ok(())
        }))))
    }

    pub(crate) fn open(&self, meter: &Meter) -> io::Result<Reader> {
        let text = files::text(self.open_raw(meter)?, BadBytes::Kept)?;
        let meter = meter.clone();
        Ok(Box::new(BufReader::with_capacity(
            64 * 1024,
            Counted(text, move |count| meter.spend(count)),
        )))
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) | Self::Folder { path, .. } => path.display().fmt(f),
            Self::Records(name, _) | Self::Bytes(name, _) => name.fmt(f),
        }
    }
}

/// Counts what is read, and enforces the limits.
#[derive(Clone, Default)]
pub(crate) struct Meter(Rc<Counts>);

#[derive(Default)]
struct Counts {
    stored: Cell<u64>,
    text: Cell<u64>,
    text_at_last_record: Cell<u64>,
}

impl Meter {
    pub(crate) fn stored_bytes(&self) -> u64 {
        self.0.stored.get()
    }

    pub(crate) fn text_bytes(&self) -> u64 {
        self.0.text.get()
    }

    pub(crate) fn end_record(&self) {
        self.0.text_at_last_record.set(self.text_bytes());
    }

    /// For text that was read, and limited, by other means.
    pub(crate) fn count_text(&self, count: u64) {
        self.0.text.update(|total| total + count);
    }

    fn spend(&self, count: u64) -> io::Result<()> {
        self.count_text(count);
        let too_large = |what: String| Err(io::Error::new(io::ErrorKind::FileTooLarge, what));
        if self.text_bytes() - self.0.text_at_last_record.get() > MAX_RECORD {
            too_large(format!(
                "it goes on for {} MiB without a record, which is the limit",
                MAX_RECORD / MIB
            ))
        } else if self.text_bytes() > MAX_INPUT {
            too_large(format!(
                "it is past the limit of {} GiB, uncompressed",
                MAX_INPUT / MIB / 1024
            ))
        } else {
            Ok(())
        }
    }
}

struct Counted<Source, OnRead>(Source, OnRead);

impl<Source: Read, OnRead: Fn(u64) -> io::Result<()>> Read for Counted<Source, OnRead> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        (self.1)(count as u64)?;
        Ok(count)
    }
}
