//! Refusing a job that would run out of memory, since an allocation that fails ends the process.

/// Less than this is never worth asking about.
pub(crate) const SMALL: usize = 16 << 20;

/// Asks the system for `bytes`, and gives them back untouched.
pub(crate) fn check_room(bytes: usize) -> Result<(), String> {
    let mut trial = Vec::<u8>::new();
    if bytes > SMALL && trial.try_reserve_exact(bytes).is_err() {
        return Err(format!(
            "it is too large: it needs about {} MiB more memory than this process can get; split it, or allow more",
            bytes >> 20
        ));
    }
    // An allocation that is never used would be optimised away.
    std::hint::black_box(&trial);
    Ok(())
}

/// Checks that there is room for the values of a JSON text, which take more than their spelling.
pub(crate) fn check_room_for_json(text: &str) -> Result<(), String> {
    const BYTES_FOR_A_VALUE: usize = 64;
    if text.len() < SMALL / BYTES_FOR_A_VALUE {
        return Ok(());
    }
    let values = text.bytes().filter(|&byte| byte == b',').count();
    check_room(2 * text.len() + BYTES_FOR_A_VALUE * values)
}
