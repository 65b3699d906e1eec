---
ib_subnet_managers:
  hosts:
    ib-sm1: {opensm_priority: 14}
    ib-sm2: {opensm_priority: 13}
