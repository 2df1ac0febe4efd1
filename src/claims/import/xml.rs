//! Walking an XML file from the top down, for the formats that are XML.

use std::borrow::Cow;

use encoding_rs::Encoding;
use quick_xml::events::attributes::Attribute;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::Parsed;
use super::text::{Text, line_at};
use crate::limits;

/// A file that is being read. After an element is returned, its children are read to their end,
/// or it is [skipped](Xml::skip).
pub(super) struct Xml<'a> {
    reader: Reader<&'a [u8]>,
    text: &'a str,
    depth: usize,
    /// Where the contents of the element that ended last end.
    last_end: usize,
}

pub(super) enum Node<'a> {
    Element(Element<'a>),
    /// Some text that is not just space.
    Text,
    Comment(Cow<'a, str>),
}

pub(super) struct Element<'a> {
    tag: BytesStart<'a>,
    tag_start: usize,
    contents_start: usize,
}

/// Calls `read_root` on each root element, since files are sometimes joined end to end. `kind` and
/// `roots` say what is expected. An error is given its line.
pub(super) fn read<'a>(
    text: &'a str,
    kind: &str,
    roots: &[&str],
    mut read_root: impl FnMut(&mut Xml<'a>, Element<'a>) -> Parsed<()>,
) -> Parsed<()> {
    let expected = format!("expected {kind}, with <{}> at its root", roots.join("> or <"));
    let mut xml = Xml::new(text);
    let mut read_all = || {
        let mut has_root = false;
        while let Some(root) = xml.child()? {
            if !roots.contains(&root.name()) {
                return Err(format!("{expected}, and found <{}>", root.name()));
            }
            has_root = true;
            read_root(&mut xml, root)?;
        }
        if has_root { Ok(()) } else { Err(format!("{expected}, and found no element")) }
    };
    read_all().map_err(|cause| format!("line {}: {cause}", line_at(text, xml.position())))
}

pub(super) fn root_name(text: &str) -> Option<String> {
    Some(Xml::new(text).child().ok()??.name().into())
}

/// The text of an XML file, in the encoding that it declares.
pub(super) fn text_of(bytes: &[u8]) -> Parsed<Text<'_>> {
    Text::in_encoding(bytes, declared_encoding(bytes).unwrap_or(encoding_rs::UTF_8))
}

fn declared_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    let Ok(Event::Decl(declaration)) = Reader::from_reader(bytes.trim_ascii_start()).read_event() else { return None };
    // A declaration that could be read as single bytes is not in UTF-16, whatever it says.
    declaration.encoder().map(Encoding::output_encoding)
}

impl<'a> Xml<'a> {
    fn new(text: &'a str) -> Self {
        let mut reader = Reader::from_str(text);
        reader.config_mut().expand_empty_elements = true;
        reader.config_mut().allow_dangling_amp = true;
        Self { reader, text, depth: 0, last_end: 0 }
    }

    fn position(&self) -> usize {
        self.reader.buffer_position() as usize
    }

