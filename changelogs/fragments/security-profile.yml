---
minor_changes:
  - "fabric role - ``fabric_security_profile: tenants`` sets what each manager's OpenSM offers against a tenant's root
    user, and closes the options file, the cache and the log to other users. The plan says what a build does not offer."
security_fixes:
  - fabric role - on a site with ``isolate`` rules, the warning ``default-management-key`` stays until
    ``m_key_protection_level`` is 2 or more. At level 0 any host can read the M_Key from a port.
  - a failure to route no longer quotes those errors from OpenSM's log that can hold an M_Key or an SM_Key.
