//! Why a whole file cannot be read.

use std::io;

/// What is wrong with a file.
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    /// It holds something else.
    #[error("it is not a feed of this kind: {0}")]
    WrongKind(String),
    /// It stops in the middle.
    #[error("it is cut short: {0}")]
    CutShort(String),
    /// Its structure is broken, so that records cannot be told apart.
    #[error("it is malformed: {0}")]
    Malformed(String),
    /// It could mean two things.
    #[error("it is ambiguous: {0}")]
    Ambiguous(String),
    /// It cannot be opened, decompressed or decoded, or is past a limit.
    #[error(transparent)]
    Unreadable(io::Error),
}

impl From<io::Error> for FileError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::CutShort("its gzip stream has no end".to_owned()),
            _ => Self::Unreadable(error),
        }
    }
}
