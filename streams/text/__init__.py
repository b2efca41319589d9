"""From markup to text, language and terms."""
