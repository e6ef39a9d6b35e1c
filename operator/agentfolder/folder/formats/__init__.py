"""One loader for each folder format."""
