"""Certificates that have signed themselves."""
import subprocess
from pathlib import Path


def make_certificate(folder: Path, name: str, host: str = "127.0.0.1") -> tuple[Path, Path]:
    """Returns it and its key."""
    certificate, key = folder / f"{name}.crt", folder / f"{name}.key"
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
         "-nodes", "-subj", "/CN=test", "-addext", f"subjectAltName=IP:{host}",
         "-keyout", key, "-out", certificate], check=True, capture_output=True)
    return certificate, key
