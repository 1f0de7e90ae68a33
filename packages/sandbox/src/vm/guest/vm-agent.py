"""The first process of a machine. It runs jobs, and relays their requests for packages. protocol.ts has the frames.

The server trusts nothing that this says. The limits here only let code fail without costing it its machine.
"""

import glob
import itertools
import json
import os
import queue
import shutil
import socketserver
import stat
import struct
import subprocess
import threading

USER = 1000
WORKSPACE = "/workspace"
OUTPUTS = f"{WORKSPACE}/outputs"
CGROUP = "/sys/fs/cgroup/job"
CHUNK_BYTES = 64 * 1024
MAX_PROCESSES = 512
MAX_PATH_CHARS = 1024
MAX_REQUEST_LINE_BYTES = 4096
# Of the machine's free memory, what is kept from the code.
RESERVE_BYTES = 32 * 1024 * 1024
COMMANDS = {"python": ["python3", "/run/main.py"], "shell": ["bash", "/run/main.sh"]}
# Waits for its input to close, by when it is in the job's group, and then gives up root.
ENTER = f'read _; exec setpriv --reuid {USER} --regid {USER} --clear-groups --no-new-privs "$@"'
ENVIRONMENT = {
    "PATH": "/usr/local/bin:/usr/bin:/bin:/home/code/.local/bin",
    "HOME": "/home/code",
    "USER": "code",
    "LANG": "C.UTF-8",
    "PYTHONUNBUFFERED": "1",
    "MPLBACKEND": "Agg",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "PIP_NO_CACHE_DIR": "1",
    "PIP_NO_INPUT": "1",
    "PIP_PROGRESS_BAR": "off",
    # Modules are compiled when first imported, which under emulation saves minutes.
    "PIP_COMPILE": "0",
    # The relay answers only when it has the whole file.
    "PIP_TIMEOUT": "600",
}


class Channel:
    def __init__(self):
        while not (ports := glob.glob("/dev/vport*")):
            os.sched_yield()
        port = os.open(ports[0], os.O_RDWR)
        self.reader = open(port, "rb", CHUNK_BYTES)
        self.writer = open(port, "wb", closefd=False)
        self.lock = threading.Lock()

    def send(self, type, body=b"", **fields):
        header = json.dumps({"type": type, **fields}).encode()
        with self.lock:
            self.writer.write(struct.pack(">II", len(header), len(body)) + header + body)
            self.writer.flush()

    def receive(self):
        header_bytes, body_bytes = struct.unpack(">II", self.reader.read(8))
        return json.loads(self.reader.read(header_bytes)), self.reader.read(body_bytes)


class Relay:
    """Listens on a port for each origin, and passes what is asked there to the server's proxy."""

    def __init__(self, ports, at_once):
        self.ids = itertools.count()
        self.turns = threading.Semaphore(at_once)
        self.lock = threading.Lock()
        self.is_open = False
        self.waiting = {}
        for port in ports:
            server = socketserver.ThreadingTCPServer(("127.0.0.1", port), Request)
            threading.Thread(target=server.serve_forever, args=[None]).start()

    def fetch(self, spool, **request):
        """Spooling keeps one slow reader from holding up the channel."""
        id, replies = next(self.ids), queue.SimpleQueue()
        with self.turns:
            with self.lock:
                if not self.is_open:
                    return None
                self.waiting[id] = (spool, replies)
                channel.send("request", id=id, **request)
            return replies.get()

    def deliver(self, frame, body):
        with self.lock:
            if frame["id"] not in self.waiting:
                return
            spool, replies = self.waiting[frame["id"]]
            if frame["type"] == "response":
                del self.waiting[frame["id"]]
                replies.put(frame)
            elif not spool.closed:
                try:
                    if spool.write(body) < len(body):
                        spool.close()
                except OSError:
                    spool.close()

    def close(self):
        with self.lock:
            self.is_open = False
            while self.waiting:
                self.waiting.popitem()[1][1].put(None)


class Request(socketserver.StreamRequestHandler):
    def handle(self):
        try:
            method, path, _ = self.rfile.readline(MAX_REQUEST_LINE_BYTES).decode("ascii").split()
            while self.rfile.readline(CHUNK_BYTES).strip():
                pass
            with open(f"/run/spool-{threading.get_ident()}", "w+b", 0) as spool:
                os.unlink(spool.name)
                port = self.server.server_address[1]
                if response := relay.fetch(spool, port=port, method=method, path=path):
                    self.answer(response, spool)
        except (OSError, ValueError):
            pass

    def answer(self, response, spool):
        status = 507 if spool.closed else response["status"]
        size = spool.tell() if status == 200 else 0
        headers = {"content-length": size, **({} if spool.closed else response["headers"])}
        lines = [f"HTTP/1.0 {status} ", *(f"{name}: {value}" for name, value in headers.items()), "", ""]
        self.wfile.write("\r\n".join(lines).encode())
        if size:
            spool.seek(0)
            self.connection.sendfile(spool)


