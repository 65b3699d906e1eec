---
communication:
  forums:
    - topic: Questions about Ansible
      url: https://forum.ansible.com/c/help/6/none
