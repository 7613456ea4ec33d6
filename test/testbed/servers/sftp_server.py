"""An SFTP server on loopback with only the protocol's basics: PORT ROOT HOST_KEY PASSWORD."""

import asyncio
import sys

import asyncssh
from asyncssh.sftp import SFTPServerHandler

port, root, host_key, password = sys.argv[1:]
SFTPServerHandler._extensions = []


class Login(asyncssh.SSHServer):
    def password_auth_supported(self):
        return True

    def validate_password(self, username, given):
        return given == password


class Files(asyncssh.SFTPServer):
    def __init__(self, channel):
        super().__init__(channel, chroot=root.encode())

    def read(self, file, offset, size):
        # The protocol lets a server give less than was asked for.
        return super().read(file, offset, min(size, 30000))


async def main():
    await asyncssh.listen("127.0.0.1", int(port), server_host_keys=[host_key], server_factory=Login, sftp_factory=Files)
    await asyncio.Future()


asyncio.run(main())
