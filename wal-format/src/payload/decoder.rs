use bincode::enc::write::SizeWriter;
use bincode::error::DecodeError;
use serde::de::{self, DeserializeSeed, IntoDeserializer, Visitor};

use super::{CONFIG, PayloadError, one_deeper};

type Result<T, E = PayloadError> = std::result::Result<T, E>;

pub(super) struct Decoder<'de> {
    pub rest: &'de [u8],
    pub depth: usize,
}

impl<'de> Decoder<'de> {
    #[inline]
    fn scalar<T: bincode::BorrowDecode<'de, ()> + bincode::Encode>(&mut self) -> Result<T> {
        let (value, used): (T, usize) = bincode::borrow_decode_from_slice(self.rest, CONFIG).map_err(describe)?;
        let mut shortest = SizeWriter::default();
        bincode::encode_into_writer(&value, &mut shortest, CONFIG).map_err(PayloadError::new)?;
        if used != shortest.bytes_written {
            return Err(PayloadError::new("a number is not in its shortest form"));
        }
        self.rest = self.rest.get(used..).unwrap_or_default();
        Ok(value)
    }

    #[inline]
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth = one_deeper(self.depth)?;
        let value = read(self);
        self.depth -= 1;
        value
    }

    /// The length of a sequence or map. Each item takes at least a byte, which bounds the work.
    fn collection_len(&mut self) -> Result<usize> {
        let len = self.scalar()?;
        if len > self.rest.len() {
            return Err(PayloadError::new(format_args!("{len} items do not fit in the bytes left")));
        }
        Ok(len)
    }
}

#[cold]
fn describe(error: DecodeError) -> PayloadError {
    PayloadError::new(match error {
        DecodeError::UnexpectedEnd { .. } => "the value is cut short",
        DecodeError::Utf8 { .. } | DecodeError::InvalidCharEncoding(_) => "text is not UTF-8",
        _ => "a number or flag is out of range",
    })
}

macro_rules! scalars {
    ($($method:ident => $visit:ident),*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            visitor.$visit(self.scalar()?)
        }
    )*};
}

impl<'de> de::Deserializer<'de> for &mut Decoder<'de> {
    type Error = PayloadError;

    // Strings and bytes are borrowed, so a false length fails before anything is allocated.
    scalars! {
        deserialize_bool => visit_bool, deserialize_char => visit_char,
        deserialize_f32 => visit_f32, deserialize_f64 => visit_f64,
        deserialize_u16 => visit_u16, deserialize_u32 => visit_u32,
        deserialize_i8 => visit_i8, deserialize_i16 => visit_i16, deserialize_i32 => visit_i32,
        deserialize_u64 => visit_u64, deserialize_u128 => visit_u128,
        deserialize_i64 => visit_i64, deserialize_i128 => visit_i128,
        deserialize_str => visit_borrowed_str, deserialize_string => visit_borrowed_str,
        deserialize_bytes => visit_borrowed_bytes, deserialize_byte_buf => visit_borrowed_bytes
    }

    // With this inlined 32 times, as for a `[u8; 32]`, LLVM takes a quarter of an hour to optimise the caller.
    #[inline(never)]
    fn deserialize_u8<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_u8(self.scalar()?)
    }

    serde::forward_to_deserialize_any!(identifier ignored_any);

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value> {
        Err(PayloadError::new(
            "the type needs a self-describing format, as `serde_json::Value` and `tag` or \
             `untagged` enums do: use a plain enum, or keep JSON as text",
        ))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.scalar()? { self.nested(|inner| visitor.visit_some(inner)) } else { visitor.visit_none() }
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        self.nested(|inner| visitor.visit_newtype_struct(inner))
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let left = self.collection_len()?;
        self.nested(|decoder| visitor.visit_seq(Items::<true> { decoder, left }))
    }

    #[inline]
    fn deserialize_tuple<V: Visitor<'de>>(self, left: usize, visitor: V) -> Result<V::Value> {
        self.nested(|decoder| visitor.visit_seq(Items::<false> { decoder, left }))
    }

    fn deserialize_tuple_struct<V>(self, _: &str, len: usize, visitor: V) -> Result<V::Value>
    where
        V: Visitor<'de>,
    {
        self.deserialize_tuple(len, visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let left = self.collection_len()?;
        self.nested(|decoder| visitor.visit_map(Entries { decoder, left, last_key: &[] }))
    }

    #[inline]
    fn deserialize_struct<V>(self, _: &str, fields: &[&str], visitor: V) -> Result<V::Value>
    where
        V: Visitor<'de>,
    {
        self.deserialize_tuple(fields.len(), visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value> {
        visitor.visit_enum(self)
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

/// The fields of a tuple or struct or, when `COUNTED`, the items of a sequence with a stored length.
struct Items<'a, 'de, const COUNTED: bool> {
    decoder: &'a mut Decoder<'de>,
    left: usize,
}

impl<'de, const COUNTED: bool> de::SeqAccess<'de> for Items<'_, 'de, COUNTED> {
    type Error = PayloadError;

    #[inline]
    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = left;
        let before = self.decoder.rest.len();
        let item = seed.deserialize(&mut *self.decoder)?;
        if COUNTED && self.decoder.rest.len() == before {
            return Err(PayloadError::new("an item of a sequence takes no bytes"));
        }
        Ok(Some(item))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.left)
    }
}

struct Entries<'a, 'de> {
    decoder: &'a mut Decoder<'de>,
    left: usize,
    last_key: &'de [u8],
}

impl<'de> de::MapAccess<'de> for Entries<'_, 'de> {
    type Error = PayloadError;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = left;
        let before = self.decoder.rest;
        let key = seed.deserialize(&mut *self.decoder)?;
        let (encoded, _) = before.split_at(before.len() - self.decoder.rest.len());
        if encoded <= self.last_key {
            return Err(PayloadError::new("the keys of a map are repeated or out of order"));
        }
        self.last_key = encoded;
        Ok(Some(key))
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value> {
        seed.deserialize(&mut *self.decoder)
    }
}

impl<'de> de::EnumAccess<'de> for &mut Decoder<'de> {
    type Error = PayloadError;
    type Variant = Self;

    fn variant_seed<V: DeserializeSeed<'de>>(self, seed: V) -> Result<(V::Value, Self)> {
        let index: u32 = self.scalar()?;
        Ok((seed.deserialize(IntoDeserializer::<PayloadError>::into_deserializer(index))?, self))
    }
}

impl<'de> de::VariantAccess<'de> for &mut Decoder<'de> {
    type Error = PayloadError;

    fn unit_variant(self) -> Result<()> {
        Ok(())
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<T::Value> {
        self.nested(|inner| seed.deserialize(inner))
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value> {
        de::Deserializer::deserialize_tuple(self, len, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: &[&str], visitor: V) -> Result<V::Value> {
        de::Deserializer::deserialize_tuple(self, fields.len(), visitor)
    }
}
