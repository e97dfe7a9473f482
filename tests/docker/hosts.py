"""Test hosts: Linux namespaces on a bridge of their own, with no route out. Each stands for one container."""

import subprocess
from contextlib import ExitStack, contextmanager

import psutil

SUBNET = "192.0.2"  # reserved for documentation


class Host:
    """Its own network, host name, /etc/hosts and processes, which all end when its first process does."""

    def __init__(self, stack, name):
        spaces = ["--net", "--mount", "--uts", "--pid", "--fork", "--mount-proc"]
        command = ["unshare", *spaces, "sh", "-c", "echo; exec cat"]
        self._holder = stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        self._holder.stdout.readline()
        self.pid, self.environment = psutil.Process(self._holder.pid).children()[0].pid, None
        self.run("hostname", name)
        self.run("ip", "link", "set", "lo", "up")

    def start(self, *command, **options):
        enter = ["nsenter", f"--target={self.pid}", "--net", "--mount", "--uts", "--pid"]
        return subprocess.Popen([*enter, *map(str, command)], env=self.environment, text=True, **options)

    def run(self, *command, expect=0, timeout=300):
        """What it printed. `expect` is its exit code."""
        process = self.start(*command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        output = process.communicate(timeout=timeout)[0]
        assert process.returncode == expect, output
        return output


@contextmanager
def network(names, folder):
    """A host for each name. They reach each other by these names, and nothing else."""
    addresses = {name: f"{SUBNET}.{number}" for number, name in enumerate(names, 1)}
    (folder / "hosts").write_text("127.0.0.1 localhost\n" + "".join(f"{ip} {name}\n" for name, ip in addresses.items()))
    with ExitStack() as stack:
        switch, hosts = Host(stack, "switch"), {name: Host(stack, name) for name in names}

        def on_switch(*command):  # outside its process namespace, where the hosts' process ids are known
            subprocess.run(["nsenter", f"--target={switch.pid}", "--net", "ip", "link", *command], check=True)

        on_switch("add", "bridge0", "up", "type", "bridge")
        for name, host in hosts.items():
            on_switch("add", name, "up", "master", "bridge0", "type", "veth", "peer", "eth0", "netns", str(host.pid))
            host.run("ip", "address", "add", f"{addresses[name]}/24", "dev", "eth0")
            host.run("ip", "link", "set", "eth0", "up")
            host.run("mount", "--bind", folder / "hosts", "/etc/hosts")
        yield hosts
