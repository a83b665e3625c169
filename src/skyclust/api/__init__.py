"""The public functions. Each checks its options and composes the stages."""
