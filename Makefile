export PATH := $(CURDIR)/.venv/bin:$(PATH):/usr/sbin
export ANSIBLE_COLLECTIONS_PATH := $(CURDIR)/.cache/collections
unexport PYTHONDONTWRITEBYTECODE # Tests start thousands of Python processes.

.PHONY: demo checked-demo quick test lint sanity pytest molecule examples galaxy reference bench soak setup

demo:
	@tools/setup
	@rm -rf .cache/demo/topology.yml .cache/demo/plan
	@ANSIBLE_DISPLAY_SKIPPED_HOSTS=false ANSIBLE_CALLBACK_RESULT_FORMAT=yaml ansible-playbook -i localhost, -c local \
		examples/demo.yml -e '{"lab_topology": "$(abspath $(TOPOLOGY))", "lab_dir": "$(CURDIR)/.cache/demo/lab"}' \
		-e '{"fabric_dir": "$(CURDIR)/.cache/demo", "fabric_output_dir": "plan"}'

# What needs neither Ansible nor a lab, and then one `apply` on a real OpenSM.
quick: setup
	ruff check
	ruff format --check
	mypy
	pytest --numprocesses 2 -q -rfE -p support.quick tests/unit
	pytest -q tests/live/test_installed.py -k tarball

# Two at a time, the longest first, and each one's output in one piece.
test:
	@$(MAKE) --no-print-directory --jobs 2 --output-sync=target pytest molecule sanity lint examples checked-demo galaxy

lint: setup
	ruff check
	ruff format --check
	mypy
	mypy tools/reference
	antsibull-changelog lint
	tools/reference --check
	antsibull-docs lint-collection-docs --plugin-docs --validate-collection-refs self .
	ansible-lint --offline

sanity: setup
	tools/sanity

pytest: setup
	pytest --numprocesses 2

molecule: setup
	molecule test --all

examples: example-university example-gpu-cloud

example-%: setup
	cd examples/$* && molecule test

checked-demo: setup
	@$(MAKE) --no-print-directory demo

galaxy: setup
	tools/galaxy-import

reference: setup
	tools/reference

bench: setup
	PYTHONPATH=.cache/collections:tests python -m bench $(PARTS) $(if $(TOPOLOGY),--topology "$(TOPOLOGY)") \
		$(if $(SMALL_TOPOLOGY),--small-topology "$(SMALL_TOPOLOGY)")

# Three at a time on two cores, since many of these tests wait for timeouts.
soak: setup
	SOAK=full pytest --numprocesses 3 --timeout 3600 -k "soak or only_in_full or larger_in_full"
	python tests/fuzz/run.py 10

setup:
	@tools/setup test
