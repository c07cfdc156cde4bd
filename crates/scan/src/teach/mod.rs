//! What a spec could teach the engine, and what a draft of one does. Neither needs a model.

mod gaps;
mod taught;
mod trial;

pub use gaps::{MapGap, MapGapKind, map_gaps};
pub(crate) use taught::Taught;
pub use trial::SpecTrial;
