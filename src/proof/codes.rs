//! The codes of the refusals of checkpoints and proofs.

crate::error::code::codes! {
    /// None of the supplied keys has signed the checkpoint.
    NOT_SIGNED = "not_signed",
    /// A supplied cosigner has not signed the checkpoint.
    NOT_COSIGNED = "not_cosigned",
    /// The checkpoint has a wrong signature, or a root that its size rules out.
    INVALID_CHECKPOINT = "invalid_checkpoint",
    /// The checkpoint is of another ledger, or of another history of it.
    WRONG_ORIGIN = "wrong_origin",
    /// What should be later covers fewer transactions than the checkpoint.
    ROLLED_BACK = "rolled_back",
    /// The transactions are not those that the checkpoint covers, or the proof that they are was edited.
    FORKED = "forked",
    /// The proof does not lead from the transaction to the checkpoint.
    INVALID_PROOF = "invalid_proof",
    /// The consistency proof starts from another size than the checkpoint that is held. The id is the size to ask for.
    WRONG_PROOF_START = "wrong_proof_start",
    /// The checkpoint is too early to cover the transaction.
    NOT_COVERED = "not_covered",
}
