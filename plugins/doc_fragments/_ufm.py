# Copyright (c) The ibfabric.core maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  username:
    description: The user that O(password) belongs to.
    type: str
  password:
    description: The user's password. Give this, O(token) or O(client_cert).
    type: str
  token:
    description: An access token, as UFM issued it.
    type: str
  client_cert:
    description: A PEM file with a client certificate that UFM maps to a user. It may hold the key too.
    type: path
  client_key:
    description: A PEM file with the unencrypted key of O(client_cert).
    type: path
  ca_path:
    description: A PEM file with the issuer of UFM's certificate, to trust instead of the system's issuers.
    type: path
  validate_certs:
    description: Whether to check UFM's certificate. Without the check, anyone on the path can take the credentials.
    type: bool
    default: true
  timeout:
    description: Seconds to wait for each answer from UFM.
    type: int
    default: 60
attributes:
  check_mode:
    description: Can predict its result without changing anything.
    support: full
  diff_mode:
    description: Shows what changes when run with C(--diff).
    support: full
"""
