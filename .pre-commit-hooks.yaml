- id: openspec-validate
  name: Validate OpenSpec changes and specs
  description: Checks each change and spec that has a staged file.
  entry: nexus-tui openspec validate --level warning
  language: python
  files: (^|/)openspec/(changes|specs)/
  exclude: (^|/)openspec/changes/archive/
  require_serial: true
