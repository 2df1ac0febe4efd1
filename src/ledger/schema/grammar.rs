use std::fmt;
use std::marker::PhantomData;

use crate::ledger::Record;
use crate::ledger::codes;
use crate::ledger::schema::record::RecordType;

/// A kind of transaction: which records it holds, in what order, and under what authority.
///
/// The grammar covers the records of its own capability. Records that other capabilities allow
/// anywhere may ride along in the same transaction. Each step takes as many records as it can.
/// A committer never names the kind: it follows from the records.
///
/// ```
/// use sealbook::{Capability, Grammar};
/// # use serde::{Deserialize, Serialize};
/// # macro_rules! record { ($type:ident, $kind:literal, $name:literal) => {
/// #     #[derive(Serialize, Deserialize)] struct $type;
/// #     impl sealbook::Record for $type { const KIND: u32 = $kind; const NAME: &str = $name; }
/// #     impl From<$type> for Order { fn from(record: $type) -> Self { Self::$type(record) } }
/// # } }
/// # record!(Placed, 1024, "placed");
/// # record!(Item, 1025, "item");
///
/// // `Placed` and `Item` are records, and each converts into an `Order`.
/// enum Order { Placed(Placed), Item(Item) }
///
/// // An order is placed with at least one item, and only by the shop.
/// let place = Grammar::new(1024, "place").one::<Placed>().one::<Item>().many::<Item>().by("shop");
/// let capability: Capability<Order> = Capability::version(1).transaction(place);
/// ```
pub struct Grammar<Input> {
    pub(in crate::ledger) production: Production,
    input: PhantomData<fn() -> Input>,
}

impl<Input: Send + 'static> Grammar<Input> {
    /// A kind with no steps yet. `kind` is stored, and a host's start at
    /// [`FIRST_HOST_KIND`](crate::FIRST_HOST_KIND). `name` appears in refusals.
    pub fn new(kind: u32, name: &'static str) -> Self {
        Self { production: Production { kind, name, steps: Vec::new(), authority: None }, input: PhantomData }
    }

    /// Next comes exactly one `R`.
    #[must_use]
    pub fn one<R: Record>(self) -> Self
    where
        Input: From<R>,
    {
        self.step::<R>(1, 1)
    }

    /// Next comes one `R`, or none.
    #[must_use]
    pub fn optional<R: Record>(self) -> Self
    where
        Input: From<R>,
    {
        self.step::<R>(0, 1)
    }

    /// Next comes any number of `R`, or none.
    #[must_use]
    pub fn many<R: Record>(self) -> Self
    where
        Input: From<R>,
    {
        self.step::<R>(0, usize::MAX)
    }

    /// Only the authority of this name may write such a transaction.
    #[must_use]
    pub fn by(mut self, authority: &'static str) -> Self {
        self.production.authority = Some(authority);
        self
    }

    /// Keeps the records so far out of [`Ledger::parse_json`](crate::Ledger::parse_json), and so out of
    /// `sealbook append`. It suits records that say that the host itself did something.
    #[must_use]
    pub fn not_from_json(mut self) -> Self {
        for step in &mut self.production.steps {
            step.record.from_json = |_, _| {
                Err(codes::RESERVED_RECORD
                    .refusal("records of this type are written only by their own commands")
                    .into())
            };
        }
        self
    }

    fn step<R: Record>(mut self, least: usize, most: usize) -> Self
    where
        Input: From<R>,
    {
        self.production.steps.push(Step { record: RecordType::of::<R, Input>(), least, most });
        self
    }
}

/// A [`Grammar`] without its type.
#[derive(Clone)]
pub(in crate::ledger) struct Production {
    pub kind: u32,
    pub name: &'static str,
    pub authority: Option<&'static str>,
    steps: Vec<Step>,
}

#[derive(Clone)]
struct Step {
    record: RecordType,
    least: usize,
    most: usize,
}

impl Production {
    pub fn records(&self) -> impl Iterator<Item = &RecordType> {
        self.steps.iter().map(|step| &step.record)
    }

    /// Whether records with these codes, in this order, fit the steps.
    pub fn matches(&self, codes: impl Iterator<Item = (u32, u8)>) -> bool {
        let mut codes = codes.peekable();
        for step in &self.steps {
            let mut taken = 0;
            while taken < step.most && codes.next_if_eq(&step.record.code()).is_some() {
                taken += 1;
            }
            if taken < step.least {
                return false;
            }
        }
        codes.next().is_none()
    }
}

impl fmt::Display for Production {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a `{}` transaction holds", self.name)?;
        for (index, Step { record, least, most }) in self.steps.iter().enumerate() {
            let amount = match (least, most) {
                (1, _) => "one",
                (_, 1) => "at most one",
                _ => "any number of",
            };
            write!(f, "{} {amount} `{}`", if index == 0 { "" } else { ", then" }, record.name)?;
        }
        Ok(())
    }
}
