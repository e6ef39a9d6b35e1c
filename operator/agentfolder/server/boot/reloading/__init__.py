"""Reload a local folder when it is edited. A pod imports none of this."""