def write(path, content):
    with open(path, "wb") as file:
        file.write(content if isinstance(content, bytes) else str(content).encode())


def figures(path):
    with open(path) as file:
        return {line.split()[0]: int(line.split()[1]) for line in file}


def empty_workspace():
    shutil.rmtree(WORKSPACE, ignore_errors=True)
    os.mkdir(WORKSPACE)
    os.chown(WORKSPACE, USER, USER)


def put(path, content):
    folder = WORKSPACE
    for name in path.split("/")[:-1]:
        folder = f"{folder}/{name}"
        os.makedirs(folder, exist_ok=True)
        os.chown(folder, USER, USER)
    path = f"{WORKSPACE}/{path}"
    write(path, content)
    os.chown(path, USER, USER)
    # A workspace keeps no modes, and a script that one job wrote should run in the next.
    os.chmod(path, 0o755)


def send_workspace():
    """The server stops this at the first file too many."""
    for folder, folders, files in os.walk(WORKSPACE):
        folders[:] = [name for name in folders if name != "__pycache__"]
        for name in sorted(files + folders):
            full = f"{folder}/{name}"
            path = full[len(WORKSPACE) + 1 :]
            info = os.lstat(full)
            if stopped.is_set():
                return
            if len(path) > MAX_PATH_CHARS or not (stat.S_ISREG(info.st_mode) or stat.S_ISDIR(info.st_mode)):
                channel.send("skipped", path=path[:MAX_PATH_CHARS])
                folders[:] = [other for other in folders if other != name]
            elif stat.S_ISREG(info.st_mode):
                channel.send("file", path=path, size=info.st_size)
                with open(full, "rb") as file:
                    while not stopped.is_set() and (chunk := file.read(CHUNK_BYTES)):
                        channel.send("data", chunk)


def send_output(pipe, room):
    with pipe:
        while chunk := os.read(pipe.fileno(), CHUNK_BYTES):
            if room > 0:
                channel.send("output", chunk[:room])
            room -= len(chunk)


def kill_code():
    write(f"{CGROUP}/cgroup.kill", 1)


def run(job, code):
    command = COMMANDS[job["language"]]
    write(command[-1], code)
    # The model is told to write there, and a workspace keeps no empty folder.
    if not os.path.exists(OUTPUTS):
        os.mkdir(OUTPUTS)
        os.chown(OUTPUTS, USER, USER)
    free = figures("/proc/meminfo")["MemAvailable:"] * 1024
    write(f"{CGROUP}/memory.max", min(job["memoryBytes"], free - RESERVE_BYTES))
    kills = figures(f"{CGROUP}/memory.events")["oom_kill"]
    own = {"PYTHONPATH": WORKSPACE} if job["language"] == "python" else {}

    process = subprocess.Popen(
        ["/bin/sh", "-c", ENTER, "sh", *command],
        cwd=WORKSPACE,
        env={**ENVIRONMENT, **own},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    # So that the code can open /dev/stderr.
    os.fchown(process.stdout.fileno(), USER, USER)
    write(f"{CGROUP}/cgroup.procs", process.pid)
    channel.send("started")
    relay.is_open = True
    process.stdin.close()
    # One byte too many tells the server that there was more.
    printer = threading.Thread(target=send_output, args=[process.stdout, job["outputBytes"] + 1])
    printer.start()
    # Orphans become children of this process, and are reaped on the way.
    while (child := os.wait())[0] != process.pid:
        pass
    process.returncode = os.waitstatus_to_exitcode(child[1])
    kill_code()
    try:
        while True:
            os.wait()
    except ChildProcessError:
        pass
    printer.join()
    relay.close()

    was_killed = figures(f"{CGROUP}/memory.events")["oom_kill"] > kills
    channel.send("exited", status=process.returncode, outOfMemory=was_killed)
    send_workspace()
    empty_workspace()
    channel.send("done")


def serve():
    global relay
    write("/sys/fs/cgroup/cgroup.subtree_control", "+memory +pids")
    os.mkdir(CGROUP)
    write(f"{CGROUP}/pids.max", MAX_PROCESSES)
    empty_workspace()
    channel.send("ready")
    while True:
        frame, body = channel.receive()
        match frame["type"]:
            case "relay":
                relay = Relay(frame["ports"], frame["atOnce"])
                ENVIRONMENT["PIP_INDEX_URL"] = frame["index"]
            case "file":
                put(frame["path"], body)
            case "run":
                stopped.clear()
                threading.Thread(target=run, args=[frame, body]).start()
            case "stop":
                stopped.set()
                kill_code()
            case "body" | "response":
                relay.deliver(frame, body)


def crash(error):
    """The end of the first process is the end of the machine. So is the end of the channel."""
    print(f"The agent failed: {error!r}", flush=True)
    os._exit(1)


threading.excepthook = lambda failure: crash(failure.exc_value)
channel = Channel()
stopped = threading.Event()
try:
    serve()
except Exception as error:
    crash(error)
