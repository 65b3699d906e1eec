minor_changes:
  - The fabric playbooks start sooner, because the controller and the managers compile only the code that a run uses.
  - apply - the manager that makes the last change takes its last reading in the same module call.
