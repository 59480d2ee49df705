"""The largest inputs that are accepted. Anything past one is refused by name."""

MIB = 1024 * 1024

STATE_FILE_BYTES = 256 * MIB
DOCUMENT_BYTES = 8 * MIB
CALL_BYTES = 16 * MIB
NESTING = 200
YAML_NODES = 1_000_000

TOO_DEEP = f"is nested deeper than the limit of {NESTING} levels"
