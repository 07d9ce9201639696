"""Real Redis servers on loopback: alone, under Sentinel, and as a cluster."""

import contextlib
import re
import subprocess
from urllib.parse import quote

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from tests.harness.processes import Process, free_port, wait_for
from tests.harness.shared import ROOT
from tests.harness.tcp_proxy import TcpProxy

PASSWORD = "p@ss/word"
DURABLE = ("appendonly yes", "appendfsync always")


def certificate(folder, name="IP:127.0.0.1"):
    """Return the path of a new self-signed certificate. Its key is beside it."""
    request = f"openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=test -addext subjectAltName={name}"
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
            secure = {"ssl": True, "ssl_ca_certs": str(tls), "ssl_check_hostname": False, "password": PASSWORD}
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


def documented_acl():
    """Return the rules of the least ACL, as docs/redis.md gives them."""
    return re.search(r"ACL SETUSER saucepan on >PASSWORD (.*?)```", (ROOT / "docs/redis.md").read_text(), re.S)[
        1
    ].split()


def with_acl(rules, *servers, mode=""):
    """Give the servers a user with only those ACL rules, and return the URL that signs in as that user."""
    for server in servers:
        server.client.execute_command("ACL", "SETUSER", "saucepan", "reset", "resetchannels", "on", ">secret", *rules)
    return url(mode, servers).replace("://", "://saucepan:secret@")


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


def reshard(source, target, slots):
    """Move that many slots between two cluster nodes, as an operator would."""
    ids = [node.client.execute_command("CLUSTER", "MYID").decode() for node in (source, target)]
    command = f"redis-cli --cluster reshard 127.0.0.1:{source.port} --cluster-from {ids[0]} --cluster-to {ids[1]}"
    command += f" --cluster-slots {slots} --cluster-pipeline 100 --cluster-yes"
    result = subprocess.run(command.split(), capture_output=True, text=True, timeout=1800)
    assert result.returncode == 0, result.stdout[-2000:] + result.stderr


class OneAddress:
    """A primary and its replica behind one proxy, as a managed Redis has them."""

    def __init__(self, primary, replica, proxy):
        self.primary, self.replica, self.proxy = primary, replica, proxy
        self.url = f"redis://127.0.0.1:{proxy.port}"

    def fail_over(self):
        """Swap the roles and lose no write. Open connections stay on the old primary."""
        self.primary.client.execute_command("FAILOVER")
        self.primary, self.replica = self.replica, self.primary
        wait_for(
            lambda: self.primary.is_primary() and self.primary.has_replicas(1),
            "the roles to swap",
            ignoring=redis.ConnectionError,
        )
        self.proxy.target = self.primary.port


@contextlib.contextmanager
def behind_one_address(folder):
    with Redis(folder) as primary, Redis(folder, f"replicaof 127.0.0.1 {primary.port}") as replica:
        # A replica gets new writes only once it has acknowledged its first copy of the data.
        primary.client.set("replicated", 1)
        wait_for(lambda: primary.client.wait(1, 100), "replication")
        with TcpProxy(primary.port) as proxy:
            yield OneAddress(primary, replica, proxy)
