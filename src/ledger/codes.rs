//! The codes of the ledger's own refusals.

crate::error::code::codes! {
    /// The retry key was used before, with other content.
    RETRY_KEY_REUSED = "retry_key_reused",
    /// The records need a capability that is not in force. `upgrade` enables it.
    CAPABILITY_NOT_IN_FORCE = "capability_not_in_force",
    /// A later version of the capability is in force, and does not have this version of the record.
    RECORD_SUPERSEDED = "record_superseded",
    /// This program does not know the rules of the records, so it cannot write them.
    UNKNOWN_RULES = "unknown_rules",
    /// Only the ledger itself, or the record's own command, writes records of this type.
    RESERVED_RECORD = "reserved_record",
    /// The records, in this order, make up no kind of transaction.
    UNGRAMMATICAL = "ungrammatical",
    /// The capability is no newer than one that was enabled, or its name or codes cannot be used.
    INVALID_UPGRADE = "invalid_upgrade",
    /// Registered readers do not understand the capability yet.
    READERS_LAGGING = "readers_lagging",
    /// The authority is bound to a key, and the transaction is not signed with it.
    WRONG_KEY = "wrong_key",
    /// The ledger binds no key to the authority.
    AUTHORITY_NOT_BOUND = "authority_not_bound",
    /// The authority has a key already. `rotate` replaces it.
    AUTHORITY_BOUND = "authority_bound",
    /// The authority is revoked.
    AUTHORITY_REVOKED = "authority_revoked",
    /// The log has lost its record of the material, whose file is in `quarantine/`.
    MATERIAL_SET_ASIDE = "material_set_aside",
    /// The copy is of another ledger or history, or ends before the damage does.
    UNSUITABLE_COPY = "unsuitable_copy",
    /// Transaction 0 is damaged, so a repair needs a good copy.
    COPY_NEEDED = "copy_needed",
}
