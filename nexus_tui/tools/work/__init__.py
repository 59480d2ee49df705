"""`xopc_use`, `run_report` and their manual."""
