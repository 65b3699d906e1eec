---
title: ibfabric.core
changes_file: changelog.yaml
changes_format: combined
notesdir: fragments
keep_fragments: false
prelude_section_name: release_summary
prelude_section_title: Release Summary
use_fqcn: true
output:
  - {file: CHANGELOG.md, format: md}
