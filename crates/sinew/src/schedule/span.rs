//! Spans for profilers, with the `tracing` feature.

/// Enters a span named `$kind`, with the field `name`, until the end of the block. Without the feature it is nothing.
macro_rules! span {
    ($kind:literal, $name:expr) => {
        #[cfg(feature = "tracing")]
        let _span = tracing::info_span!(target: "sinew", $kind, name = $name.as_str()).entered();
        #[cfg(not(feature = "tracing"))]
        let _ = &$name;
    };
}

pub(super) use span;
