---
ib_subnet_managers:
  hosts:
    ib-sm1:
    ib-sm2:
