"""A throwaway certificate authority."""

import ssl
import subprocess


class Authority:
    def __init__(self, folder, name="ca"):
        self._folder = folder
        self.certificate, self._key = self._make(name)

    def _make(self, name, *options):
        certificate, key = self._folder / f"{name}.pem", self._folder / f"{name}.key"
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                        "ec_paramgen_curve:prime256v1", "-nodes", "-subj", f"/CN={name}",
                        "-keyout", key, "-out", certificate, *options],
                       check=True, capture_output=True)
        return certificate, key

    def issue(self, name, subject="IP:127.0.0.1"):
        return self._make(name, "-CA", self.certificate, "-CAkey", self._key,
                          "-addext", f"subjectAltName={subject}",
                          "-addext", "basicConstraints=CA:FALSE")

    def server_context(self, subject="IP:127.0.0.1", demands_certificate=False):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(*self.issue("server", subject))
        if demands_certificate:
            context.verify_mode = ssl.CERT_REQUIRED
            context.load_verify_locations(self.certificate)
        return context
