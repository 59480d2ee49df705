"""Chooses the changes and specs to validate: by the paths of their files, or by what git says has changed."""
