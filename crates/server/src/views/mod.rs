//! What the pages and the API both show, gathered from the store and the fleet.

pub mod fleet;
pub mod repository;
pub mod scan;
pub mod settings;
pub mod standing;
pub mod tracking;

/// How many days the charts cover.
const CHART_DAYS: u32 = 30;
