"""The server's process: settings, start-up, logs and shutdown."""
