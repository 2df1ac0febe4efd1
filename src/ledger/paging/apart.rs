use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, OnceLock};

use serde::de::{DeserializeOwned, Error as _};
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use wal_format::{Digest, payload};

use super::mode::{self, Loading, Placed};
use super::page::Address;
use super::source::Source;

/// A part of a state that stays in its page until it is used, and is saved again only if it has changed.
///
/// If it can be neither read nor rebuilt, it reads as its default, and its source fails from then on.
pub(crate) struct Apart<T> {
    /// The value, if it was made or changed in memory.
    changed: Option<T>,
    /// Its page, unless it has changed since that was written.
    stored: OnceLock<Box<Stored<T>>>,
}

/// A value as it is in a page.
struct Stored<T> {
    address: Address,
    /// `None` if the value was saved from memory, and so never needs loading.
    source: Option<Arc<Source>>,
    value: OnceLock<T>,
}

/// What the enclosing page holds.
#[derive(Serialize, Deserialize)]
enum Form<'a> {
    Inline(#[serde(with = "serde_bytes")] &'a [u8]),
    Page(Digest),
}

impl<T> Apart<T> {
    pub fn new(value: T) -> Self {
        Self { changed: Some(value), stored: OnceLock::new() }
    }
}

impl<T: Default + DeserializeOwned> Stored<T> {
    fn read(&self) -> T {
        let Some(source) = &self.source else { return T::default() };
        source.count_read(self.address.len);
        let loading = Loading { source: source.clone(), is_eager: false };
        let read = loading.load(self.address, |bytes| payload::decode(bytes));
        read.map_err(|error| source.fail(error)).unwrap_or_default()
    }

    fn load(&self) -> T {
        if let Some(source) = &self.source {
            source.count_held(self.address.len);
        }
        self.read()
    }
}

impl<T: Default + DeserializeOwned> Apart<T> {
    /// Looks at the value, and does not keep it in memory for that.
    pub fn peek<R>(&self, look: impl FnOnce(&T) -> R) -> R {
        match self.stored.get() {
            Some(stored) if self.changed.is_none() && stored.value.get().is_none() => look(&stored.read()),
            _ => look(self),
        }
    }
}

impl<T: Default + DeserializeOwned> Deref for Apart<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        if let Some(value) = &self.changed {
            return value;
        }
        let absent = || Box::new(Stored { address: Address::default(), source: None, value: OnceLock::new() });
        let stored = self.stored.get_or_init(absent);
        stored.value.get_or_init(|| stored.load())
    }
}

impl<T: Default + DeserializeOwned> DerefMut for Apart<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        let stored = self.stored.take();
        if let Some(Stored { source: Some(source), address, .. }) = stored.as_deref() {
            source.count_changed(address.len);
        }
        let load = |mut stored: Box<Stored<T>>| stored.value.take().unwrap_or_else(|| stored.load());
        self.changed.get_or_insert_with(|| stored.map(load).unwrap_or_default())
    }
}

impl<T: Default + Serialize + DeserializeOwned> Serialize for Apart<T> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        if !mode::is_saving() {
            return self.peek(|value| value.serialize(to));
        }
        if let Some(stored) = self.stored.get() {
            mode::link(stored.address);
            return Form::Page(stored.address.digest).serialize(to);
        }
        match mode::place(|out| payload::encode(&**self, out)).map_err(S::Error::custom)? {
            Placed::Inline(bytes) => Form::Inline(&bytes).serialize(to),
            Placed::At(address) => {
                self.stored.get_or_init(|| Box::new(Stored { address, source: None, value: OnceLock::new() }));
                Form::Page(address.digest).serialize(to)
            }
        }
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Apart<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        if !mode::is_loading() {
            return T::deserialize(from).map(Self::new);
        }
        let digest = match Form::deserialize(from)? {
            Form::Inline(bytes) => return payload::decode(bytes).map(Self::new).map_err(D::Error::custom),
            Form::Page(digest) => digest,
        };
        let (loading, address) = mode::resolve(digest).ok_or_else(|| D::Error::custom("no page is being loaded"))?;
        if loading.is_eager {
            return loading.load(address, |bytes| payload::decode(bytes)).map(Self::new).map_err(D::Error::custom);
        }
        let stored = Stored { address, source: Some(loading.source), value: OnceLock::new() };
        Ok(Self { changed: None, stored: Box::new(stored).into() })
    }
}

impl<T: Default> Default for Apart<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

/// The copy is all in memory, and belongs to no state.
impl<T: Clone + Default + DeserializeOwned> Clone for Apart<T> {
    fn clone(&self) -> Self {
        Self::new(self.peek(T::clone))
    }
}

impl<T: fmt::Debug + Default + DeserializeOwned> fmt::Debug for Apart<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.peek(|value| value.fmt(f))
    }
}
