//! Showing text that came from a feed.

/// One line that cannot act on a terminal or reorder what is around it.
pub fn inert(text: &str) -> String {
    text.replace(['\n', '\r', '\t'], " ").replace(acts_on_display, "\u{FFFD}")
}

/// Whether it is a control character, or one that reorders text.
pub fn acts_on_display(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// The address, if it is one that is safe to offer as a link: http or https, and no other.
pub fn web_address(text: &str) -> Option<url::Url> {
    const MAX_CHARS: usize = 2000;
    let url = url::Url::parse(text).ok().filter(|_| text.len() <= MAX_CHARS)?;
    matches!(url.scheme(), "http" | "https").then_some(url)
}
