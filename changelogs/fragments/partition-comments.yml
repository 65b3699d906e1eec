---
bugfixes:
  - An edit of partitions.conf keeps a comment with the member that it stands beside or above, also when that moves to
    another rule or partition. The comment of a member that is removed goes on a line of its own, marked ``(removed)``.
