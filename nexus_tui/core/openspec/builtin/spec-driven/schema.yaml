name: spec-driven
version: 1
description: Say why, specify what, design how, then list the tasks
artifacts:
  - id: proposal
    generates: proposal.md
    description: The reason for the change, and its scope
    template: proposal.md
    requires: []
    instruction: |
      Write a page or less that lets a reviewer say yes or no.

      - Why: the problem, and what it costs to leave it. At least 50 characters.
      - What Changes: one bullet for each thing that a user would notice. Mark those that break something.
      - Capabilities: each spec that you will create or change, by its folder under openspec/specs/.
        Look at the existing specs first and reuse their names. Each one listed needs a delta.
      - Impact: the code, interfaces and other teams that are touched.

      Leave the method to the design. If no behaviour changes, as in a refactoring, list no capability and
      set `skip_specs: true` in the change's .openspec.yaml.
  - id: specs
    generates: specs/**/*.md
    description: The behaviour that is added, changed or removed
    template: spec.md
    requires: [proposal]
    instruction: |
      Write one delta for each capability in the proposal, at specs/<capability>/spec.md. Describe what can
      be observed from outside, not how it is built. Tools read these headings, so keep them exact.

      - `## ADDED Requirements`: new `### Requirement: NAME` blocks.
      - `## MODIFIED Requirements`: whole blocks, which replace the spec's. Copy the current block with every
        one of its scenarios, then edit it. The name must match exactly.
      - `## REMOVED Requirements`: the `### Requirement: NAME` line, then **Reason** and **Migration**.
      - `## RENAMED Requirements`: a line - FROM: `### Requirement: OLD`, then - TO: `### Requirement: NEW`.
        To change its text too, use the new name under MODIFIED.

      Every added or modified requirement needs a sentence with SHALL or MUST, and at least one
      `#### Scenario: NAME` (four hashes) with WHEN and THEN bullets that a test could follow.

      For a new capability, start with `## Purpose` and at least 50 characters on what it is for. For an
      existing one leave that out. Delete the sections that you do not use, and run validate when done.
  - id: design
    generates: design.md
    description: How it will be built, and why that way
    template: design.md
    requires: [proposal]
    instruction: |
      Record the choices that would be expensive to reverse: new dependencies, data formats, migrations,
      security, anything that spans modules. For each, name the alternative that you rejected and why.

      Do not repeat the proposal or the specs. For a small change a few lines are enough. If an open question
      would alter the specs or the tasks, ask the user now instead of listing it.
  - id: tasks
    generates: tasks.md
    description: The checklist that tracks the work
    template: tasks.md
    requires: [specs, design]
    instruction: |
      List the work in the order in which it can be done, under headings such as `## 1. Storage`.

      Write each task as `- [ ] 1.1 What to do`, with its group's number first. Only checkboxes are counted,
      and only `[x]` is done. Keep a task small enough for one sitting, and say how to tell that it is finished.
      Between them, the tasks should cover every scenario in the deltas.
apply:
  requires: [tasks]
  tracks: tasks.md
  instruction: |
    Read the context files, then do the open tasks in order. Tick each box as soon as its task is done.
    If the specs or the design turn out to be wrong, stop and ask.
