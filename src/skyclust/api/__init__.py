"""The public functions and classes. Each checks its options and composes the stages."""
