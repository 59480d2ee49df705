"""The commands of version 0.1. Nothing is ever added here.

A user may have given one of them a key that a later command takes by default. The user's choice then wins.
"""

_IDS = """
    issue.decide issue.reopen issue.new issue.rename issue.remove work.answer work.approve work.review
    work.retry work.resume work.first run.start run.cancel work.pause work.create work.new work.status
    work.edit work.close work.reopen work.request_review work.wait work.delegate work.link work.unlink
    task.status task.new task.blocker task.dependent task.focus task.fold cycle.close plan.start
    draft.discard fix change.diff change.tick change.archive change.new project.new project.edit
    project.report milestone.status milestone.edit milestone.task note.edit note.status note.rename
    note.trash note.history note.restore automation.review automation.run automation.pause
    automation.resume automation.edit automation.delete panel.activate panel.deactivate seen find.next
    open back filter edit copy copy.text undo palette workspace reload theme settings help quit view.now
    view.plan view.tasks view.runs view.specs view.history view.doctor view.projects view.next
    view.previous down up page.down page.up top bottom preview.down preview.up
"""
FIRST_COMMANDS = frozenset(_IDS.split())
