"""The names of the dashboard's tabs, in order. The command line and the kinds of need refer to them too."""

from typing import Literal, get_args

TabName = Literal["now", "plan", "tasks", "runs", "specs", "history", "doctor", "projects"]
TAB_NAMES: tuple[TabName, ...] = get_args(TabName)
