"""Results as sentences, warnings, text and JSON."""
