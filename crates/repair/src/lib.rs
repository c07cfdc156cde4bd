//! Patches for findings, and the checks that each must pass.
