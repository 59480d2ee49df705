"""The 14 tools of nexus-core 0.21, for `--profile nexus-0.21`."""
