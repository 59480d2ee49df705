"""The command line. Each handler is imported only when its command runs."""
