//! What tests of any layer may use from a later one.

pub(crate) use crate::report::testing::assert_redaction_keeps_judgement;
