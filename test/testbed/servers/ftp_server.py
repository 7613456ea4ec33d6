"""FTP on loopback: ROOT PASSWORD CERTIFICATE KEY, then the ports for plain text, explicit TLS and implicit TLS."""

import logging
import sys

from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.handlers import FTPHandler, TLS_FTPHandler
from pyftpdlib.servers import FTPServer

root, password, certificate, key, *ports = sys.argv[1:]
logging.basicConfig(level=logging.WARNING)
FTPHandler.authorizer = DummyAuthorizer()
FTPHandler.authorizer.add_user("tester", password, root, perm="elradfmw")
FTPHandler.auth_failed_timeout = 0.01


class Explicit(TLS_FTPHandler):
    certfile = certificate
    keyfile = key
    tls_control_required = True
    tls_data_required = True


class Implicit(Explicit):
    def handle(self):
        self.secure_connection(self.ssl_context)

    def handle_ssl_established(self):
        super().handle()


servers = [FTPServer(("127.0.0.1", int(port)), kind) for port, kind in zip(ports, [FTPHandler, Explicit, Implicit])]
# They share one loop.
servers[0].serve_forever()
