---
- name: Load the intent
  ansible.builtin.import_tasks: steps/load.yml

- name: Read the hosts and the ports
  ansible.builtin.import_tasks: steps/read.yml

- name: Apply, and leave a record however that ends
  block:
    - name: Check the plan, and carry it out
      block:
        - name: Check the plan # noqa: run-once[task]
          ibfabric.core.internal_fabric:
            step: check_plan
          run_once: true
          register: fabric_result

        # Every host includes a file for every phase, which keeps the phases in order.
        - name: Carry it out, standbys first
          ansible.builtin.include_tasks:
            file: steps/{{ 'after-install' if __fabric_phase.step == 'plan' else 'phase' }}.yml
          loop: "{{ fabric_result.phases }}"
          loop_control:
            loop_var: __fabric_phase
            label: "{{ __fabric_phase.title }}"

        - name: Finish what was begun
          when: fabric_result.phases | length > 0
          block:
            - name: Read each host again, or go back if the change was called off
              ibfabric.core.internal_fabric:
                step: read_again
              ignore_unreachable: true

            - name: Complete the last reading
              ibfabric.core.internal_fabric:
                step: complete_last_reading
              ignore_unreachable: true
      always:
        - name: Register each host's result
          ansible.builtin.import_tasks: steps/register.yml

    - name: Give the verdict # noqa: run-once[task]
      ibfabric.core.internal_fabric:
        step: sum_up
      run_once: true
      register: fabric_result
  always:
    - name: Record the run on the managers
      ibfabric.core.internal_fabric:
        step: record_run
      ignore_unreachable: true
