"""Pure decisions: an Agent and what was read give findings, objects to apply and a status."""
