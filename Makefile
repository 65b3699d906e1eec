export PATH := $(CURDIR)/.venv/bin:$(PATH):/usr/sbin
export ANSIBLE_COLLECTIONS_PATH := $(CURDIR)/.cache/collections

.PHONY: demo test lint sanity pytest molecule setup

demo:
	@tools/setup
	@ANSIBLE_DISPLAY_SKIPPED_HOSTS=false ANSIBLE_CALLBACK_RESULT_FORMAT=yaml ansible-playbook -i localhost, -c local \
		examples/demo.yml -e '{"lab_dir": "$(CURDIR)/.cache/demo", "lab_topology": "$(abspath $(TOPOLOGY))"}'

test: lint sanity molecule pytest

lint: setup
	ruff check
	ruff format --check
	mypy
	antsibull-changelog lint
	ansible-lint --offline

sanity: setup
	tools/sanity

pytest: setup
	pytest --numprocesses 2

molecule: setup
	molecule test --all

setup:
	@tools/setup test
