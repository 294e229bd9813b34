//! From a file's bytes to UTF-8.

use std::io::{self, BufRead, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// What becomes of bytes that are not UTF-8.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BadBytes {
    /// They are passed on, for the parser to refuse.
    Kept,
    /// Each becomes U+FFFD.
    Replaced,
}

/// Decompresses gzip, and decodes UTF-16 that has a byte order mark.
pub fn text<'a>(mut stored: impl BufRead + 'a, bad: BadBytes) -> io::Result<impl Read + 'a> {
    let plain: Box<dyn Read> = if stored.fill_buf()?.starts_with(&GZIP_MAGIC) {
        Box::new(MultiGzDecoder::new(stored))
    } else {
        Box::new(stored)
    };
    Ok(DecodeReaderBytesBuilder::new()
        .encoding((bad == BadBytes::Replaced).then_some(encoding_rs::UTF_8))
        .bom_override(true)
        .utf8_passthru(bad == BadBytes::Kept)
        .strip_bom(true)
        .build(plain))
}
