"""SQLite: transactions on its file, and the room that its volume has for it."""
