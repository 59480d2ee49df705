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

      Leave the method to the design.

      A change must have at least one delta. If no behaviour changes, as in a refactoring, list no capability
      and set `skip_specs: true` in the change's .openspec.yaml; its specs/ folder must then stay empty. Keep
      that file's `schema` line. If this change builds on another open one, list that under `depends_on` there.
  - id: specs
    generates: specs/**/*.md
    description: The behaviour that is added, changed or removed
    template: spec.md
    requires: [proposal]
    instruction: |
      Write one delta for each capability in the proposal. Describe what can be observed from outside, not how
      it is built. Archiving merges the delta into the spec by its headings, so follow these rules exactly.

      The file
      - It is specs/<capability>/spec.md in the change, with the same folder name as the spec under
        openspec/specs/ (`area/name` is allowed). A delta under any other file name is an error.
      - It has at least one of the four sections below, with at least one entry. Delete those that you do not use.
      - Every requirement stands inside one of those sections. Prose outside a requirement is not merged.
      - Nothing inside an HTML comment or a code fence is read as a heading. Delete the template's comments,
        close every fence, and leave no git conflict marker.
      - For a new capability, start with `## Purpose`: 50 characters or more on what it is for, and no TBD or
        TODO. A new capability can only have ADDED requirements. For an existing one, leave the Purpose out.

      The sections, which are applied in the order RENAMED, REMOVED, MODIFIED, ADDED
      - `## ADDED Requirements`: new blocks. The name must not be in the spec yet, in any case or spacing.
      - `## MODIFIED Requirements`: whole blocks, which replace the spec's. Read the spec as it is now, copy
        the block with every one of its scenarios, then edit it. A scenario may be reworded or added, but its
        name must stay. To drop or rename one, replace the requirement instead: rename NAME to "NAME (replaced)",
        list "NAME (replaced)" under REMOVED, and put the new block, as NAME, under ADDED.
      - `## REMOVED Requirements`: the `### Requirement: NAME` line, then **Reason** and **Migration**. To remove
        a spec's last requirement, set `retire_capabilities: true` in the change's .openspec.yaml.
      - `## RENAMED Requirements`: pairs of lines, FROM and then TO. The new name must be free. To change the
        text too, use the new name under MODIFIED.
          - FROM: `### Requirement: OLD`
          - TO: `### Requirement: NEW`

      The names
      - A name under MODIFIED, REMOVED or FROM must match the spec exactly, in case and spacing too. If another
        open change adds that requirement, that change must be archived first.
      - A name appears only once in a delta, apart from such a replacement, and a renamed requirement's new
        name under MODIFIED.

      Each added or modified requirement
      - It starts with `### Requirement: NAME` (three hashes) at the start of a line.
      - Its text comes next, and has SHALL or MUST in capitals, in English whatever the language of the rest.
        Keep it under 500 characters.
      - It has at least one `#### Scenario: NAME` (four hashes, not a bullet or bold text), with WHEN and THEN
        bullets under it that a test could follow.

      When you are done, validate the change with --strict and correct what it reports. If someone edits the
      same requirement before this change is archived, archive refuses; rebase then brings the delta up to date.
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

      Write each task as `- [ ] 1.1 What to do`. Its number starts with its group's number, and no number is
      used twice. Only checkboxes are counted, so a plain bullet is no task, and only `[x]` is done. Put no
      checkbox in a comment or a code fence, because it would be counted too. Archive asks before it goes ahead
      with a task still open, so list only work that belongs to this change.

      Keep a task small enough for one sitting, and say how to tell that it is finished.
      Between them, the tasks should cover every scenario in the deltas.
apply:
  requires: [tasks]
  tracks: tasks.md
  instruction: |
    Read the context files, then do the open tasks in order. Tick each box as soon as its task is done.
    Do not edit openspec/specs/: archiving merges the deltas. If the specs or the design turn out to be wrong,
    stop and ask.
