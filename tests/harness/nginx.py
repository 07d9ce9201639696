"""nginx on loopback in front of a service, as a gateway that can be told to refuse."""

import contextlib
import ssl

import httpx

from tests.harness.processes import Process, free_port
from tests.harness.shared import program

REFUSALS = (401, 403, 404, 408, 429, 502)
CONFIG = """
daemon off; master_process off; pid {folder}/nginx.pid; error_log stderr;
events {{}}
http {{
  log_format short "$request_method $uri $status";
  access_log {folder}/access.log short;
  {temp_paths}
  server {{
    listen 127.0.0.1:{port}{tls};
    client_max_body_size 64k;
    proxy_read_timeout {idle_seconds}s;
    location = /nginx {{ return 204; access_log off; }}
    location / {{
      if ($http_user_agent = "") {{ return 403; }}
      if (-f {folder}/pause) {{ add_header Retry-After 1 always; return 429; }}
      if (-f {folder}/200) {{ return 200 "<h1>Sign in</h1>"; }}
      {refusals}
      proxy_pass {target};
    }}
  }}
}}
"""


class Nginx(Process):
    """It blocks requests with no User-Agent and bodies over 64 KiB, and cuts off a request that is idle too long.

    With `tls`, a certificate's path, it serves HTTPS. It sends no `X-Forwarded-` header, and the target's own `Host`.
    """

    def __init__(self, folder, target, idle_seconds=60, tls=None):
        self.folder, port = folder, free_port()
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{port}"
        trust = ssl.create_default_context(cafile=tls) if tls else True
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        config = CONFIG.format(
            folder=folder,
            port=port,
            target=target,
            tls=f" ssl; ssl_certificate {tls}; ssl_certificate_key {tls.with_suffix('.key')}" if tls else "",
            idle_seconds=idle_seconds,
            temp_paths=" ".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds),
            refusals=" ".join(f'if (-f {folder}/{status}) {{ return {status} "No."; }}' for status in REFUSALS),
        )
        (folder / "nginx.conf").write_text(config)
        command = [program("nginx"), "-e", "stderr", "-p", folder, "-c", folder / "nginx.conf"]
        super().__init__(
            command, folder / "nginx.log", lambda: httpx.get(f"{self.url}/nginx", trust_env=False, verify=trust)
        )

    @contextlib.contextmanager
    def answering(self, status):
        """Answer every request with this status. "pause" is a 429 with `Retry-After: 1`."""
        (flag := self.folder / str(status)).touch()
        try:
            yield
        finally:
            flag.unlink()

    def requests(self):
        return (self.folder / "access.log").read_text().splitlines()
