"""`pack --check`: whether committed manifests still give a folder's files."""
