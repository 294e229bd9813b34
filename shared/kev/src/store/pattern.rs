//! What a name that someone typed matches, as a Postgres regular expression.

/// A shorter term is inside too many words: "HP" in "PHP".
const MIN_CHARS_WITHIN_WORD: usize = 4;

/// A longer term is matched only as it is typed, which keeps the expression small.
const MAX_LOOSE_CHARS: usize = 60;

/// Matches the term's letters and digits from the start of a word, whatever punctuation is between
/// them, so "dlink" finds "D-Link". All but a short term also match as typed, anywhere.
pub(super) fn matching(term: &str) -> String {
    let term = advisory::plain_characters(term);
    let term = term.trim();
    let escaped = |c: char| if c.is_ascii_punctuation() { format!(r"\{c}") } else { c.to_string() };
    let as_typed = String::from_iter(term.chars().map(escaped));
    let letters = Vec::from_iter(term.chars().filter(|c| c.is_alphanumeric()).map(String::from));
    // In "C++" and ".NET", the punctuation is most of the name.
    let is_symbolic = term.starts_with('.') || term.ends_with(['+', '#']);
    if letters.is_empty() || letters.len() > MAX_LOOSE_CHARS || is_symbolic || !term.is_ascii() {
        return as_typed;
    }
    let loose = format!(r"(^|[^a-z0-9]){}", letters.join(r"[^a-z0-9\n]{0,3}"));
    if term.len() < MIN_CHARS_WITHIN_WORD { loose } else { format!("{loose}|{as_typed}") }
}
