"""Real Redis servers on loopback: alone, under Sentinel, and as a cluster."""

import contextlib
import subprocess
from urllib.parse import quote

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from tests.harness.processes import Process, free_port, wait_for

PASSWORD = "p@ss/word"
DURABLE = ("appendonly yes", "appendfsync always")


def certificate(folder):
    """A self-signed certificate for 127.0.0.1, with its key beside it."""
    request = "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    files = ["-keyout", folder / "tls.key", "-out", folder / "tls.crt"]
    subprocess.run([*request.split(), *files], check=True, capture_output=True)
    return folder / "tls.crt"


class Redis(Process):
    """With `tls`, a certificate's path, it takes only TLS and needs PASSWORD."""

    def __init__(self, folder, *directives, tls=None, sentinel=False):
        self.port, self.tls = free_port(), tls
        home = folder / f"redis-{self.port}"
        home.mkdir()
        lines = ["bind 127.0.0.1", f'dir "{home}"', *directives]
        lines += [] if sentinel else ['save ""', "repl-diskless-sync-delay 0"]
        secure = {}
        if tls:
            lines += ["port 0", f"tls-port {self.port}", f"tls-cert-file {tls}", f"tls-ca-cert-file {tls}"]
            lines += [f"tls-key-file {tls.with_suffix('.key')}", "tls-auth-clients no", "tls-replication yes"]
            lines += [f"requirepass {PASSWORD}", *([] if sentinel else ["tls-cluster yes", f"masterauth {PASSWORD}"])]
            secure = {"ssl": True, "ssl_ca_certs": str(tls), "password": PASSWORD}
        else:
            lines.append(f"port {self.port}")
        (home / "redis.conf").write_text("\n".join(lines) + "\n")
        self.client = redis.Redis("127.0.0.1", self.port, retry=Retry(NoBackoff(), 0), protocol=2, **secure)
        self.url = url("", [self])
        command = ["redis-server", home / "redis.conf", *["--sentinel"] * sentinel]
        super().__init__(command, home / "log", self.client.ping)

    def stop(self):
        self.client.close()
        self.kill()

    def is_primary(self):
        return self.popen.poll() is None and self.client.info("replication")["role"] == "master"

    def has_replicas(self, count):
        replicas = [each for name, each in self.client.info("replication").items() if name.startswith("slave")]
        return sum(isinstance(each, dict) and each["state"] == "online" for each in replicas) >= count


def url(mode, servers, path=""):
    hosts = ",".join(f"127.0.0.1:{server.port}" for server in servers)
    if not (tls := servers[0].tls):
        return f"redis{mode}://{hosts}{path}"
    password = quote(PASSWORD, safe="")
    own = f"&sentinel_password={password}" if mode == "+sentinel" else ""
    return f"rediss{mode}://:{password}@{hosts}{path}?ssl_ca_certs={tls}{own}"


@contextlib.contextmanager
def sentinel(folder, tls=None, replicas=1):
    """Yields the store's URL, the data servers with the primary first, and the three sentinels."""
    with contextlib.ExitStack() as stack:
        primary = stack.enter_context(Redis(folder, tls=tls))
        follow = f"replicaof 127.0.0.1 {primary.port}"
        servers = [primary, *(stack.enter_context(Redis(folder, follow, tls=tls)) for _ in range(replicas))]
        wait_for(lambda: primary.has_replicas(replicas), "replication")
        watch = [f"sentinel monitor main 127.0.0.1 {primary.port} 2", "sentinel down-after-milliseconds main 1500"]
        watch += ["sentinel failover-timeout main 5000", *[f"sentinel auth-pass main {PASSWORD}"] * bool(tls)]
        sentinels = [stack.enter_context(Redis(folder, *watch, tls=tls, sentinel=True)) for _ in range(3)]

        def informed(each):
            known = each.client.sentinel_master("main")
            return known["num-slaves"] == replicas and known["num-other-sentinels"] == 2

        wait_for(lambda: all(map(informed, sentinels)), "the sentinels to meet")
        yield url("+sentinel", sentinels, "/main"), servers, sentinels


@contextlib.contextmanager
def cluster(folder, tls=None, replicas=0):
    """Yields the store's URL and the nodes: three primaries, and then `replicas` of each."""
    with contextlib.ExitStack() as stack:
        buses = [free_port() for _ in range(3 * (1 + replicas))]
        options = ("cluster-enabled yes", "cluster-node-timeout 1500", "cluster-replica-validity-factor 0")
        nodes = [stack.enter_context(Redis(folder, *options, f"cluster-port {bus}", tls=tls)) for bus in buses]

        def tell(node, *words):
            return node.client.execute_command("CLUSTER", *words)

        for place, node in enumerate(nodes[:3]):
            tell(node, "SET-CONFIG-EPOCH", place + 1)
            tell(node, "ADDSLOTSRANGE", 16384 * place // 3, 16384 * (place + 1) // 3 - 1)
        for node in nodes[1:]:
            tell(node, "MEET", "127.0.0.1", nodes[0].port, buses[0])
        for place, node in enumerate(nodes[3:]):
            id = tell(nodes[place % 3], "MYID")
            wait_for(lambda node=node, id=id: tell(node, "REPLICATE", id), "a replica", ignoring=redis.ResponseError)

        def whole(node):
            ranges = tell(node, "SLOTS")
            return b"cluster_state:ok" in tell(node, "INFO") and [len(each) for each in ranges] == [3 + replicas] * 3

        if replicas:
            wait_for(lambda: all(node.has_replicas(replicas) for node in nodes[:3]), "replication")
            for node in nodes[:3]:  # A replica is listed only once something has been replicated to it.
                node.client.script_flush()
                node.client.flushall()
        wait_for(lambda: all(map(whole, nodes)), "the cluster to form")
        yield url("+cluster", nodes[:3]), nodes
