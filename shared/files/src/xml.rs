//! A large XML document, read one small tree at a time.

use std::io::{self, BufRead};

use quick_xml::{
    Reader, XmlVersion,
    escape::resolve_predefined_entity,
    events::{BytesRef, BytesStart, Event},
};

use crate::FileError;

const MAX_DEPTH: usize = 64;

/// An element, with those of its descendants that were asked for. Names have no namespace.
#[derive(Clone, Debug, Default)]
pub struct Element {
    /// The tag's name.
    pub name: &'static str,
    attributes: Vec<(String, String)>,
    text: String,
    children: Vec<Element>,
}

impl Element {
    /// Empty if it is absent.
    pub fn attribute(&self, name: &str) -> &str {
        self.attributes.iter().find(|(key, _)| key == name).map_or("", |(_, value)| value)
    }

    /// The descendants at a path such as `nvt/refs/ref`. An empty path is the element itself.
    pub fn all(&self, path: &str) -> Vec<&Self> {
        path.split_terminator('/').fold(vec![self], |parents, name| {
            let children = parents.into_iter().flat_map(|parent| &parent.children);
            children.filter(|child| child.name == name).collect()
        })
    }

    /// The trimmed text of each descendant at a path.
    pub fn texts(&self, path: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.all(path).into_iter().map(|element| element.text.trim())
    }

    /// The first of those, or nothing.
    pub fn text(&self, path: &str) -> &str {
        self.texts(path).next().unwrap_or_default()
    }
}

/// A document that is being read. No entity is ever fetched or expanded.
pub struct Xml<R> {
    reader: Reader<R>,
    buffer: Vec<u8>,
    root: String,
    depth: usize,
}

impl<R: BufRead> Xml<R> {
    /// Reads up to the root element.
    pub fn open(source: R) -> Result<Self, FileError> {
        let (mut reader, mut buffer) = (Reader::from_reader(source), Vec::new());
        reader.config_mut().expand_empty_elements = true;
        loop {
            buffer.clear();
            match reader.read_event_into(&mut buffer) {
                Ok(Event::Start(root)) => {
                    let root = root.local_name().as_ref().to_owned();
                    return Ok(Self { reader, buffer, root, depth: 1 });
                }
                Ok(Event::DocType(declaration)) if declaration.contains("<!ENTITY") => {
                    let why = "its DOCTYPE declares entities, which are never expanded";
                    return Err(FileError::Malformed(why.to_owned()));
                }
                Err(error @ quick_xml::Error::Io(_)) => return Err(refusal(error)),
                Ok(Event::Eof) | Err(_) => {
                    return Err(FileError::WrongKind("it is not XML".to_owned()));
                }
                Ok(_) => {}
            }
        }
    }

    /// The root element's name.
    pub fn root(&self) -> &str {
        &self.root
    }

    /// The next outermost element that is `wanted`, or nothing at the document's end. A descendant
    /// that is not `kept` is skipped with all that it holds.
    pub fn next(
        &mut self,
        wanted: &[&'static str],
        kept: &[&'static str],
    ) -> Result<Option<Element>, FileError> {
        let mut open = Vec::<Element>::new();
        let mut skipped = 0;
        loop {
            self.buffer.clear();
            let event = self.reader.read_event_into(&mut self.buffer).map_err(refusal)?;
            match (event, open.last_mut().filter(|_| skipped == 0)) {
                (Event::Start(_), _) if self.depth == MAX_DEPTH => {
                    let why = format!("it nests past the limit of {MAX_DEPTH} elements");
                    return Err(FileError::Malformed(why));
                }
                (Event::Start(start), _) => {
                    self.depth += 1;
                    let names = if open.is_empty() { wanted } else { kept };
                    let name = start.local_name();
                    match names.iter().find(|&&known| skipped == 0 && known == name.as_ref()) {
                        Some(name) => open.push(element(name, &start)?),
                        None if open.is_empty() => {}
                        None => skipped += 1,
                    }
                }
                (Event::End(_), _) => {
                    self.depth -= 1;
                    if skipped > 0 {
                        skipped -= 1;
                    } else if let Some(done) = open.pop() {
                        match open.last_mut() {
                            Some(parent) => parent.children.push(done),
                            None => return Ok(Some(done)),
                        }
                    }
                }
                (Event::Text(part), Some(element)) => element.text.push_str(&part),
                (Event::CData(part), Some(element)) => element.text.push_str(&part),
                (Event::GeneralRef(name), Some(element)) => element.text.extend(character(&name)),
                (Event::Eof, _) if self.depth == 0 => return Ok(None),
                (Event::Eof, _) => {
                    let why = "its XML stops before the document ends";
                    return Err(FileError::CutShort(why.to_owned()));
                }
                _ => {}
            }
        }
    }
}

fn element(name: &'static str, start: &BytesStart) -> Result<Element, FileError> {
    let attributes = start.attributes().map(|attribute| {
        let attribute = attribute?;
        let value = attribute.normalized_value(XmlVersion::Implicit1_0)?;
        Ok((attribute.key.local_name().as_ref().to_owned(), value.into_owned()))
    });
    let attributes = attributes.collect::<Result<_, _>>().map_err(refusal)?;
    Ok(Element { name, attributes, ..Element::default() })
}

fn character(reference: &BytesRef) -> Option<char> {
    let named = || resolve_predefined_entity(reference)?.chars().next();
    reference.resolve_char_ref().ok().flatten().or_else(named)
}

fn refusal(error: quick_xml::Error) -> FileError {
    match error {
        quick_xml::Error::Io(error) => io::Error::new(error.kind(), error.to_string()).into(),
        quick_xml::Error::Syntax(error) => FileError::CutShort(error.to_string()),
        _ => FileError::Malformed(error.to_string()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_asked_for_is_kept() {
        let text = r#"<!DOCTYPE a SYSTEM "a.dtd"><a><list><v:item n="x &amp; y">
            <id>1 &lt; <![CDATA[2]]>&#33;</id><note><id>3</id><item/></note></v:item><item/></list></a>"#;
        let mut xml = Xml::open(text.as_bytes()).unwrap();
        let mut next = || xml.next(&["item"], &["id"]).unwrap();
        let first = next().unwrap();
        assert_eq!(first.attribute("n"), "x & y");
        assert_eq!(Vec::from_iter(first.texts("id")), ["1 < 2!"]);
        assert!(next().is_some() && next().is_none());
    }
}
