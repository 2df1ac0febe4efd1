//! Behaviour, through the public API and the real binary. One crate, so that it links once.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::indexing_slicing, clippy::panic)]

mod bank;
mod forgery;
mod results;
mod server;
mod simulated;
mod support;
mod team;

mod append;
mod authorities;
#[cfg(feature = "mirror")]
mod bucket;
mod cache;
mod claim_answers;
mod claim_cheats;
mod claim_private;
mod claim_receipts;
mod claim_steps;
mod claim_terms;
mod claims;
mod commands;
mod commit;
mod cosigner;
mod crash_test;
mod damage;
mod definitions;
mod engine_codes;
mod event_commands;
mod event_queries;
mod evolve_hosts;
mod evolve_programs;
mod faults;
mod fog;
mod fog_world;
mod followers;
mod formats;
mod golden;
mod importers;
mod inspect;
mod junit;
mod killed_writers;
mod limits;
mod line;
mod material;
#[cfg(feature = "mirror")]
mod mirror;
mod operations;
mod owners;
mod panics;
mod plans;
mod proofs;
mod properties;
mod rescue;
mod rollout;
mod served;
mod server_access;
mod server_limits;
mod sharing;
mod subjects;
mod turns;
mod vectors;
mod vouchers;
mod witness_hosts;
mod witness_programs;
