"""The names by which a user chooses tools. This module is cheap to import, for the command line's help."""

from typing import Literal, get_args

Profile = Literal["default", "nexus-0.21"]
Group = Literal["nexus", "openspec", "work"]

PROFILES: tuple[Profile, ...] = get_args(Profile)
GROUPS: tuple[Group, ...] = get_args(Group)
