"""Bounds that keep the time and memory spent on any folder small."""

MAX_FOLDER_BYTES = 16 * 1024 * 1024
MAX_FILES = 2_000
MAX_PATH_NAME_BYTES = 128 * 1024
MAX_FILE_BYTES = 1_000_000
MAX_READABLE_BYTES = 256 * 1024
"""The largest file of knowledge or of a skill that a tool returns."""
MAX_PATH_DEPTH = 16
MAX_SEGMENT_BYTES = 255

MAX_NESTING = 64
"""Levels in YAML, JSON or ACL."""
MAX_ALIAS_VALUES = 100_000
"""Values that the aliases of one YAML document stand for."""
MAX_VALUES = 500_000
"""Settings, placeholders and references in all the files of a folder."""
CHARACTERS_PER_VALUE = 64
"""How text counts when it is used more than once."""
MAX_PATTERN_CHECKS = 500_000
"""Comparisons of a tool pattern with a tool name in a folder."""
MAX_FINDINGS_PER_FILE = 100
"""For each severity."""
