minor_changes:
  - lab role - each manager's folder has a ``stop`` script, which ends its OpenSM so that a standby takes over.
bugfixes:
  - lab role - restarting one manager no longer leaves another waiting for ever for its answer.
