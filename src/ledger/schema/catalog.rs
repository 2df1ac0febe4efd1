//! All that a program knows: its reducers, and every version of their capabilities.

use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::sync::OnceLock;

use wal_format::{Digest, Domain, payload};

use crate::ledger::schema::capability::Rules;
use crate::ledger::schema::declaration::Declaration;
use crate::ledger::schema::record::RecordType;
use crate::ledger::schema::reducer::AnyReducer;
use crate::ledger::schema::registry::Registry;
use crate::ledger::schema::registry::records::FIRST_DOMAIN_KIND;
use crate::ledger::schema::voucher::Vouchers;
use crate::ledger::{CapabilityId, Reducer};
use crate::{Error, Result};

/// The index of the ledger's own reducer, the [`Registry`].
pub(in crate::ledger) const REGISTRY: usize = 0;
/// That of [`Vouchers`], which every program knows too.
pub(in crate::ledger) const VOUCHERS: usize = 1;

/// The label changes whenever the engine stores a state in another way.
const LAYOUT: Domain = Domain::new("sealbook state layout 2");

#[derive(Clone)]
pub(in crate::ledger) struct Schema {
    pub reducers: Vec<ReducerType>,
    /// Every record type, by its kind and version.
    pub by_code: BTreeMap<(u32, u8), RecordType>,
    /// Both are worked out once, since a program may open its ledger thousands of times.
    checked: OnceLock<Result<()>>,
    layout: OnceLock<Digest>,
}

#[derive(Clone)]
pub(in crate::ledger) struct ReducerType {
    pub name: &'static str,
    pub state_version: u32,
    type_id: TypeId,
    predecessor: Option<TypeId>,
    pub create: fn() -> Box<dyn AnyReducer>,
    pub capabilities: Vec<(Declaration, Rules)>,
    lowest_kind: u32,
}

impl Default for Schema {
    fn default() -> Self {
        let mut schema =
            Self { reducers: Vec::new(), by_code: BTreeMap::new(), checked: OnceLock::new(), layout: OnceLock::new() };
        schema.add::<Registry>(1);
        schema.add::<Vouchers>(FIRST_DOMAIN_KIND);
        schema
    }
}

impl Schema {
    pub fn add<R: Reducer>(&mut self, lowest_kind: u32) {
        if self.has::<R>() {
            return;
        }
        self.checked.take();
        self.layout.take();
        let declare =
            |capability: crate::ledger::Capability<_>| (capability.rules.declaration(R::NAME), capability.rules);
        let capabilities: Vec<_> = R::capabilities().into_iter().map(declare).collect();
        for record in capabilities.iter().flat_map(|(_, rules)| rules.records()) {
            self.by_code.insert(record.code(), *record);
        }
        let is_built_in = lowest_kind == FIRST_DOMAIN_KIND;
        self.reducers.push(ReducerType {
            name: R::NAME,
            state_version: R::STATE_VERSION,
            type_id: TypeId::of::<R>(),
            predecessor: is_built_in.then(R::default).and_then(|reducer| reducer.__predecessor().map(Any::type_id)),
            create: || Box::new(R::default()),
            capabilities,
            lowest_kind,
        });
    }

    pub fn has<R: Reducer>(&self) -> bool {
        let wanted = TypeId::of::<R>();
        self.reducers.iter().any(|known| known.type_id == wanted || known.predecessor == Some(wanted))
    }

    /// Finds the mistakes that a host can make in its definitions.
    pub fn check(&self) -> Result<()> {
        self.checked.get_or_init(|| self.find_mistake()).clone()
    }

    fn find_mistake(&self) -> Result<()> {
        let mut earlier: Vec<(TypeId, &Declaration)> = Vec::new();
        for reducer in &self.reducers {
            if reducer.capabilities.is_empty() {
                return Err(Error::invalid(format_args!("the reducer `{}` has no capability", reducer.name)));
            }
            for (declaration, _) in &reducer.capabilities {
                declaration.check(reducer.lowest_kind).map_err(Error::Invalid)?;
                for (owner, other) in &earlier {
                    declaration.check_apart_from(other).map_err(Error::Invalid)?;
                    if other.id == declaration.id || (other.id.name == reducer.name && *owner != reducer.type_id) {
                        return Err(Error::invalid(format_args!("the capability {} is defined twice", other.id)));
                    }
                }
                earlier.push((reducer.type_id, declaration));
            }
        }
        Ok(())
    }

    /// The capabilities that a ledger can have in force: all but the registry's own.
    pub fn declarations(&self) -> impl Iterator<Item = &Declaration> {
        let optional = self.reducers.iter().skip(REGISTRY + 1);
        optional.flat_map(|reducer| &reducer.capabilities).map(|(declaration, _)| declaration)
    }

    /// The names of the capabilities that a new ledger gets. A voucher holds a host to storing its state in just one
    /// way, so a host with reducers of its own has to ask for that.
    pub fn default_capabilities(&self) -> Vec<String> {
        let others = || self.reducers.iter().skip(VOUCHERS + 1);
        let vouches = others().next().is_some() && self.is_all_built_in();
        let names = others().map(|reducer| reducer.name).chain(vouches.then_some(Vouchers::NAME));
        names.map(Into::into).collect()
    }

    pub fn is_all_built_in(&self) -> bool {
        self.reducers.iter().all(|reducer| reducer.lowest_kind <= FIRST_DOMAIN_KIND)
    }

    /// A digest of all that decides what a stored state holds. Programs with different layouts keep a snapshot each.
    pub fn layout(&self) -> Digest {
        *self.layout.get_or_init(|| {
            let reducers = Vec::from_iter(self.reducers.iter().map(|reducer| {
                (reducer.state_version, Vec::from_iter(reducer.capabilities.iter().map(|(declared, _)| declared)))
            }));
            let with_topics = self.by_code.values().filter(|record| record.topic.is_some()).map(RecordType::code);
            let mut bytes = Vec::new();
            // Numbers and strings always encode.
            let _ = payload::encode(&(reducers, Vec::from_iter(with_topics)), &mut bytes);
            LAYOUT.hash(&bytes)
        })
    }

    /// The capability that `name` or `name/version` means. A bare name means the newest version.
    pub fn resolve(&self, text: &str) -> Result<&Declaration> {
        let is_named = |declared: &&Declaration| declared.id.name == text || declared.id.to_string() == text;
        let newest = self.declarations().filter(is_named).max_by_key(|declared| declared.id.version);
        newest.ok_or_else(|| {
            let known: Vec<_> = self.declarations().map(|declared| declared.id.to_string()).collect();
            Error::invalid(format_args!("this program has no capability {text:?}; it has {}", known.join(", ")))
        })
    }

    /// The reducer and the rules for a capability, if this program defines it just as declared.
    pub fn rules_for(&self, declared: &Declaration) -> Option<(usize, &Rules)> {
        self.reducers.iter().enumerate().find_map(|(index, reducer)| {
            reducer.capabilities.iter().find(|(known, _)| known == declared).map(|(_, rules)| (index, rules))
        })
    }

    /// Every record type of every version, with the capability that has it.
    pub fn records(&self) -> impl Iterator<Item = (&CapabilityId, &RecordType)> {
        let capabilities = self.reducers.iter().flat_map(|reducer| &reducer.capabilities);
        capabilities.flat_map(|(declaration, rules)| rules.records().map(move |record| (&declaration.id, record)))
    }
}
