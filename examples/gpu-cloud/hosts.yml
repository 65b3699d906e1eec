---
ib_subnet_managers:
  hosts:
    ib-sm1: {opensm_priority: 14}
    ib-sm2: {opensm_priority: 13}
tenants:
  children:
    acme:
      hosts:
        gpu[001:008]:
    borealis:
      hosts:
        gpu[009:012]:
    cygnus:
      hosts:
        gpu[013:015]:
