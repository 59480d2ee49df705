"""The declarations of the commands, one module for each area. `table.AREAS` lists the modules."""
