"""What `ansible-vault` writes."""

import textwrap

from ansible.parsing.vault import VaultLib, VaultSecret

PASSWORD = "only-for-tests"


def encrypted(text):
    return VaultLib().encrypt(text, VaultSecret(PASSWORD.encode())).decode()


def inline(text):
    """The value for a key in YAML."""
    return "!vault |\n" + textwrap.indent(encrypted(text), " " * 10)
