//! Text, a line at a time.

use std::io::BufRead;

use crate::FileError;

/// One line, without its ending.
pub(crate) struct Line<'a> {
    pub(crate) number: usize,
    pub(crate) bytes: &'a [u8],
    /// False for a last line that the file may have been cut in.
    pub(crate) is_ended: bool,
}

pub(crate) fn for_each(
    mut reader: impl BufRead,
    mut take: impl FnMut(Line) -> Result<(), FileError>,
) -> Result<(), FileError> {
    let (mut buffer, mut number) = (Vec::new(), 0);
    while reader.read_until(b'\n', &mut buffer)? > 0 {
        let is_ended = matches!(buffer.last(), Some(b'\n' | b'\r'));
        for line in buffer.trim_ascii().split(|&byte| byte == b'\r') {
            number += 1;
            take(Line { number, bytes: line.trim_ascii(), is_ended })?;
        }
        buffer.clear();
    }
    Ok(())
}
