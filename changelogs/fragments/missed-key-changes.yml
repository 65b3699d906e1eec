bugfixes:
  - apply - refuses to give the managers different values of ``sm_key``, or of an ``m_key`` that protects.
  - apply - makes a standby master that missed a change of keys, if the master is gone.
  - audit, selfcheck - a standby that missed a change of keys sends no packet with its old one.
  - ib_fabric_info - sends nothing from a manager that is stopped for an unfinished change of keys.
