---
collections:
  - name: https://example.org/capo/networking.git
    type: git
    version: main  # Pin a tag or a commit.
