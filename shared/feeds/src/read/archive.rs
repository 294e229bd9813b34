//! The CVE list's zips, read as they arrive: the whole list is a zip in a zip, and too large to keep.

use std::io;

use async_zip::{base::read::stream::ZipFileReader, error::ZipError};
use futures::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, BufReader};

use super::input::{MAX_INPUT, MAX_RECORD, MIB};
use crate::FileError;

/// How a zip starts.
pub(crate) const MAGIC: &[u8] = b"PK";
/// How one with no entries does.
const EMPTY: &[u8] = b"PK\x05\x06";

const MAX_PREALLOCATED: u64 = 64 << 10;

/// A file that holds one CVE record.
#[derive(Clone, Debug)]
pub struct RecordFile {
    /// Without its folder.
    pub name: String,
    /// The file, unpacked.
    pub bytes: Vec<u8>,
}

/// Whether the CVE list keeps a record under this file name.
pub(crate) fn is_record_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name.starts_with("cve-") && name.ends_with(".json")
}

/// Gives `take` each record file in a zip, and in the zips directly within it, in their order.
pub async fn read_archive<Taken: Future<Output = Result<(), FileError>>>(
    mut source: impl AsyncBufRead + Unpin,
    mut take: impl FnMut(RecordFile) -> Taken,
) -> Result<(), FileError> {
    if source.fill_buf().await?.starts_with(EMPTY) {
        return Ok(());
    }
    let (mut outer, mut left) = (ZipFileReader::new(source), MAX_INPUT);
    while let Some(mut entry) = outer.next_with_entry().await.map_err(refusal)? {
        let header = Header::of(entry.reader().entry());
        if header.name.to_ascii_lowercase().ends_with(".zip") {
            let mut inner =
                ZipFileReader::new(BufReader::with_capacity(MIB as usize, entry.reader_mut()));
            while let Some(mut entry) = inner.next_with_entry().await.map_err(refusal)? {
                let header = Header::of(entry.reader().entry());
                let bytes = contents(&header, entry.reader_mut(), &mut left).await?;
                if let Some(file) = checked(header, bytes, entry.reader_mut().compute_hash())? {
                    take(file).await?;
                }
                inner = entry.done().await.map_err(refusal)?;
            }
            contents(&header, entry.reader_mut(), &mut left).await?;
        } else {
            let bytes = contents(&header, entry.reader_mut(), &mut left).await?;
            if let Some(file) = checked(header, bytes, entry.reader_mut().compute_hash())? {
                take(file).await?;
            }
        }
        outer = entry.done().await.map_err(refusal)?;
    }
    Ok(())
}

/// What a zip says of an entry. One that was written as a stream has 0 for both numbers.
struct Header {
    /// Without its folder.
    name: String,
    checksum: u32,
    size: u64,
}

impl Header {
    fn of(entry: &async_zip::ZipEntry) -> Self {
        let path = String::from_utf8_lossy(entry.filename().as_bytes());
        let name = path.rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
        Self { name, checksum: entry.crc32(), size: entry.uncompressed_size() }
    }
}

/// Reads an entry to its end, and keeps it only if it is a record. `left` is what stops a bomb.
async fn contents(
    Header { name, size, .. }: &Header,
    entry: impl AsyncReadExt + Unpin,
    left: &mut u64,
) -> Result<Option<Vec<u8>>, FileError> {
    let too_large = |what: String| {
        Err(FileError::Unreadable(io::Error::new(io::ErrorKind::FileTooLarge, what)))
    };
    // Inflating is quickest into one buffer with room to spare. The stated size may be false.
    let room = (size.min(&MAX_PREALLOCATED) + 512) as usize;
    let (mut bytes, is_record) = (Vec::with_capacity(room), is_record_name(name));
    let length = match is_record {
        true => {
            entry.take(MAX_RECORD + 1).read_to_end(&mut bytes).await.map(|length| length as u64)
        }
        false => futures::io::copy(entry.take(*left + 1), &mut futures::io::sink()).await,
    };
    let length = length.map_err(|error| refusal(error.into()))?;
    if is_record && length > MAX_RECORD {
        return too_large(format!(
            "{name:.80} is past the limit of {} MiB for a record",
            MAX_RECORD / MIB
        ));
    } else if length > *left {
        return too_large(format!(
            "it is past the limit of {} GiB, uncompressed",
            MAX_INPUT / MIB / 1024
        ));
    }
    *left -= length;
    bytes.shrink_to_fit();
    Ok(is_record.then_some(bytes))
}

fn checked(
    Header { name, checksum: stated, .. }: Header,
    bytes: Option<Vec<u8>>,
    actual: u32,
) -> Result<Option<RecordFile>, FileError> {
    match bytes {
        Some(_) if stated != 0 && stated != actual => {
            Err(FileError::Malformed(format!("the zip is damaged or cut short at {name:.80}")))
        }
        bytes => Ok(bytes.map(|bytes| RecordFile { name, bytes })),
    }
}

fn refusal(error: ZipError) -> FileError {
    match error {
        ZipError::UpstreamReadError(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
            FileError::CutShort("the zip has no end".to_owned())
        }
        // The download's own error, as opposed to the decompressor's.
        ZipError::UpstreamReadError(error) if error.kind() == io::ErrorKind::ConnectionAborted => {
            FileError::Unreadable(error)
        }
        error => FileError::Malformed(format!("the zip is damaged: {error}")),
    }
}
