//! The web pages and the JSON API of `lurcher serve`.
