"""A stand-in for Obsidian's Local REST API plugin, over TLS, with a certificate that it signs itself."""

import json
import ssl
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


class Plugin(ThreadingHTTPServer):
    key = "a-key-made-up-for-tests"

    def __init__(self, root, scratch):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.root, self.scratch = root, scratch
        self.url = f"https://127.0.0.1:{self.server_address[1]}"
        self.calls, self.failing, self.closed, self.searches = [], set(), False, True
        self.indexed = threading.Event()
        self.indexed.set()
        self.renew_certificate()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_exception):
        self.shutdown()
        self.server_close()

    def renew_certificate(self):
        key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
        name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "Obsidian Local REST API")])
        day = timedelta(days=1)
        unsigned = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        pem = serialization.Encoding.PEM
        (both := self.scratch / "plugin.pem").write_bytes(
            unsigned.sign(key, hashes.SHA256()).public_bytes(pem)
            + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        )
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._tls.load_cert_chain(both)

    def finish_request(self, request, client_address):
        if self.closed:
            self.calls.append(("refused", ""))
            return
        with self._tls.wrap_socket(request, server_side=True) as secured:
            super().finish_request(secured, client_address)

    def handle_error(self, request, client_address):
        """A client that distrusts the certificate hangs up."""

    def notes_read(self):
        return [path for method, path in self.calls if method == "GET" and path.endswith(".md")]

    def answer(self, method, route, body, allowed):
        path = route.removeprefix("/vault/")
        file = self.root / path
        self.calls.append((method, path))
        if route == "/":
            return 200, {"authenticated": allowed, "versions": {}}
        if not allowed or path in self.failing:
            return 500 if allowed else 401, {"errorCode": 1, "message": "No."}
        if route == "/search/" and self.searches:
            self.indexed.wait(5)
            stats = {each.relative_to(self.root).as_posix(): each.stat() for each in self.root.rglob("*.md")}
            return 200, [
                {"filename": name, "result": {"mtime": stat.st_mtime_ns / 1e6, "size": stat.st_size}}
                for name, stat in stats.items()
            ]
        if method == "PUT":
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(body)
            return 204, b""
        if not route.startswith("/vault/") or not file.exists():
            return 404, {"errorCode": 40400, "message": "Not Found"}
        if file.is_dir():
            names = [each.name + "/" * each.is_dir() for each in file.iterdir()]
            return 200 if names else 404, {"files": names}
        if method == "DELETE":
            (self.root / ".trash").mkdir(exist_ok=True)
            file.replace(self.root / ".trash" / file.name)
            return 204, b""
        return 200, file.read_bytes()


class _Handler(BaseHTTPRequestHandler):
    def serve(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        allowed = self.headers.get("Authorization") == f"Bearer {self.server.key}"
        status, answer = self.server.answer(self.command, unquote(self.path.partition("?")[0]), body, allowed)
        data = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PUT = do_DELETE = serve  # noqa: N815

    def log_message(self, *_arguments):
        pass
