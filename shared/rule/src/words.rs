//! Small pieces of English.

/// Say, "1 day" or "2 days".
pub fn counted(count: i64, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

/// Say, "a, b and c".
pub fn and_list(items: impl IntoIterator<Item = impl ToString>) -> String {
    list(items, "and")
}

pub(crate) fn list(items: impl IntoIterator<Item = impl ToString>, conjunction: &str) -> String {
    let mut distinct = Vec::new();
    for item in items.into_iter().map(|item| item.to_string()) {
        if !distinct.contains(&item) {
            distinct.push(item);
        }
    }
    match distinct.as_slice() {
        [most @ .., last] if !most.is_empty() => {
            format!("{} {conjunction} {last}", most.join(", "))
        }
        one => one.concat(),
    }
}

/// Say, "1 is needed" or "7 are needed".
pub(crate) fn needed(count: u32) -> String {
    format!("{count} {} needed", if count == 1 { "is" } else { "are" })
}
