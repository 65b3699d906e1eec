"""A throwaway issuer, with a certificate for the server and one for a client."""

from datetime import datetime, timedelta, timezone
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

SIGNS_CERTIFICATES = x509.KeyUsage(False, False, False, False, False, True, True, False, False)


def write_certificates(folder):
    """Writes ca, server and client, each as .pem and .key."""
    keys = {name: ec.generate_private_key(ec.SECP256R1()) for name in ("ca", "server", "client")}
    extensions = {
        "ca": [(x509.BasicConstraints(ca=True, path_length=0), True), (SIGNS_CERTIFICATES, True)],
        "server": [(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False)],
        "client": [(x509.SubjectAlternativeName([x509.DNSName("automation.example.org")]), False)],
    }
    now = datetime.now(timezone.utc)
    for name, key in keys.items():
        builder = x509.CertificateBuilder(
            issuer_name=x509.Name.from_rfc4514_string("CN=ca"),
            subject_name=x509.Name.from_rfc4514_string(f"CN={name}"),
            public_key=key.public_key(),
            serial_number=x509.random_serial_number(),
            not_valid_before=now - timedelta(days=1),
            not_valid_after=now + timedelta(days=1),
        )
        for extension, is_critical in [
            *extensions[name],
            (x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False),
            (x509.AuthorityKeyIdentifier.from_issuer_public_key(keys["ca"].public_key()), False),
        ]:
            builder = builder.add_extension(extension, is_critical)
        pem = serialization.Encoding.PEM
        (folder / f"{name}.pem").write_bytes(builder.sign(keys["ca"], hashes.SHA256()).public_bytes(pem))
        (folder / f"{name}.key").write_bytes(
            key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        )
