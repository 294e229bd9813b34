//! An authority's JSON. A listing that is dropped becomes a wrong entry of ours, so only its id has
//! to be readable: any other field that is not is left blank.

use std::cell::{Cell, LazyCell, RefCell};

use serde_json::{Map, Value};

use crate::{
    FileError, Input,
    load::listings::Listing,
    read::{
        Parsed, Reader, Release, Sink, Text,
        date::{self, Order},
        json::{self, Layout},
    },
};

const LAYOUT: Layout = Layout::Under("vulnerabilities");

type Object = Map<String, Value>;

/// One entry, from JSON or from a row.
pub(super) struct Entry<'a> {
    pub(super) text: &'a dyn Fn(&str) -> Text,
    pub(super) date: &'a dyn Fn(&str) -> Option<i64>,
}

/// The first of `date_fields` is the one that tells this authority's list from the other's.
pub(super) fn json(
    input: &Input,
    reader: Reader,
    sink: &mut Sink<Listing>,
    date_fields: &[&str],
    convert: impl Fn(&Entry) -> Parsed<Listing>,
) -> Result<(), FileError> {
    let (now, has_own_field) = (sink.now, Cell::new(false));
    let order =
        LazyCell::new(|| date_order(input, date_fields, Sink::new(now, Box::new(|_| true))));
    let envelope = json::records_in(reader, sink, LAYOUT, |object: Object| {
        has_own_field.set(has_own_field.get() || object.contains_key(date_fields[0]));
        let text = |name: &str| text_of(object.get(name));
        convert(&Entry {
            text: &text,
            date: &|name| date::field_in_order(name, &text(name), || *order).ok()?,
        })
    })?;
    if sink.tally.records > 0 && !has_own_field.get() {
        return Err(FileError::WrongKind(format!("no entry has a {}", date_fields[0])));
    }
    let field = |name| {
        text_of(envelope.get(name).and_then(|raw| serde_json::from_str(raw.get()).ok()).as_ref())
    };
    sink.tally.release = Release {
        version: field("catalogVersion").get().map(str::to_owned),
        // CISA has served "15:09:26..642Z".
        date: date::side_field(&Text::new(&field("dateReleased").replace("..", "."))),
        count: field("count").parse().ok(),
    };
    Ok(())
}

/// A list becomes one text, with commas.
fn text_of(value: Option<&Value>) -> Text {
    match value {
        Some(Value::String(text)) => Text::new(text),
        Some(Value::Number(number)) => Text::new(&number.to_string()),
        Some(Value::Array(items)) => {
            Text::new(&Vec::from_iter(items.iter().filter_map(Value::as_str)).join(", "))
        }
        _ => Text::default(),
    }
}

/// Reads the whole input again, to see whether its dates agree on one order.
fn date_order(input: &Input, fields: &[&str], mut unused: Sink<Listing>) -> Option<Order> {
    let dates = RefCell::new(Vec::new());
    let note = |object: Object| {
        dates.borrow_mut().extend(fields.iter().map(|&name| text_of(object.get(name))));
        Ok(Vec::new())
    };
    json::records(input, &mut unused, LAYOUT, note).ok()?;
    date::order_among(dates.take())
}
