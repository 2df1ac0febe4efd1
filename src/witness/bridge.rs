use proptest::test_runner::TestError;
use serde::Serialize;

use super::Case;
use crate::{Error, Result};

/// The case of a proptest run that failed on a list of actions. It needs the feature `proptest`.
/// A run that was aborted has no case, and gives [`Error::Invalid`].
///
/// ```
/// use proptest::{collection::vec, prop_assert, test_runner::TestRunner};
/// use sealbook::witness::{Case, Proposal};
///
/// # let instance = sealbook::Digest::default();
/// let outcome = TestRunner::deterministic().run(&vec(0..100, 0..9), |list| Ok(prop_assert!(!list.contains(&7))));
/// if let Err(failure) = outcome {
///     let proposal = Proposal::new(instance, Case::try_from(failure)?, "proptest");
///     assert_eq!(proposal.case.to_string(), r#"{"actions":[7]}"#);
/// }
/// # else { panic!() }
/// # Ok::<(), sealbook::Error>(())
/// ```
impl<A: Serialize> TryFrom<TestError<Vec<A>>> for Case {
    type Error = Error;

    fn try_from(failure: TestError<Vec<A>>) -> Result<Self> {
        match failure {
            TestError::Fail(_, actions) => Self::of(&actions),
            TestError::Abort(reason) => {
                Err(Error::Invalid(format!("the run was aborted, with no failing case: {reason}")))
            }
        }
    }
}
