minor_changes:
  - fabric role - ``fabric_cabling`` takes cabling plans as NDT, CSV or Excel workbooks. Workbooks need openpyxl on the controller.
  - discover playbook - names adapters that have factory descriptions from the plans in ``fabric_cabling``.