    /// The next thing in the open element, or `None` at its end.
    pub fn node(&mut self) -> Parsed<Option<Node<'a>>> {
        loop {
            let before = self.position();
            match self.reader.read_event().map_err(|error| error.to_string())? {
                Event::Start(_) if self.depth == limits::NESTING => {
                    return Err(format!("elements nest deeper than {} levels", limits::NESTING));
                }
                Event::Start(tag) => {
                    self.depth += 1;
                    return Ok(Some(Node::Element(Element {
                        tag,
                        tag_start: before,
                        contents_start: self.position(),
                    })));
                }
                Event::End(_) => {
                    self.depth = self.depth.saturating_sub(1);
                    self.last_end = before;
                    return Ok(None);
                }
                Event::Eof if self.depth > 0 => {
                    return Err("the file ends inside an element, so it is cut short".into());
                }
                Event::Eof => return Ok(None),
                Event::Comment(comment) => return Ok(Some(Node::Comment(comment.into_inner()))),
                Event::Text(text) if !text.trim_ascii().is_empty() => return Ok(Some(Node::Text)),
                Event::CData(text) if !text.trim_ascii().is_empty() => return Ok(Some(Node::Text)),
                // Entities that a DTD defines are never expanded: one in an id is an error.
                Event::GeneralRef(entity) if !entity.is_char_ref() => return Ok(Some(Node::Text)),
                _ => {}
            }
        }
    }

    /// The next element in the open element, or `None` at its end.
    pub fn child(&mut self) -> Parsed<Option<Element<'a>>> {
        loop {
            match self.node()? {
                Some(Node::Element(element)) => return Ok(Some(element)),
                Some(Node::Text | Node::Comment(_)) => {}
                None => return Ok(None),
            }
        }
    }

    /// Reads the open element to its end.
    pub fn skip(&mut self) -> Parsed<()> {
        self.find(&|_| false).map(drop)
    }

    /// Reads the open element to its end, and gives the name of the first element inside it, at
    /// any depth, that `is_wanted`.
    pub fn find(&mut self, is_wanted: &impl Fn(&str) -> bool) -> Parsed<Option<String>> {
        let mut found = None;
        while let Some(child) = self.child()? {
            let inner = self.find(is_wanted)?;
            found = found.or_else(|| is_wanted(child.name()).then(|| child.name().into())).or(inner);
        }
        Ok(found)
    }

    /// Reads the open element to its end, and gives what it says of a failure: its `message`
    /// attribute, or else its first text.
    pub fn message(&mut self, element: &Element<'a>) -> Parsed<String> {
        self.skip()?;
        if let Ok(Some(message)) = element.attribute("message") {
            return Ok(message.into());
        }
        let contents = self.contents(element);
        let mut reader = Reader::from_str(contents);
        loop {
            let before = reader.buffer_position() as usize;
            match reader.read_event() {
                Ok(Event::CData(text)) => return Ok(text.into_inner().into()),
                Ok(Event::Text(text)) if text.trim().is_empty() => {}
                Ok(Event::Text(_) | Event::GeneralRef(_)) => {
                    let text = contents.get(before..).and_then(|rest| rest.split('<').next()).unwrap_or_default();
                    return Ok(quick_xml::escape::unescape(text).unwrap_or(text.into()).into());
                }
                Ok(Event::Eof) | Err(_) => return Ok(String::new()),
                Ok(_) => {}
            }
        }
    }

    /// What lies between the tags of the element that has just ended.
    pub fn contents(&self, ended: &Element<'a>) -> &'a str {
        self.text.get(ended.contents_start..self.last_end).unwrap_or_default()
    }

    /// The same, after its start tag.
    pub fn tag_and_contents(&self, ended: &Element<'a>) -> &'a str {
        self.text.get(ended.tag_start..self.last_end).unwrap_or_default()
    }
}

impl Element<'_> {
    /// Without its namespace.
    pub fn name(&self) -> &str {
        self.tag.local_name().into_inner()
    }

    pub fn attributes(&self) -> impl Iterator<Item = Parsed<Attribute<'_>>> {
        let mut attributes = self.tag.attributes();
        attributes.with_checks(false);
        attributes.map(|attribute| attribute.map_err(|error| error.to_string()))
    }

    /// An attribute's value, unless it is absent or empty.
    pub fn attribute(&self, name: &str) -> Parsed<Option<Cow<'_, str>>> {
        let found = self.tag.try_get_attribute(name).map_err(|error| error.to_string())?;
        Ok(found.as_ref().map(value_of).transpose()?.filter(|value| !value.is_empty()))
    }

    /// An attribute's value, or an empty text.
    pub fn text_of(&self, name: &str) -> Parsed<Cow<'_, str>> {
        Ok(self.attribute(name)?.unwrap_or_default())
    }

    /// A duration decides nothing, so one that cannot be read is left out.
    pub fn seconds(&self, name: &str) -> Option<f64> {
        self.attribute(name).ok()??.parse().ok()
    }

    pub fn count(&self, name: &str) -> Parsed<Option<u64>> {
        Ok(self.attribute(name)?.and_then(|count| count.trim().parse().ok()))
    }
}

pub(super) fn value_of<'a>(attribute: &Attribute<'a>) -> Parsed<Cow<'a, str>> {
    let name = attribute.key.into_inner();
    attribute.normalized_value(XmlVersion::Implicit1_0).map_err(|error| format!("in `{name}`: {error}"))
}
