//! Inserting rows that may exist.

/// An `INSERT`, without its last clause, `ON CONFLICT`, if the rows are known to be new. That clause
/// can double the time of an insert, even when nothing conflicts.
pub fn upsert_unless_new(statement: &'static str, are_new: bool) -> &'static str {
    match statement.rsplit_once("ON CONFLICT") {
        Some((insert, _)) if are_new => insert,
        _ => statement,
    }
}
