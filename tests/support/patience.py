"""How long a test waits for something that must happen."""

# Only a test that fails waits this long. On a busy machine one import of a model's SDK can take half a minute.
PATIENCE_SECONDS = 180
