"""From bytes to values that know their lines. No message here quotes the source text."""
